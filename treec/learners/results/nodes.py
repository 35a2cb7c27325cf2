"""A grown tree as the IR's nodes."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise, repeat
from operator import attrgetter
from typing import Any, NamedTuple, cast

import numpy as np

from treec.ir import (
    Branch,
    Condition,
    Feature,
    Guard,
    Label,
    Leaf,
    Node,
    Numbers,
    Stats,
    Subtree,
    ValueSet,
    all_of,
    any_of,
)
from treec.learners.arrays import Array, starts_of
from treec.learners.encoding.codes import MISSING
from treec.learners.encoding.columns import Column
from treec.learners.grove import Grove
from treec.learners.growing.splits import UNDECIDED


class Vocabulary(NamedTuple):
    """What a column's codes mean. It holds no reference to the training table."""

    feature: Feature
    levels: tuple[Any, ...]
    bin_tops: list[float]

    @classmethod
    def of(cls, column: Column) -> "Vocabulary":
        tops = [*column.scale()[:-1].tolist(), np.inf] if column.binned and column.scale else []
        return cls(column.feature, column.levels, tops)

    def values_of(self, codes: Sequence[int]) -> ValueSet:
        known, missing = [code - 1 for code in codes if code != MISSING], MISSING in codes
        if self.levels:
            return self.feature.values_of([self.levels[at] for at in known], missing)
        flips = {*known} ^ {at - 1 for at in known}
        return Numbers(
            missing, -1 in flips, tuple(self.bin_tops[at] for at in sorted(flips - {-1, len(self.bin_tops) - 1}))
        )


def build_tree(
    grove: Grove, root: int, vocabularies: Sequence[Vocabulary], classes: Sequence[Label], with_p_values: bool
) -> Subtree:
    """From the deepest generation up. Most nodes are made by `map`, which is several times faster than a loop."""
    guards, below = _Guards(grove, vocabularies), np.empty(0, object)
    for nodes in reversed(grove.generations(root)):
        forks, built = grove.forks.take(nodes), np.empty(len(nodes), object)
        stats, firsts = _stats(grove, nodes, bool(classes), with_p_values), starts_of(forks["arity"])[:-1]
        is_leaf, is_plain = forks["arity"] == 0, (forks["arity"] == 2) & (forks["tests"] == 1)
        built[is_leaf] = _objects(_leaves(grove, nodes[is_leaf], classes, stats[is_leaf].tolist()))
        conditions, guarded = guards.of(forks[is_plain])
        branches = map(Branch, conditions, below[firsts[is_plain] + guarded].tolist())
        others = below[firsts[is_plain] + 1 - guarded].tolist()
        built[is_plain] = _objects(map(Node, zip(branches), others, stats[is_plain].tolist()))
        for at in np.flatnonzero(~is_leaf & ~is_plain).tolist():
            children = below[firsts[at] : firsts[at] + forks["arity"][at]].tolist()
            built[at] = _node(grove, forks[at], vocabularies, children, stats[at])
        below = built
    return cast(Subtree, below[0])


def _objects(items: Iterable[object]) -> Array:
    return np.fromiter(items, object)


def _stats(grove: Grove, nodes: Array, has_classes: bool, with_p_values: bool) -> Array:
    summary, nothing = grove.summary.take(nodes), [None] * len(nodes)
    impurities = (summary.losses / np.where(summary.weights > 0, summary.weights, 1)).tolist()
    counts = zip(*summary.counts.T.tolist(), strict=True) if has_classes else nothing
    values = nothing if has_classes else summary.values.tolist()
    p_values = np.full(len(nodes), None)
    if with_p_values:
        splits = np.flatnonzero(grove.forks["arity"][nodes])
        p_values[splits] = grove.splits.tests["score"][grove.forks["first_test"][nodes[splits]]]
    return _objects(map(Stats, summary.weights.tolist(), counts, values, impurities, p_values.tolist()))


def _leaves(grove: Grove, nodes: Array, classes: Sequence[Label], stats: list[Stats]) -> Iterable[Leaf]:
    if not classes:
        return map(Leaf, map(attrgetter("value"), stats), repeat(None), stats)
    shares = grove.predictions(nodes, classes=True)
    labels = map(classes.__getitem__, shares.argmax(axis=1).tolist())
    return map(Leaf, labels, zip(*shares.T.tolist(), strict=True), stats)


class _Guards:
    """The one guard of a fork that has one test and two branches."""

    def __init__(self, grove: Grove, vocabularies: Sequence[Vocabulary]) -> None:
        self.grove, self.vocabularies = grove, vocabularies
        self.names = _objects(vocabulary.feature.name for vocabulary in vocabularies)
        self.is_measured = np.array([not vocabulary.levels for vocabulary in vocabularies])
        self._of_codes = cache(lambda feature, codes: vocabularies[feature].values_of(codes))

    def of(self, forks: Array) -> tuple[Iterable[Condition], Array]:
        """Each one's, and the branch that it guards."""
        numbers = forks["first_test"]
        tests, thresholds = self.grove.splits.tests.take(numbers), self.grove.thresholds[numbers]
        is_measured, values = self.is_measured[tests["feature"]], np.empty(len(forks), object)
        cuts, lists = is_measured & (tests["count"] == 0) & (thresholds < np.inf), ~is_measured & (tests["count"] > 0)
        guarded = np.where(is_measured, 0, 1 - forks["fallback"])
        missing_left = np.where(tests["missing"] == UNDECIDED, forks["fallback"], tests["missing"]) == 0
        values[cuts] = _objects(
            map(Numbers, missing_left[cuts].tolist(), repeat(True), zip((thresholds[cuts] + 0.0).tolist()))
        )
        values[lists] = _objects(self._listed(numbers[lists], guarded[lists]))
        for at in np.flatnonzero(~cuts & ~lists).tolist():
            values[at] = _only_sides(self.grove, forks[at], self.vocabularies)[1][guarded[at]]
        return map(Condition, self.names[tests["feature"]].tolist(), values.tolist()), guarded

    def _listed(self, numbers: Array, branches: Array) -> Iterable[ValueSet]:
        tests, listed = self.grove.splits.take(numbers)
        kept = listed["branch"] == branches.repeat(tests["count"])
        codes, bounds = tuple(listed["code"][kept].tolist()), starts_of(kept)[starts_of(tests["count"])].tolist()
        return map(self._of_codes, tests["feature"].tolist(), (codes[a:b] for a, b in pairwise(bounds)))


def _node(grove: Grove, fork: Any, vocabularies: Sequence[Vocabulary], children: list[Subtree], stats: Stats) -> Node:
    """Any split. The fallback is `otherwise`, except that thresholds stay in ascending order."""
    arity, _, first_test, tests, fallback = fork.item()
    last = fallback if vocabularies[grove.splits.tests["feature"][first_test]].levels else arity - 1
    if tests == 1:
        feature, values = _only_sides(grove, fork, vocabularies)
        guards: list[Guard] = [Condition(feature, side) for side in values]
    else:
        sides = [_sides(grove, test, vocabularies) for test in range(first_test, first_test + tests)]
        guards = [_guard_with_surrogates(sides, branch, fallback) for branch in range(arity)]
    branches = tuple([Branch(guards[at], children[at]) for at in range(arity) if at != last])
    return Node(branches, children[last], stats)


def _only_sides(grove: Grove, fork: Any, vocabularies: Sequence[Vocabulary]) -> tuple[str, list[ValueSet]]:
    """The sides of a fork's only test. A missing value that the test does not place takes the fallback."""
    feature, values = _sides(grove, fork["first_test"], vocabularies)
    if not any(side.missing for side in values):
        values[fork["fallback"]] = values[fork["fallback"]].with_missing()
    return feature, values


def _sides(grove: Grove, number: int, vocabularies: Sequence[Vocabulary]) -> tuple[str, list[ValueSet]]:
    """A test's feature, and the values that it sends down each branch."""
    _, feature, arity, low, _, below, missing, first, count, _ = grove.splits.tests[number].item()
    vocabulary = vocabularies[feature]
    if count:
        codes: list[list[int]] = [[] for _ in range(arity)]
        for code, branch in grove.splits.listed[first : first + count].tolist():
            if branch != UNDECIDED:
                codes[branch].append(code)
        return vocabulary.feature.name, [vocabulary.values_of(listed) for listed in codes]
    if vocabulary.levels:
        sides = [vocabulary.feature.values_of(part) for part in (vocabulary.levels[:low], vocabulary.levels[low:])]
    else:
        sides = [Numbers.at_most(threshold := float(grove.thresholds[number])), Numbers.above(threshold)]
    return vocabulary.feature.name, [sides[branch ^ below].with_missing(missing == branch) for branch in (0, 1)]


def _guard_with_surrogates(sides: list[tuple[str, list[ValueSet]]], branch: int, fallback: int) -> Guard:
    """The first test sends the row this way, or it is undecided and the rest do."""
    guard = all_of([]) if branch == fallback else any_of([])
    for feature, values in reversed(sides):
        undecided = Condition(feature, ~(values[0] | values[1]))
        guard = any_of([Condition(feature, values[branch]), all_of([undecided, guard])])
    return guard
