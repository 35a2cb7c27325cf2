"""Dealing rows into folds, by arithmetic that numpy and a database do alike."""

from typing import Any

PRIME = 2**31 - 1
"""Small enough that its square fits in 64 bits."""


def fold_of(row: Any, folds: int, seed: int) -> Any:
    """Each run of `folds` rows is dealt one to a fold, from a start that is a hash of the run's position.

    So the folds are equal in size, and each gets its share of a table that is sorted by class. `row` counts from 0,
    and is anything with `+`, `-`, `*` and `%`.
    """
    within = row % folds
    mixed = ((row - within) % PRIME * 48271 + (seed * 69621 + 123456789) % PRIME) % PRIME
    return (within + mixed * mixed % PRIME * mixed % PRIME) % folds
