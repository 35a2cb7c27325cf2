"""Comparing what some code gave for each row with what the model gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isclose

from treec.engines.engine import Cells
from treec.ir import Answer, DataError, Feature, Model, Row
from treec.ir.features import Kind
from treec.ir.outputs import answer_columns

ENSEMBLE_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Mismatch:
    row: Row
    column: str
    expected: object
    got: object


@dataclass
class Tally:
    """How one engine did."""

    name: str
    rows: int = 0
    mismatches: int = 0
    ties: int = 0
    """Rows whose label differs while the top scores of an ensemble agree within the tolerance."""
    first: Mismatch | None = None
    failure: str | None = None
    """Why the code did not run."""
    skipped: str | None = None
    """What is not installed."""


class Judge:
    """One tree must match exactly. An ensemble's sums may be rounded differently, by up to `tolerance`."""

    def __init__(self, model: Model, tolerance: float | None = None) -> None:
        self.model = model
        self.tolerance = (ENSEMBLE_TOLERANCE if model.ensemble else 0.0) if tolerance is None else tolerance
        self._columns = answer_columns(model)

    def cells(self, answer: Answer, raw: bool = False) -> dict[str, object]:
        """An answer under every column name that emitted code may use for it."""
        prediction, probabilities, scores = self._columns
        cells: dict[str, object] = {prediction.name: answer.prediction}
        for columns, values in ((probabilities, answer.probabilities), *([(scores, answer.raw)] if raw else [])):
            cells.update(zip([column.name for column in columns], values or [None] * len(columns), strict=True))
        return cells

    def record(self, tally: Tally, row: Row, answer: Answer, expected: Cells, outputs: Iterable[Cells]) -> None:
        """Count one row, given each output that the engine had for it."""
        wrong = [
            Mismatch(row, column, expected[column], got[column])
            for got in outputs
            for column in got
            if column in expected and not self._agrees(expected[column], got[column])
        ]
        tally.rows += 1
        if real := [mismatch for mismatch in wrong if not self._is_tie(answer, mismatch)]:
            tally.mismatches += 1
            tally.first = tally.first or real[0]
        elif wrong:
            tally.ties += 1

    def _agrees(self, expected: object, got: object, exactly: bool = False) -> bool:
        if expected is None or got is None or got == "":
            return expected is None and got in (None, "")
        if isinstance(expected, str):
            return got == expected
        kind: Kind = "boolean" if isinstance(expected, bool) else "number"
        try:
            number = Feature("output", kind).read(got)
        except DataError:
            return False
        assert isinstance(expected, int | float)
        tolerance = 0.0 if exactly or not isinstance(expected, float) else self.tolerance
        return isinstance(number, int | float) and isclose(number, expected, rel_tol=tolerance, abs_tol=tolerance)

    def _is_tie(self, answer: Answer, mismatch: Mismatch) -> bool:
        if mismatch.column != "prediction" or not self.tolerance or not (answer.raw and answer.probabilities):
            return False
        scores: Mapping[object, float] = dict(zip(self.model.classes, _ranking(answer), strict=True))
        return any(
            self._agrees(label, mismatch.got, exactly=True)
            and isclose(score, scores[answer.prediction], rel_tol=self.tolerance, abs_tol=self.tolerance)
            for label, score in scores.items()
        )


def _ranking(answer: Answer) -> tuple[float, ...]:
    assert answer.raw and answer.probabilities
    return answer.raw if len(answer.raw) > 1 else (0.0, *answer.raw)[-len(answer.probabilities) :]
