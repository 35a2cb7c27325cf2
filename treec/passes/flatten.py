"""Flatten: a tree as one node whose branches are its AND chains, each leading straight to a leaf."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from treec.ir import Branch, Leaf, Node, Subtree, any_of
from treec.ir.boxes import Box, box_guard, too_many_rules
from treec.ir.limits import MAX_RULES
from treec.passes.rules import trace_rules
from treec.passes.total import UNANSWERED

MAX_CHAINS_TO_SHORTEN = 200
"""Shortening compares every pair of one outcome's chains."""


class Chain(NamedTuple):
    box: Box
    leaf: Leaf


def flatten(root: Subtree, merge: bool = False) -> Subtree:
    """The first true chain wins. With `merge`, the chains of one outcome are joined by `or` where order allows."""
    found: list[Chain] = []
    order_matters = False
    for rule in trace_rules(root, keep_choices=False):
        found += [Chain(box, rule.leaf) for box in rule.chains()]
        order_matters |= not rule.stands_alone
        if len(found) > MAX_RULES:
            raise too_many_rules()
    if not order_matters:
        found = (
            _by_outcome(found) if merge else sorted(found, key=lambda chain: chain.leaf.outcome == UNANSWERED.outcome)
        )
    # Every row fits some chain, so those of the last outcome need no test.
    runs = [list(run) for _, run in groupby(found, key=lambda chain: chain.leaf.outcome)]
    if merge:
        branches = [Branch(any_of(map(box_guard, shorten([c.box for c in run]))), run[0].leaf) for run in runs[:-1]]
    else:
        untested = len(runs[-1]) if found[-1].leaf.value is None else 1
        branches = [Branch(box_guard(box), leaf) for box, leaf in found[:-untested]]
    return Node(tuple(branches), found[-1].leaf) if branches else found[-1].leaf


def _by_outcome(found: Sequence[Chain]) -> list[Chain]:
    """Grouped, with the group that is longest to write last."""
    groups: dict[object, list[Chain]] = {}
    for chain in found:
        groups.setdefault(chain.leaf.outcome, []).append(chain)
    longest = max(reversed(groups.values()), key=lambda group: sum(len(chain.box) for chain in group))
    return [chain for group in groups.values() if group is not longest for chain in group] + longest


def shorten(boxes: Sequence[Box]) -> list[Box]:
    """Fewer or shorter chains with the same union: `a or (not a and b)` is `a or b`."""
    kept = list(boxes)
    changed = len(kept) <= MAX_CHAINS_TO_SHORTEN
    while changed:
        changed = False
        for index in reversed(range(len(kept))):
            for at, other in enumerate(kept):
                if at != index and (shorter := _absorb(kept[index], other)) is not None:
                    kept[at], kept[index] = shorter[0], shorter[-1]
                    if len(shorter) == 1:
                        del kept[index]
                    changed = True
                    break
    return kept


def _absorb(box: Box, other: Box) -> list[Box] | None:
    """`other` and `box` as one chain, or with a condition of `box` dropped, if either keeps their union."""
    if not other.keys() <= box.keys():
        return None
    wider = [feature for feature, values in other.items() if values != box[feature] and not box[feature] <= values]
    if len(wider) != 1:
        return None if wider else [other]
    feature = wider[0]
    union = box[feature] | other[feature]
    rest = {name: values for name, values in box.items() if name != feature}
    if not ~union:
        return [other, rest]
    return [{**other, feature: union}] if {**rest, feature: other[feature]} == other else None
