"""The bitmask shape, which finds the leaves of all an ensemble's trees at once.

Each leaf is a bit of one long integer, in which each tree has a lane. A feature's value picks a mask of the leaves that
it allows, and the masks' AND leaves one bit a tree. Multiplying by a de Bruijn constant turns each bit's place into a
byte. The idea of the masks is QuickScorer's (Lucchese and others, 2015).
"""

from collections import defaultdict
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from treec.emit.targets.python.spelling import literal
from treec.ir import Booleans, Categories, Condition, Leaf, Node, Numbers, Tree, ValueSet, fold

MAX_LEAVES = 128
"""With wider lanes, the product alone takes as long as if/else."""
MAX_DEPTH = 60
"""Python 3.8 parses about 90 nested brackets."""
MAX_MASK_BYTES = 50_000_000
MAX_CATEGORY_STEPS = 1_000_000
"""Bounds the time that building the masks adds to an import."""
LANE_PADDING = 8
"""Keeps what spills from one lane's product, and its carry, out of the next lane's top byte: the constant begins
with log2(width) zeros, and has no longer run of ones."""

# What the steps for one row cost in nanoseconds, measured on CPython 3.11. They only choose between two exact shapes.
TEST_COST, LEAF_COST = 15.0, 8.0
FEATURE_COST, LOOKUP_COST, BYTE_COST, PRODUCT_COST = 60.0, 16.0, 1.0, 0.0007
CACHED_BYTE_COST, UNCACHED_BYTE_COST, CACHE_BYTES = 0.04, 0.16, 1_000_000


class Bitmask(NamedTuple):
    trees: list[str]
    """Each as nested tuples of (feature, test, whether a missing value goes left, left, right)."""
    outputs: list[int | None]
    features: set[str]
    width: int
    """Bits for the leaves of one lane."""
    stride: int
    de_bruijn: int

    def feeding(self, output: int) -> list[int]:
        return [number for number, fed in enumerate(self.outputs) if fed == output]


Test = float | frozenset[object]


class _Written(NamedTuple):
    text: str
    depth: int
    leaves: int
    passed: float
    """The mean number of tests that a row passes through, if each leaf were as likely as any other."""


class _DoesNotFit(Exception):
    pass


def plan_bitmask(trees: Sequence[Tree]) -> Bitmask | None:
    """This shape for as many of the last trees as fit it, or `None` if it would not beat if/else."""
    written: list[_Written] = []
    tests: dict[str, list[Test]] = defaultdict(list)
    for tree in reversed(trees):
        own: list[tuple[str, Test]] = []
        try:
            written.append(_write(tree, own))
        except _DoesNotFit:
            break
        for feature, test in own:
            tests[feature].append(test)
    if not tests:
        return None
    width = max(8, 1 << (max(tree.leaves for tree in written) - 1).bit_length())
    if not _pays(written, tests, width):
        return None
    texts, outputs = [tree.text for tree in reversed(written)], [tree.output for tree in trees[-len(written) :]]
    return Bitmask(texts, outputs, set(tests), width, width + LANE_PADDING, _de_bruijn(width))


def _write(tree: Tree, tests: list[tuple[str, Test]]) -> _Written:
    def on_leaf(leaf: Leaf) -> _Written:
        if leaf.value is None or tree.output is None:
            raise _DoesNotFit
        return _Written(repr(leaf.value), 0, 1, 0.0)

    def on_node(node: Node, children: list[_Written]) -> _Written:
        rest = children.pop()
        for branch in reversed(node.branches):
            if not isinstance(branch.guard, Condition):
                raise _DoesNotFit
            feature, values = branch.guard.feature, branch.guard.values
            test, is_left = _as_test(values)
            tests.append((feature, test))
            left, right = (children.pop(), rest) if is_left else (rest, children.pop())
            depth, leaves = 1 + max(left.depth, right.depth), left.leaves + right.leaves
            if depth > MAX_DEPTH or leaves > MAX_LEAVES:
                raise _DoesNotFit
            text = f"({literal(feature)}, {literal(test)}, {values.missing == is_left}, {left.text}, {right.text})"
            rest = _Written(text, depth, leaves, 1 + (left.passed * left.leaves + right.passed * right.leaves) / leaves)
        return rest

    return fold(tree.root, on_leaf, on_node)


def _as_test(values: ValueSet) -> tuple[Test, bool]:
    """A cut that the left side is at most, or the left side's categories; and whether `values` is the left side."""
    if isinstance(values, Categories):
        return values.listed, not values.inverted
    if isinstance(values, Booleans):
        return frozenset(value for value in (False, True) if value in values), True
    if isinstance(values, Numbers) and len(values.cuts) <= 1:
        return values.cuts[0] if values.cuts else inf, values.lowest
    raise _DoesNotFit


def _pays(trees: list[_Written], tests: dict[str, list[Test]], width: int) -> bool:
    size = len(trees) * (width + LANE_PADDING) // 8
    masks = steps = 0
    for listed in tests.values():
        categories = {category for test in listed if isinstance(test, frozenset) for category in test}
        masks += len(categories or set(listed))
        steps += len(categories) * len(listed)
    branching = sum(TEST_COST * tree.passed + LEAF_COST for tree in trees)
    mask_cost = size * (CACHED_BYTE_COST if masks * size < CACHE_BYTES else UNCACHED_BYTE_COST)
    masking = len(tests) * (FEATURE_COST + mask_cost)
    masking += size * (BYTE_COST + PRODUCT_COST * 8 * width) + LOOKUP_COST * len(trees)
    return masking < branching and masks * size <= MAX_MASK_BYTES and steps <= MAX_CATEGORY_STEPS


def _de_bruijn(width: int) -> int:
    """A number of `width` bits in which each run of log2(width) bits is different, by always preferring a one."""
    seen, window, sequence = {0}, 0, 0
    for _ in range(width - (width.bit_length() - 1)):
        window = window * 2 % width
        window += window + 1 not in seen
        seen.add(window)
        sequence = sequence * 2 + window % 2
    return sequence
