"""What a model predicts: its classes, and the rescaling of its numbers."""

from math import ceil, floor, inf, isfinite
from typing import Literal, NamedTuple

from treec.importers.pmml.document import Element
from treec.importers.pmml.fields import TYPES, declared_values, parse_value
from treec.ir import NO_ANSWER, Label, Leaf, Stats

ROUNDINGS = {"round": lambda number: floor(number + 0.5), "ceiling": ceil, "floor": floor}


class Classes:
    def __init__(self, declared: Element | None, model: Element) -> None:
        self.type = "string" if declared is None else declared.choice("dataType", TYPES)
        self.type = self.type.replace("float", "double")
        listed = [] if declared is None else [self.label(declared, text) for text in declared_values(declared)]
        self.in_file_order: list[Label] = [*dict.fromkeys(listed + self._mentioned(model))]
        self.sorted = tuple(sorted(self.in_file_order))
        is_reversed = len(self.sorted) > 1 and self.in_file_order[0] == self.sorted[-1]
        self.ties: Literal["first", "last"] = "last" if is_reversed else "first"
        """A tie goes to the class that the file lists first."""

    def label(self, element: Element, text: str) -> Label:
        label: Label = parse_value(element, text, self.type)
        return label

    def _mentioned(self, model: Element) -> list[Label]:
        naming = {"ScoreDistribution": "value", "TargetValue": "value", "RegressionTable": "targetCategory"}
        naming |= {"Node": "score", "SimpleRule": "score", "RuleSet": "defaultScore"}
        texts: dict[str, Element] = {}
        stack = [model]
        while stack:
            element = stack.pop()
            if element.get("functionName") != "regression":
                stack += reversed(element.children)
                if (text := element.get(naming.get(element.tag, ""))) is not None:
                    texts.setdefault(text, element)
        return [self.label(element, text) for text, element in texts.items()]

    def leaf(self, node: Element) -> Leaf:
        """A node's own prediction. Probabilities come from record counts unless they are stated."""
        spread = {self.label(entry, entry["value"]): entry for entry in node.all("ScoreDistribution")}
        stated = all(entry.get("probability") is not None for entry in spread.values())
        amounts = {label: entry.number("probability" if stated else "recordCount") for label, entry in spread.items()}
        total = 1.0 if stated else sum(amounts.values())
        label = max(amounts, key=amounts.__getitem__, default=None)
        if (score := node.get("score")) is not None:
            label = self.label(node, score)
        scores = tuple(amounts.get(c, 0.0) / total for c in self.sorted) if amounts and total > 0 else None
        counts = tuple(spread[c].number("recordCount", 0.0) if c in spread else 0.0 for c in self.sorted)
        weight = node.number("recordCount", sum(counts))
        stats = Stats(weight, counts if any(counts) else None) if 0 < weight + sum(counts) < inf else None
        return Leaf(label, None if label is None else scores, stats)

    def prior(self, target: Element | None) -> Leaf:
        """The answer of a model that has no other."""
        entries = [entry for entry in target.children if entry.get("priorProbability")] if target else []
        priors = {self.label(entry, entry["value"]): entry.number("priorProbability") for entry in entries}
        if not priors:
            return NO_ANSWER
        return Leaf(max(priors, key=priors.__getitem__), tuple(priors.get(label, 0.0) for label in self.sorted))


class Rescaling(NamedTuple):
    low: float = -inf
    high: float = inf
    factor: float = 1.0
    constant: float = 0.0
    rounding: str = ""
    default: float | None = None
    """The answer of a model that has no other."""

    @classmethod
    def of(cls, target: Element | None) -> "Rescaling":
        if target is None:
            return cls()
        defaults = [entry.number("defaultValue") for entry in target.children if entry.get("defaultValue")]
        return cls(
            target.number("min", -inf),
            target.number("max", inf),
            target.number("rescaleFactor", 1.0),
            target.number("rescaleConstant", 0.0),
            target.choice("castInteger", (*ROUNDINGS, ""), ""),
            defaults[0] if defaults else None,
        )

    def leaf(self, node: Element) -> Leaf:
        weight = node.number("recordCount", 0.0)
        stats = Stats(weight) if 0 < weight < inf else None
        if node.get("score") is None:
            return Leaf(self.default, None, stats)
        number = min(max(node.number("score"), self.low), self.high) * self.factor + self.constant
        return Leaf(
            float(ROUNDINGS[self.rounding](number)) if self.rounding and isfinite(number) else number, None, stats
        )


def target_of(model: Element) -> Element | None:
    targets = model.inside("Targets", "Target")
    if len(targets) > 1:
        raise targets[1].unsupported("for one of several targets")
    for target in targets:
        target.allow(("TargetValue",))
    return targets[0] if targets else None
