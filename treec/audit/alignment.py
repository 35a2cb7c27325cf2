"""Putting two models on one set of features, though an input of one name may be of a different kind in each."""

from dataclasses import replace
from functools import partial
from math import ceil, floor, isinf
from typing import NamedTuple

from treec.audit.rewriting import change_tree, conditions_of
from treec.ir import (
    Booleans,
    Categories,
    Condition,
    DataError,
    Feature,
    Guard,
    Kind,
    Model,
    Numbers,
    Row,
    UnsupportedError,
    Value,
    ValueSet,
)
from treec.ir.features import EXPECTED
from treec.notices import notice

NARROWEST_FIRST: tuple[Kind, ...] = ("boolean", "code", "number", "category")


class Common(NamedTuple):
    """One input as both models can take it."""

    feature: Feature
    """What the aligned models test. Codes that meet numbers become numbers, where `n` stands for `n - 1 < x <= n`."""
    kind: Kind
    """The narrower of the two kinds."""
    texts: dict[Value, str]
    """Where one model has a category, how it spells each value."""

    def convert(self, values: ValueSet, kind: Kind) -> ValueSet:
        """A set of values of some kind, as a set of the aligned feature's."""
        if isinstance(values, Categories) and kind == "category":
            listed = [value for value, text in self.texts.items() if text in values.listed]
            found = self.feature.values_of(listed, values.missing != values.inverted)
            return ~found if values.inverted else found
        if self.kind == "boolean":
            return Booleans(values.missing, False in values, True in values)
        if self.kind == self.feature.kind:
            return values
        if isinstance(values, Numbers):
            cuts = [cut if isinf(cut) else floor(cut) for cut in values.cuts]
            return _flipping(values.missing, values.lowest, cuts)
        assert isinstance(values, Categories)
        return _flipping(values.missing, values.inverted, [cut for code in values.listed for cut in (code - 1, code)])

    def spell(self, value: Value) -> Value:
        """A value of the aligned feature as one that both models read."""
        if self.kind != self.feature.kind and isinstance(value, float) and not isinf(value):
            return ceil(value)
        return self.texts.get(value, value)


def _flipping(missing: bool, lowest: bool, cuts: list[float]) -> Numbers:
    """The set whose membership flips above each cut. No whole number lies below a cut at minus infinity."""
    flips: set[float] = set()
    for cut in cuts:
        flips ^= {float(cut)}
    return Numbers(missing, lowest != any(map(isinf, flips)), tuple(sorted(cut for cut in flips if not isinf(cut))))


class Alignment:
    def __init__(self, old: Model, new: Model) -> None:
        # A feature that a model does not test puts no demand on its values.
        features = {f.name: [f] for f in (*old.features, *new.features)}
        tested = [{feature.name: feature for feature in model.inputs} for model in (old, new)]
        features |= {name: [side[name] for side in tested if name in side] for name in tested[0] | tested[1]}
        self._common = {name: _common(versions, (old, new)) for name, versions in features.items()}
        self._mixed = {name for name, versions in features.items() if versions[0].kind != versions[-1].kind}
        self.features = tuple(common.feature for common in self._common.values())
        self.tested = tested[0].keys() | tested[1].keys()
        self.old, self.new = self._aligned(old), self._aligned(new)

    @property
    def columns(self) -> list[Feature]:
        """The features to read a table with."""
        return [Feature(name, c.kind, c.feature.levels) for name, c in self._common.items() if name in self.tested]

    def spell(self, row: Row) -> dict[str, Value]:
        return {name: self._common[name].spell(value) for name, value in row.items()}

    def _aligned(self, model: Model) -> Model:
        kinds = {feature.name: feature.kind for feature in model.features}

        def change(test: Condition) -> Guard:
            if test.feature not in self._mixed:
                return test
            convert = partial(self._common[test.feature].convert, kind=kinds[test.feature])
            return Condition(test.feature, convert(test.values), convert(test.unknown) if test.unknown else None)

        trees = [tree.with_root(change_tree(tree.root, change)) if self._mixed else tree for tree in model.trees]
        return replace(model, features=self.features, trees=tuple(trees))


def _common(versions: list[Feature], models: tuple[Model, Model]) -> Common:
    narrow, wide = sorted([versions[0], versions[-1]], key=lambda feature: NARROWEST_FIRST.index(feature.kind))
    if narrow.kind == wide.kind:
        levels = tuple(dict.fromkeys((*narrow.levels, *wide.levels)))
        return Common(Feature(narrow.name, narrow.kind, levels), narrow.kind, {})
    kinds = (
        f"{narrow.name!r} is {EXPECTED[versions[0].kind]} in one model and {EXPECTED[versions[-1].kind]} in the other"
    )
    texts = _spellings(narrow, wide, models[versions.index(wide)], kinds) if wide.kind == "category" else {}
    notice(f"{kinds}, so only the values that both take are compared")
    if (narrow.kind, wide.kind) == ("code", "number"):
        return Common(Feature(narrow.name, "number"), "code", {})
    return Common(Feature(narrow.name, narrow.kind, narrow.levels), narrow.kind, texts)


def _spellings(narrow: Feature, category: Feature, model: Model, kinds: str) -> dict[Value, str]:
    """Each text that the model lists, by what it is to the other model."""
    tests = [test for tree in model.trees for test in conditions_of(tree.root) if test.feature == category.name]
    sets = [values for test in tests for values in (test.values, test.unknown) if isinstance(values, Categories)]
    texts: dict[Value, str] = {}
    for text in sorted({text for values in sets for text in values.listed}):
        try:
            value = narrow.read(text)
        except DataError:
            value = None
        if value is None or value in texts:
            raise UnsupportedError(f"{kinds}, and the category {text!r} has no counterpart, so they cannot be compared")
        texts[value] = text
    return texts
