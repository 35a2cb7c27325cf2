"""`diff`: a proof that two models give the same answers, or the regions in which they do not."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import Struct

from treec.audit.alignment import Alignment
from treec.audit.circuit import Budget, OutOfTime
from treec.audit.findings import BUDGET_SECONDS, Example, as_example, phrase_example
from treec.audit.probes import Values
from treec.audit.regions import Disagreement, Graphs
from treec.audit.search import is_close, oddness, predictions, trial_rows
from treec.ir import ALWAYS, Guard, Label, Leaf, Model, OptionError, Row, Tree, answer
from treec.ir.phrases import counted, phrase, phrase_value
from treec.ir.validate import expect_models
from treec.modelfile.fingerprint import fingerprint
from treec.tables.options import reading

SEARCH_EXAMPLES = 10


class Region(Struct, frozen=True):
    old: Label | None
    new: Label | None
    example: Example
    guard: Guard | None = None
    """`None` where a search found the example, and so knows of no region around it."""
    stands_alone: bool = True
    """If not, the guard describes the region only among the rows that no earlier rule takes."""
    rows: int | None = None
    """How many rows of the data lie in it."""

    @property
    def rule(self) -> str | None:
        if self.guard is None:
            return None
        return phrase(self.guard) if self.stands_alone else f"no earlier rule applies, and {phrase(self.guard)}"


@dataclass
class Diff:
    """The result. `str()` gives it as the command prints it."""

    equal: bool | None
    """`None` if undecided."""
    summary: str
    regions: list[Region] = field(default_factory=list)
    complete: bool = True
    """Whether `regions` holds every row on which the models differ."""
    method: str = "proof"
    rows: int | None = None
    affected: int | None = None
    """How many of the data's `rows` get another answer."""
    shown: frozenset[str] = field(default=frozenset(), repr=False)

    def as_json(self) -> dict[str, object]:
        regions = [
            {"old": _plain(r.old), "new": _plain(r.new), "example": r.example, "rule": r.rule}
            | ({} if r.rows is None else {"rows": r.rows})
            for r in self.regions
        ]
        counts = {} if self.rows is None else {"rows": self.rows, "affected": self.affected}
        facts = {"complete": self.complete, "method": self.method, **counts, "summary": self.summary}
        return {"equal": self.equal, "regions": regions, **facts}

    def __str__(self) -> str:
        lines = []
        for region in self.regions:
            count = "" if region.rows is None else f" ({counted(region.rows, 'row')})"
            where = "" if region.rule is None else f" if {region.rule}"
            lines.append(f"{phrase_value(region.old)} -> {phrase_value(region.new)}{where}{count}")
            lines.append(f"    for example: {phrase_example(region.example, self.shown)}")
        lines.append(self.summary)
        if self.rows is not None:
            lines.append(f"rows affected: {self.affected:,} of {self.rows:,}")
        return "\n".join(lines)


def _plain(label: Label | None) -> object:
    return as_example({"": label})[""]


def diff(
    old: Model,
    new: Model,
    data: Any = None,
    *,
    limit: int | None = None,
    budget: float = BUDGET_SECONDS,
    **options: Any,
) -> Diff:
    """Compare the predictions on every possible row, and count the rows of `data` whose answer changes.

    At most `limit` regions are listed (by default 1,000, or fewer for very long lists of rules), those with the most
    rows of `data` first. Ensembles are only searched.
    """
    expect_models(old, new)
    read_options, unseen = reading(**options)
    if limit is not None and limit < 1:
        raise OptionError(f"the limit is a number of regions from 1, not {limit}")
    aligned = Alignment(old, new)
    changed: list[Values] = []
    size = 0
    if data is not None:
        from treec.tables.api import read_batches

        for batch in read_batches(data, aligned.columns, read_options, unseen=unseen):
            size += batch.size
            changed += _differing(aligned, batch.rows())
    if old.ensemble or new.ensemble:
        result = _search(aligned, changed, limit or SEARCH_EXAMPLES)
    else:
        result = _prove(aligned, None if data is None else changed, limit, Budget(budget))
    result.shown = frozenset(aligned.tested)
    return result if data is None else replace(result, rows=size, affected=len(changed))


def _label_key(label: Label | None) -> Hashable:
    """The same for 2 and 2.0, but not for true and 1."""
    return isinstance(label, bool), label


def _differing(aligned: Alignment, rows: Sequence[Values]) -> Iterator[Values]:
    # Only an ensemble's numbers depend on the order of addition.
    rounded = any(model.ensemble and not model.classes for model in (aligned.old, aligned.new))
    for row, old, new in zip(rows, predictions(aligned.old, rows), predictions(aligned.new, rows), strict=True):
        if _label_key(old) != _label_key(new) and not (rounded and is_close(old, new)):
            yield row


def _prove(aligned: Alignment, changed: list[Values] | None, limit: int | None, budget: Budget) -> Diff:
    graphs = Graphs((aligned.old, aligned.new), lambda leaf: _label_key(leaf.value), budget)
    limit = limit or graphs.usual_limit
    found: dict[object, Disagreement] = {}
    counts: Counter[object] = Counter()
    for row in changed or ():
        disagreement = graphs.disagreement_at(row)
        found.setdefault(disagreement.paths, disagreement)
        counts[disagreement.paths] += 1
    shortfall = ""
    try:
        for disagreement in graphs.disagreements():
            found[disagreement.paths] = disagreement
            if len(found) > limit:
                shortfall = "there are more; --limit lists more"
                break
    except OutOfTime:
        if not found:
            return Diff(None, f"undecided: {budget.excuse}", complete=False)
        shortfall = f"whether there are more was {budget.excuse}"
    if not found:
        return Diff(True, "proved: the models give the same prediction on every row")
    regions = []
    for each in sorted(found.values(), key=lambda each: (-counts[each.paths], None in each.row.values()))[:limit]:
        old, new = (leaf.value for path in each.paths if isinstance(leaf := path[-1], Leaf))
        count = None if changed is None else counts[each.paths]
        regions.append(Region(old, new, as_example(aligned.spell(each.row)), *graphs.describe(each), count))
    summary = f"the models differ in {counted(len(regions), 'region')}" + (f" ({shortfall})" if shortfall else "")
    return Diff(False, summary, regions, not shortfall)


def _search(aligned: Alignment, changed: list[Values], limit: int) -> Diff:
    old, new = aligned.old, aligned.new
    if fingerprint(old) == fingerprint(new):
        return Diff(True, "the ensembles are identical, tree for tree; any that were not would be searched, not proved")
    rows = trial_rows([old, new, *_changed_trees(old, new)], aligned.features, ALWAYS)
    examples = [*changed[:limit], *sorted(_differing(aligned, rows), key=oddness)]
    searched = f"an ensemble is searched, not proved: {counted(len(rows), 'made-up row')}"
    if not examples:
        return Diff(None, f"undecided: {searched} showed no difference", complete=False, method="search")
    regions = [_point(aligned, row) for row in examples[:limit]]
    return Diff(False, f"the models differ; {searched} were tried", regions, complete=False, method="search")


def _changed_trees(old: Model, new: Model) -> Iterator[Model]:
    """Each model with only the trees that the other lacks, which is where to look."""

    def by_content(model: Model) -> dict[str, Tree]:
        return {fingerprint(replace(model, trees=(tree,))): tree for tree in model.trees}

    trees = [by_content(old), by_content(new)]
    for model, own, other in zip((old, new), trees, trees[::-1], strict=True):
        if 0 < len(own.keys() - other.keys()) < len(own):
            yield replace(model, trees=tuple(tree for content, tree in own.items() if content not in other))


def _point(aligned: Alignment, row: Row) -> Region:
    old, new = (answer(model, row).prediction for model in (aligned.old, aligned.new))
    return Region(old, new, as_example(aligned.spell(row)))
