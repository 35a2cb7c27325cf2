"""Gaps, and branches that no row can reach."""

from bisect import bisect_left
from collections.abc import Iterator

from treec.audit.circuit import TRUE, Circuit, OutOfTime
from treec.audit.findings import Finding, as_example, quote
from treec.audit.overlap import SIZES
from treec.audit.rewriting import conditions_of
from treec.audit.rowsets import Visit, untaken, valid_values
from treec.ir import Branch, Feature, Leaf, Node, Subtree, when_false, when_true
from treec.ir.boxes import Box, box_guard

CONFLICTS_AFTER_TIME = 5
ALWAYS_FALSE = "it is false for every row that gets here"


def rows_that_matter(root: Subtree, features: tuple[Feature, ...]) -> Box:
    """Enough rows to reach all that can be reached.

    A value on which every test is unknown gets nowhere that a valid one does not. `is missing` is the exception.
    """
    valid = valid_values(features)
    unknown = {name: ~values for name, values in valid.items()}
    for test in conditions_of(root) if valid else ():
        if test.feature in valid and test.unknown != unknown[test.feature]:
            del valid[test.feature]
    return valid


def gaps(node: Node, visit: Visit) -> Iterator[Finding]:
    for rows in untaken(visit):
        if (row := rows.where(box_guard(valid_values(rows.circuit.features.values()))).example()) is not None:
            first = node.branches[0]
            message = f"some rows take no branch of the choice that begins with {quote(first.guard)}"
            yield Finding("gap", first.line, as_example(row), message)
            return


def unreachable_branches(node: Node, visit: Visit) -> Iterator[Finding]:
    if len(node.branches) >= SIZES.start and visit.rows.is_box and any(rows.known is None for rows in visit.taken):
        try:
            _settle_in_order(node, visit)
        except OutOfTime:
            arms = zip(node.branches, visit.taken, strict=True)
            yield from (_unreachable(branch, ALWAYS_FALSE) for branch, taken in arms if taken.known is False)
            raise
    # Each test gets fewer rows than the one before, so those that get none are found by halving.
    live = len(visit.asked) if visit.asked[-1] else bisect_left(visit.asked, True, key=lambda rows: not rows)
    for at, rows in enumerate(visit.asked):
        rows.known = at < live
    for at, (branch, taken) in enumerate(zip(node.branches, visit.taken, strict=True)):
        if at >= live:
            taken.known = False
        if not taken and not _is_safeguard(branch.child, branch.line):
            yield _unreachable(branch, "the branches above take every row" if at >= live else ALWAYS_FALSE)
    if node.otherwise is not None and not visit.asked[-1] and not _is_safeguard(node.otherwise, node.otherwise_line):
        message = f"no row takes the 'else' after {quote(node.branches[-1].guard)}: the branches above take them all"
        yield Finding("unreachable", node.otherwise_line, None, message)


def _unreachable(branch: Branch, cause: str) -> Finding:
    return Finding("unreachable", branch.line, None, f"no row takes {quote(branch.guard)}: {cause}")


def _settle_in_order(node: Node, visit: Visit) -> None:
    """Ask a solver of the node's own, to which each earlier test is a fact. It is many times quicker with facts."""
    circuit = Circuit(visit.rows.circuit.features.values(), visit.rows.box, visit.rows.circuit.budget)
    never_unknown = []
    for branch, taken in zip(node.branches, visit.taken, strict=True):
        true, not_false = circuit.terms(when_true(branch.guard)), circuit.terms(when_false(branch.guard), False)
        if taken.known is None:
            try:
                taken.known = circuit.solve(true)
            except OutOfTime:
                # One hard rule must not hide a later one that is plainly shadowed.
                taken.known = circuit.attempt(true, CONFLICTS_AFTER_TIME)
        circuit.forbid(not_false)
        never_unknown.append(set(true) - {TRUE} == set(not_false) - {TRUE})
    visit.asked[-1].known = circuit.solve([])
    for at in reversed(range(len(node.branches))):
        if visit.taken[at] or visit.asked[at + 1].known:
            visit.asked[at].known = True
        elif never_unknown[at] and visit.asked[at + 1].known is False:
            visit.asked[at].known = False


def _is_safeguard(child: Subtree, line: int | None) -> bool:
    """Whether a branch is one that nobody wrote, there only to give no answer where an imported model gives none."""
    return line is None and isinstance(child, Leaf) and child.value is None
