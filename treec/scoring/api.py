"""What a model's `predict` methods do."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from treec.ir import Model, OptionError
from treec.scoring.answers import Answers, as_predictions
from treec.scoring.reasons import explainer_for
from treec.scoring.scorer import read_inputs, score
from treec.tables.batches import Batch
from treec.tables.options import reading

if TYPE_CHECKING:
    import pandas as pd


def predict(model: Model, data: Any, **options: Any) -> Any:
    if _is_spark(data):
        return _score_on_spark(model, data, proba=False)
    return as_predictions(_gather(model, data, lambda answers: answers.values, **options), model.classes)


def predict_proba(model: Model, data: Any, **options: Any) -> Any:
    require_classes(model)
    if _is_spark(data):
        return _score_on_spark(model, data, proba=True)
    return _gather(model, data, lambda answers: answers.probabilities, **options)


def predict_raw(model: Model, data: Any, **options: Any) -> np.ndarray:
    require_ensemble(model)
    raw = _gather(model, data, lambda answers: answers.raw, **options)
    return raw[:, 0] if raw.shape[1] == 1 else raw


def explain(model: Model, data: Any, **options: Any) -> "pd.DataFrame":
    import pandas as pd

    explainer, frames = explainer_for(model), []
    for batch, answers in _scored(model, data, **options):
        rule, reason = explainer.explain(batch, answers)
        predictions = as_predictions(answers.by_row(answers.values), model.classes)
        columns = {
            "prediction": pd.Series(predictions, dtype=object if predictions.dtype == object else None),
            "rule": pd.array(rule.values, dtype="Int64").take(rule.codes),
            "reason": np.array(reason.values, object).take(reason.codes),
        }
        frames.append(pd.DataFrame(columns))
    frame = pd.concat(frames, ignore_index=True)
    return frame.set_axis(data.index) if isinstance(data, pd.DataFrame) else frame


def require_classes(model: Model) -> None:
    if not model.classes:
        raise OptionError(f"{model.name!r} predicts a number, so it has no probabilities")


def require_ensemble(model: Model) -> None:
    if model.ensemble is None:
        raise OptionError(f"{model.name!r} is a single tree, and only an ensemble has raw scores")


def _scored(model: Model, data: Any, threads: int | None = None, **options: Any) -> Iterator[tuple[Batch, Answers]]:
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise OptionError(f"threads must be a whole number from 1, not {threads!r}")
    return ((batch, score(model, batch, threads)) for batch in read_inputs(model, data, *reading(**options)))


def _gather(model: Model, data: Any, pick: Callable[[Answers], np.ndarray | None], **options: Any) -> np.ndarray:
    parts = [answers.by_row(pick(answers)) for _, answers in _scored(model, data, **options)]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _is_spark(data: object) -> bool:
    return type(data).__module__.startswith("pyspark.sql") and hasattr(data, "withColumn")


def _score_on_spark(model: Model, frame: Any, proba: bool) -> Any:
    from treec.engines.spark_frames import score_frame

    return score_frame(model, frame, proba=proba)
