"""A grown tree as the IR's nodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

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
from treec.learners.arrays import Array
from treec.learners.encoding.columns import Column
from treec.learners.grove import Grove
from treec.learners.growing.splits import UNDECIDED
from treec.learners.growing.tally import MISSING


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
    nodes = np.concatenate(grove.generations(root))
    forks = grove.forks.take(nodes)
    is_leaf = forks["arity"] == 0
    first_tests = forks["first_test"][~is_leaf]
    p_values = np.full(len(nodes), None)
    if with_p_values:
        p_values[~is_leaf] = grove.splits.tests["score"][first_tests]
    stats = _stats(grove, nodes, bool(classes), p_values.tolist())
    leaves = _leaves(grove, nodes[is_leaf], classes, [stats[at] for at in np.flatnonzero(is_leaf).tolist()])
    guards = _plain_guards(grove, forks[~is_leaf], vocabularies)

    # Backwards through the generations, a node's children are the earliest built that have no parent yet.
    built: list[Subtree] = []
    adopted = 0
    for at, arity in zip(range(len(nodes) - 1, -1, -1), forks["arity"][::-1].tolist(), strict=True):
        if not arity:
            built.append(leaves.pop())
        elif guard := guards.pop():
            built.append(Node((Branch(guard, built[adopted + 1]),), built[adopted], stats[at]))
        else:
            built.append(_node(grove, forks[at], vocabularies, built[adopted : adopted + arity][::-1], stats[at]))
        adopted += arity
    return built[-1]


def _stats(grove: Grove, nodes: Array, has_classes: bool, p_values: list[float | None]) -> list[Stats]:
    summary, nothing = grove.summary.take(nodes), [None] * len(nodes)
    impurities = (summary.losses / np.where(summary.weights > 0, summary.weights, 1)).tolist()
    counts = zip(*summary.counts.T.tolist(), strict=True) if has_classes else nothing
    values = nothing if has_classes else summary.values.tolist()
    return list(map(Stats, summary.weights.tolist(), counts, values, impurities, p_values))


def _leaves(grove: Grove, nodes: Array, classes: Sequence[Label], stats: list[Stats]) -> list[Leaf]:
    if not classes:
        return [Leaf(own.value, None, own) for own in stats]
    shares = grove.predictions(nodes, classes=True)
    labels = [classes[number] for number in shares.argmax(axis=1).tolist()]
    return list(map(Leaf, labels, zip(*shares.T.tolist(), strict=True), stats))


def _plain_guards(grove: Grove, forks: Array, vocabularies: Sequence[Vocabulary]) -> list[Condition | None]:
    """The guard of each fork that is one threshold on a number, as most are."""
    tests, thresholds = grove.splits.tests.take(forks["first_test"]), grove.thresholds[forks["first_test"]]
    measured = np.array([not vocabulary.levels for vocabulary in vocabularies])
    plain = (forks["tests"] == 1) & (tests["count"] == 0) & measured[tests["feature"]] & (thresholds < np.inf)
    missing_left = np.where(tests["missing"] == UNDECIDED, forks["fallback"], tests["missing"]) == 0
    names = [vocabulary.feature.name for vocabulary in vocabularies]
    parts = (plain, tests["feature"], missing_left, thresholds + 0.0)
    return [
        Condition(names[feature], Numbers(missing, True, (threshold,))) if is_plain else None
        for is_plain, feature, missing, threshold in zip(*(part.tolist() for part in parts), strict=True)
    ]


def _node(grove: Grove, fork: Any, vocabularies: Sequence[Vocabulary], children: list[Subtree], stats: Stats) -> Node:
    """Any split. The fallback is `otherwise`, except that thresholds stay in ascending order."""
    arity, _, first_test, tests, fallback = fork.item()
    sides = [_sides(grove, test, vocabularies) for test in range(first_test, first_test + tests)]
    feature, values = sides[0]
    last = fallback
    if not vocabularies[grove.splits.tests["feature"][first_test]].levels:
        last = arity - 1
    if tests == 1:
        if last != fallback and not any(side.missing for side in values):
            values[fallback] = values[fallback].with_missing()
        guards: list[Guard] = [Condition(feature, side) for side in values]
    else:
        guards = [_guard_with_surrogates(sides, branch, fallback) for branch in range(arity)]
    branches = tuple([Branch(guards[at], children[at]) for at in range(arity) if at != last])
    return Node(branches, children[last], stats)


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
