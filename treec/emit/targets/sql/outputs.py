"""An expression for each of a program's columns."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from treec.emit.targets.sql.cases import project, unless
from treec.emit.targets.sql.layout import BREAK, enclose, grouped
from treec.emit.targets.sql.links import label, linked, uses_raw_once
from treec.emit.targets.sql.plan import MAX_HELPERS, Plan, leaves_of
from treec.ir import Ensemble, Leaf, Subtree, Tree

MAX_LEAVES_TO_REPEAT = 16
"""A smaller tree reads better written out for each column than as lists of numbers."""


def outputs(plan: Plan) -> list[str]:
    ensemble = plan.program.model.ensemble
    results = _single_tree(plan) if ensemble is None else _ensemble(plan, ensemble)
    return [
        plan.dialect.null(column.type) if result == "NULL" else result
        for column, result in zip(plan.program.columns, results, strict=True)
    ]


def _single_tree(plan: Plan) -> list[str]:
    program, root = plan.program, plan.trees[0].root
    scores = range(1, 1 + len(program.model.classes)) if program.proba else range(0)
    found: dict[int, str] = {}
    if scores and _can_look_up(plan, root):
        index, rows = _leaf_index(plan, root, plan.refusals)
        found = dict(zip(scores, _lookups(plan, rows, plan.step({"leaf": index})[0]), strict=True))

    def cell(at: int, leaf: Leaf) -> Any:
        value = program.cells(leaf)[at]
        return float(value) if program.columns[at].type == "number" and isinstance(value, int) else value

    return [
        found.get(at) or plan.case(project(root, partial(cell, at)), plan.refusals)
        for at in range(len(program.columns))
    ]


def _can_look_up(plan: Plan, root: Subtree) -> bool:
    leaves = [leaf for leaf in leaves_of(root) if leaf.scores]
    return plan.in_steps and plan.dialect.lookup is not None and len(leaves) > MAX_LEAVES_TO_REPEAT


def _leaf_index(plan: Plan, root: Subtree, refusals: Sequence[str] = ()) -> tuple[str, list[Sequence[object]]]:
    """The tree as an index into the distinct rows of numbers on its leaves, so that a row walks it only once."""
    rows = [row for row in dict.fromkeys(map(_scores, leaves_of(root))) if row]
    places = {row: place for place, row in enumerate(rows, 1)}
    return plan.case(project(root, lambda leaf: places.get(_scores(leaf))), refusals), rows


def _lookups(plan: Plan, rows: Sequence[Sequence[object]], index: str) -> list[str]:
    assert plan.dialect.lookup
    lists = (", ".join(map(plan.dialect.literal, column)) for column in zip(*rows, strict=True))
    return [plan.dialect.lookup.format(items=items, index=index) for items in lists]


def _ensemble(plan: Plan, ensemble: Ensemble) -> list[str]:
    program = plan.program
    sums = [_sum(plan, base, terms, ensemble.divisor) for base, terms in zip(ensemble.base, _terms(plan), strict=True)]
    spans = [_span(tree) for tree in plan.trees]
    reach = ensemble.scale * (max(map(abs, ensemble.base)) + sum(filter(None, spans))) / ensemble.divisor
    refusals = [*plan.refusals, *dict.fromkeys(filter(None, (_gap(plan, tree) for tree in plan.trees)))]
    if uses_raw_once(program, reach):
        raw = sums if program.raw or (ensemble.link == "identity" and ensemble.scale == 1) else [enclose(sums[0])]
    else:
        raw = plan.step({f"raw_{at}": total for at, total in enumerate(sums, 1)})
    if program.raw:
        results = raw
    elif not program.model.classes:
        results = linked(plan, raw, reach)
    else:
        results = [label(plan, raw), *(linked(plan, raw, reach) if program.proba else ())]
    if len(refusals) > 1 and len(results) > 1 and plan.in_steps:
        refusals = [f"{plan.step({'answered': unless(refusals, '1')})[0]} IS NULL"]
    return [unless(refusals, result) for result in results]


def _gap(plan: Plan, tree: Tree) -> str | None:
    """Whether the tree gives no answer. A NULL in the sum would not do, since GREATEST and ELSE pass over it."""
    if all(leaf.value is not None for leaf in leaves_of(tree.root)):
        return None
    return plan.case(project(tree.root, lambda leaf: int(leaf.value is None))) + " = 1"


def _span(tree: Tree) -> float:
    """The most that the tree can move a raw score."""
    numbers = (leaf.scores or [leaf.value] for leaf in leaves_of(tree.root))
    return max((abs(number) for row in numbers for number in row if isinstance(number, float)), default=0.0)


def _terms(plan: Plan) -> list[list[str]]:
    """What each tree adds to each raw score, in tree order."""
    assert plan.program.model.ensemble
    count = len(plan.program.model.ensemble.base)
    has_room = plan.in_steps and len(plan.trees) <= MAX_HELPERS
    helpers: dict[str, str] = {}
    indexed: dict[str, list[Sequence[object]]] = {}
    for number, tree in enumerate(plan.trees, 1):
        if has_room and tree.output is None and _can_look_up(plan, tree.root):
            helpers[f"tree_{number}"], indexed[f"tree_{number}"] = _leaf_index(plan, tree.root)
        elif has_room and tree.output is not None and plan.dialect.column_per_tree:
            helpers[f"tree_{number}"] = plan.case(tree.root)
    references = dict(zip(helpers, plan.step(helpers), strict=True))
    terms: list[list[str]] = [[] for _ in range(count)]
    for number, tree in enumerate(plan.trees, 1):
        helper = references.get(f"tree_{number}")
        if tree.output is not None:
            terms[tree.output].append(helper or plan.case(tree.root))
            continue
        if helper:
            added = _lookups(plan, indexed[f"tree_{number}"], helper)
        else:
            added = [plan.case(project(tree.root, partial(_score, at))) for at in range(count)]
        for total, term in zip(terms, added, strict=True):
            total.append(term)
    return terms


def _scores(leaf: Leaf) -> Sequence[object]:
    return leaf.scores or ()


def _score(at: int, leaf: Leaf) -> float | None:
    return leaf.scores[at] if leaf.scores else None


def _sum(plan: Plan, base: float, terms: Sequence[str], divisor: float) -> str:
    def add(some: Sequence[str]) -> str:
        return f"{BREAK}+ ".join(some)

    # A base of 0 is still written where it gives the sum its type.
    has_base = base or not terms or terms[0] == "NULL"
    terms = [plan.dialect.double(base), *terms] if has_base else terms
    total = add(grouped(terms, plan.dialect.max_terms, lambda group: enclose(add(group))))
    return total if divisor == 1 else f"{enclose(total)} / {plan.dialect.double(divisor)}"
