"""A tree's rules as they are listed for people: chosen, merged and sorted, and still the model.

However a list is arranged, the first rule that fits a row gives the tree's answer. A rule that stands alone says
exactly which rows are its own, so it may go anywhere. The others keep their order, after it.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from math import prod
from typing import Any, NamedTuple

from msgspec.structs import replace

from treec.ir import And, Guard, Label, Leaf, Model, Node, Or, Subtree, any_of, count_paths, when_false
from treec.ir.boxes import box_guard, chains
from treec.passes.flatten import MAX_CHAINS_TO_SHORTEN, shorten
from treec.passes.rules import decision_list
from treec.view.forks import precondition
from treec.view.support import confidence, pooled

WORTH_ORDERING = 3
"""Rules that depend on their order are listed only where those that do not would be this many times longer."""


class Entry(NamedTuple):
    numbers: Sequence[int]
    """The stored leaves that it stands for: several if merged, and none for a gap or an unknown test."""
    guard: Guard
    leaf: Leaf
    stands_alone: bool
    goes_first: bool = False
    """Whether it is the rows that fail a precondition, which the other rules then need not mention."""


SORTS: dict[str, Callable[[Model, Leaf], Any]] = {
    "outcome": lambda _, leaf: (leaf.value is None, leaf.value),
    "support": lambda _, leaf: -(leaf.stats.weight if leaf.stats else -1),
    "confidence": lambda model, leaf: -(confidence(model, leaf) or 0),
}


class Listing(NamedTuple):
    merge: bool = False
    sort: str | None = None
    """One of `SORTS`."""
    outcomes: Sequence[Label | None] = ()
    """Only the rules that give one of these, if any are named."""
    as_chains: bool = False
    """Whether the rules are to be written out as AND chains."""


def list_rules(model: Model, index: int, listing: Listing) -> list[Entry]:
    root = model.trees[index].root
    if not isinstance(root, Node) or (accepted := precondition(root)) is None:
        return _arranged(model, root, listing)
    numbers, leaf = ([count_paths(root)], root.otherwise) if isinstance(root.otherwise, Leaf) else ([], Leaf(None))
    refusal = Entry(numbers, when_false(accepted), leaf, stands_alone=True, goes_first=True)
    return [refusal, *_arranged(model, root.branches[0].child, listing)]


def _arranged(model: Model, root: Subtree, listing: Listing) -> list[Entry]:
    entries = _clearest_entries(root, _count_chains if listing.as_chains else _count_conditions)
    if listing.outcomes:
        entries = _giving(entries, listing.outcomes)
    if not listing.merge and not listing.sort:
        return entries
    free = [entry for entry in entries if entry.stands_alone]
    ordered = [entry for entry in entries if not entry.stands_alone]
    if listing.merge:
        free, ordered = _merge(model, free, ordered)
    if listing.sort:
        key = SORTS[listing.sort]
        free.sort(key=lambda entry: key(model, entry.leaf))
    return free + ordered


def _clearest_entries(root: Subtree, size: Callable[[Guard], int]) -> list[Entry]:
    rules = decision_list(root)
    if any(_count_chains(rule.guard) > 1 for rule in rules):
        short = decision_list(root, keep_choices=False)
        if sum(size(rule.guard) for rule in rules) > WORTH_ORDERING * sum(size(rule.guard) for rule in short):
            rules = short
    uses = Counter(rule.leaf for rule in rules)
    return [
        Entry(
            [rule.number] if rule.number else [],
            rule.guard,
            # A shared leaf's statistics are those of all its paths together.
            replace(rule.leaf, stats=None) if uses[rule.leaf] > 1 else rule.leaf,
            rule.stands_alone,
        )
        for rule in rules
    ]


def _count_conditions(guard: Guard) -> int:
    return sum(map(_count_conditions, guard.parts)) if isinstance(guard, And | Or) else 1


def _count_chains(guard: Guard) -> int:
    """At most how many AND chains a plain guard expands to."""
    if not isinstance(guard, And | Or):
        return 1
    counts = map(_count_chains, guard.parts)
    return prod(counts) if isinstance(guard, And) else sum(counts)


def _giving(entries: list[Entry], outcomes: Sequence[Label | None]) -> list[Entry]:
    """Those that give an outcome, with the earlier rules that any of them depends on."""
    wanted = [entry.leaf.value in outcomes for entry in entries]
    needed = max((at for at, entry in enumerate(entries) if wanted[at] and not entry.stands_alone), default=0)
    return [entry for at, entry in enumerate(entries) if wanted[at] or at < needed]


def _merge(model: Model, free: list[Entry], ordered: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """One rule for each outcome or, where order matters, for each run of one."""

    def outcome(entry: Entry) -> object:
        return entry.leaf.outcome if model.ensemble else entry.leaf.value

    groups: dict[object, list[Entry]] = {}
    for entry in free:
        groups.setdefault(outcome(entry), []).append(entry)
    return [*map(_joined, groups.values())], [_joined(list(run)) for _, run in groupby(ordered, outcome)]


def _joined(entries: list[Entry]) -> Entry:
    if len(entries) == 1:
        return entries[0]
    guard = any_of(entry.guard for entry in entries)
    if _count_chains(guard) <= MAX_CHAINS_TO_SHORTEN:
        guard = min(any_of(map(box_guard, shorten(list(chains(guard))))), guard, key=_count_conditions)
    first = entries[0].leaf
    scores = first.scores if all(entry.leaf.scores == first.scores for entry in entries) else None
    leaf = Leaf(first.value, scores, pooled([entry.leaf.stats for entry in entries]))
    return Entry([number for entry in entries for number in entry.numbers], guard, leaf, entries[0].stands_alone)
