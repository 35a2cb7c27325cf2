"""Why each row got its answer: a single tree's rule, or the features that moved an ensemble's score most."""

from copy import copy
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from treec.ir import Leaf, Model, Node, Row, conditions_in, route
from treec.ir.phrases import phrase_name, phrase_value
from treec.passes.rules import explained
from treec.scoring.answers import Answers
from treec.scoring.contributions import Contributions
from treec.scoring.scorer import LeafFinder
from treec.tables.batches import Batch
from treec.tables.columns import Coded, values_in

FEATURES_SHOWN = 3


class Reasons(NamedTuple):
    rule: Coded
    reason: Coded


class RuleExplainer:
    def __init__(self, model: Model) -> None:
        self.finder = LeafFinder([explained(model)])

    def explain(self, batch: Batch, answers: Answers) -> Reasons:
        leaves, (found,) = self.finder.find(batch)
        reasons = [leaf.reason for leaf in leaves]
        numbers, texts = [each and each.rule for each in reasons], [each and each.text for each in reasons]
        return Reasons(Coded(found, numbers), Coded(found, texts))


class EnsembleExplainer:
    def __init__(self, model: Model) -> None:
        self.model, self.contributions = model, Contributions(model)
        self.names = [phrase_name(feature.name) for feature in model.inputs]

    def explain(self, batch: Batch, answers: Answers) -> Reasons:
        """A positive amount speaks for the predicted class, or raises the predicted number."""
        assert answers.raw is not None
        unanswered = np.isnan(answers.raw[:, 0])
        has_one_score = answers.raw.shape[1] == 1
        earned = self.contributions.of(batch, np.where(unanswered | has_one_score, 0, answers.values).astype(np.intp))
        if has_one_score and len(self.model.classes) == 2:
            earned[answers.values == 0] *= -1
        largest = np.argsort(-np.abs(earned), axis=1, kind="stable")[:, :FEATURES_SHOWN]
        amounts = np.take_along_axis(earned, largest, axis=1)
        columns = [values_in(batch.columns[feature.name]) for feature in self.model.inputs]
        texts = []
        for row, (features, moves) in enumerate(zip(largest.tolist(), amounts.tolist(), strict=True)):
            parts = [
                f"{_is(self.names[at], columns[at][row])} ({move:+.3g})"
                for at, move in zip(features, moves, strict=True)
                if move
            ]
            texts.append(", ".join(parts) or "no input moves the score")
        for row in np.flatnonzero(unanswered).tolist():
            texts[row] = self._why_unanswered(batch.rows(slice(row, row + 1))[0])
        return Reasons(Coded(np.zeros(batch.size, np.intp), [None]), Coded(np.arange(batch.size), texts))

    def _why_unanswered(self, row: Row) -> str:
        paths = enumerate((route(tree.root, row) for tree in self.model.trees), 1)
        number, path = next((n, path) for n, path in paths if isinstance(path[-1], Leaf) and path[-1].value is None)
        guards = [branch.guard for node in path[-2:-1] if isinstance(node, Node) for branch in node.branches]
        names = dict.fromkeys(condition.feature for guard in guards for condition in conditions_in(guard))
        facts = " and ".join(_is(phrase_name(name), row[name]) for name in names)
        return f"no answer from tree {number}" + (facts and f", where {facts}")


_EXPLAINERS: "WeakKeyDictionary[Model, RuleExplainer | EnsembleExplainer]" = WeakKeyDictionary()


def explainer_for(model: Model) -> RuleExplainer | EnsembleExplainer:
    if model not in _EXPLAINERS:
        # An explainer that held the model itself would keep it, and so its own entry, alive for ever.
        _EXPLAINERS[model] = RuleExplainer(model) if model.ensemble is None else EnsembleExplainer(copy(model))
    return _EXPLAINERS[model]


def _is(name: str, value: object) -> str:
    return f"{name} is missing" if value is None else f"{name} = {phrase_value(value)}"
