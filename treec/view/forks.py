"""A tree as it is drawn: forks that each ask one question, with an arm for each reply."""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from treec.ir import (
    Branch,
    Categories,
    Condition,
    Feature,
    Guard,
    Leaf,
    Node,
    Row,
    Stats,
    Subtree,
    ValueSet,
    bottom_up,
    conditions_in,
    fold,
    truth,
    when_true,
)
from treec.ir.boxes import Box, restrict
from treec.view.support import pooled

MAX_ARMS = 16
"""A wider split goes on in a second fork."""


class Arm(NamedTuple):
    reply: ValueSet | bool
    """The values of the feature that is asked about, or whether the guard holds."""
    child: Subtree


class Fork(NamedTuple):
    question: Feature | Guard
    arms: Sequence[Arm]
    surrogates: Sequence[str] = ()
    """The features that decide for a value that is on no arm."""


def regroup(root: Subtree) -> Subtree:
    """An equal tree whose every node has an `otherwise`, and one guard or a few conditions on one feature."""
    return fold(root, lambda leaf: leaf, _regroup_node)


class Gap(Leaf, frozen=True, eq=False, gc=False):
    """Where the rows go that no branch takes. It is no rule, so it has no number."""


def _regroup_node(node: Node, children: list[Subtree]) -> Subtree:
    if len(node.branches) == 1 and node.otherwise is not None and children == node.children:
        return node
    node = node.with_children(children)
    runs: list[list[Branch]] = []
    for branch in node.branches:
        if (
            runs
            and len(runs[-1]) < MAX_ARMS
            and _feature_of(branch)
            and _feature_of(branch) == _feature_of(runs[-1][0])
        ):
            runs[-1].append(branch)
        else:
            runs.append([branch])
    rest = node.otherwise or Gap(None)
    for run in reversed(runs):
        stats = node.stats if run is runs[0] else _pooled_below(run, rest)
        rest = Node(tuple(run), rest, stats)
    return rest


def _feature_of(branch: Branch) -> str | None:
    return branch.guard.feature if isinstance(branch.guard, Condition) else None


def _pooled_below(run: list[Branch], rest: Subtree) -> Stats | None:
    return pooled([child.stats for child in (*(branch.child for branch in run), rest) if not isinstance(child, Gap)])


def forks_of(nodes: Sequence[Node], features: Sequence[Feature], shared: Container[Subtree]) -> dict[Node, Fork]:
    """For some nodes of a regrouped tree, parents first. An arm names no value that an earlier fork ruled out."""
    by_name = {feature.name: feature for feature in features}
    boxes: dict[Subtree, Box] = {}
    forks = {}
    for node in nodes:
        box = {} if node in shared else boxes.get(node, {})
        question, arms, surrogates = forks[node] = _fork_of(node, by_name, box)
        for reply, child in arms:
            boxes[child] = box
            if isinstance(question, Feature) and isinstance(reply, ValueSet) and not surrogates:
                boxes[child] = {**box, question.name: reply}
    return forks


def _fork_of(node: Node, features: Mapping[str, Feature], box: Box) -> Fork:
    """The arms are in the order of the node's `children`."""
    tests = [branch.guard for branch in node.branches if isinstance(branch.guard, Condition)]
    if not tests:
        return _surrogate_fork(node, features) or Fork(
            node.branches[0].guard, [*map(Arm, (True, False), node.children)]
        )
    feature = features[tests[0].feature]
    possible = box.get(feature.name, feature.all_values)
    # Repeating the earlier thresholds would only make an arm longer.
    left = feature.all_values.with_missing(possible.missing) if feature.kind == "number" else possible
    replies = []
    for test in tests:
        replies.append(test.values & left)
        left -= test.values if test.unknown is None else test.values | test.unknown
    return Fork(feature, [*map(Arm, [*replies, left], node.children)])


def _surrogate_fork(node: Node, features: Mapping[str, Feature]) -> Fork | None:
    """The fork on a guard's first feature, if the others count only where that is missing or an unlisted category."""
    guard = node.branches[0].guard
    tests = list(conditions_in(guard))
    names = [*dict.fromkeys(test.feature for test in tests)]
    if len(names) < 2 or any(test.unknown for test in tests):
        return None
    feature = features[names[0]]
    deciding = feature.all_values.with_missing(False)
    if tests[1].feature == feature.name and isinstance(tests[1].values, Categories) and tests[1].values.inverted:
        deciding -= tests[1].values
    primary = restrict(when_true(guard), {feature.name: deciding})
    if not isinstance(primary, Condition) or primary.feature != feature.name:
        return None
    return Fork(feature, [*map(Arm, [deciding & primary.values, deciding - primary.values], node.children)], names[1:])


def precondition(root: Subtree) -> Guard | None:
    """The test of a root that nobody wrote and that only turns rows away, as for values that a source refuses."""
    if not isinstance(root, Node) or len(root.branches) > 1:
        return None
    branch, rest = root.branches[0], root.otherwise or Gap(None)
    turns_away = isinstance(rest, Leaf) and rest.value is None
    return when_true(branch.guard) if turns_away and branch.line is None and isinstance(branch.child, Node) else None


def arm_taken(node: Node, row: Row) -> int | None:
    """The position among the node's `children` of the one that takes the row, if any does."""
    for at, branch in enumerate(node.branches):
        if (taken := truth(branch.guard, row)) is not False:
            return at if taken else None
    return None if node.otherwise is None else len(node.branches)


def count_rules(root: Subtree) -> dict[Subtree, int]:
    """How many rules end at or below each node and leaf."""
    counts: dict[Subtree, int] = {}
    for subtree in bottom_up(root):
        is_rule = isinstance(subtree, Leaf) and not isinstance(subtree, Gap)
        counts[subtree] = sum(map(counts.__getitem__, subtree.children)) if isinstance(subtree, Node) else int(is_rule)
    return counts
