"""Splits, as arrays: what a rule chooses for a level's nodes, and what a grown tree stores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treec.learners.arrays import Array, join_records, spans, starts_of
from treec.learners.growing.tally import Tally

UNDECIDED = -1
"""The branch of a row that a test cannot place, because its value is missing or not listed."""

TEST = np.dtype(
    [
        ("node", np.int32),
        ("feature", np.int32),
        ("arity", np.int32),
        # A cut: codes up to `low` take branch `below`, and other known codes the other branch.
        ("low", np.int32),
        ("high", np.int32),  # The next code in the node, or `MISSING` if the cut parts known from missing.
        ("below", np.int16),
        ("missing", np.int16),
        # Or a list: `count` entries of `Splits.listed`, from `first`.
        ("first", np.int32),
        ("count", np.int32),
        ("score", np.float64),  # The gain, a surrogate's agreement or a p-value.
    ]
)
LISTED = np.dtype([("code", np.uint32), ("branch", np.int32)])


class Splits(NamedTuple):
    """Tests, in the order of their nodes. A node's first test is its split, and any others are surrogates."""

    tests: Array
    listed: Array

    def take(self, chosen: Array) -> "Splits":
        tests = self.tests.take(chosen)
        lists = np.flatnonzero(tests["count"] > 0)
        counts = tests["count"][lists]
        listed = self.listed.take(spans(tests["first"][lists], counts))
        tests["first"][lists] = starts_of(counts)[:-1]
        return Splits(tests, listed)


NO_SPLITS = Splits(np.zeros(0, TEST), np.zeros(0, LISTED))


def chain_splits(parts: Sequence[Splits]) -> Splits:
    tests = join_records([part.tests for part in parts], TEST)
    first = offset = 0
    for part in parts:
        if len(part.listed):
            tests["first"][first : first + len(part.tests)] += offset
        first, offset = first + len(part.tests), offset + len(part.listed)
    return Splits(tests, join_records([part.listed for part in parts], LISTED))


def merge_splits(parts: Sequence[Splits]) -> Splits:
    """In the order of their nodes and, within a node, of the parts."""
    chained = chain_splits(parts)
    return chained.take(np.argsort(chained.tests["node"], kind="stable"))


def listed_splits(feature: int, tally: Tally, branches: Array, arity: Array | int, score: Array | float) -> Splits:
    """A test for each of the tally's nodes, which sends each entry's code down the given branch."""
    tests = np.zeros(len(tally.nodes), TEST)
    tests["node"], tests["feature"], tests["arity"], tests["score"] = tally.nodes, feature, arity, score
    tests["first"], tests["count"] = tally.starts[:-1], tally.lengths
    listed = np.empty(len(tally.codes), LISTED)
    listed["code"], listed["branch"] = tally.codes, branches
    return Splits(tests, listed)
