"""The views of a model. Each returns its text or bytes and, given an `output` path, writes them there too."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from treec.files import PathLike
from treec.ir import Model, OptionError, Row, did_you_mean
from treec.notices import notice
from treec.view import decision_table, rule_formats
from treec.view.choices import choose_format, choose_outcome, choose_row, choose_trees, delivered
from treec.view.merged import merged
from treec.view.outline import outline
from treec.view.pictures import Picture
from treec.view.render import render_diagram
from treec.view.rule_list import SORTS, Listing, list_rules

if TYPE_CHECKING:
    from treec.view.recount import Sample

RULE_WRITERS: dict[str, Callable[[rule_formats.RuleBook], str | bytes]] = {
    "text": rule_formats.to_text,
    "markdown": rule_formats.to_markdown,
    "json": rule_formats.to_json,
    "csv": decision_table.to_csv,
    "xlsx": decision_table.to_xlsx,
}
TREE_FORMATS = ("text", "dot", "mermaid", "svg", "png")
PLOTS = ("cp", "importance", "confusion")


def rules(
    model: Model,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    merge: bool = False,
    sort: str | None = None,
    outcome: object = (),
    tree: int | None = None,
    data: Any = None,
    target: str | None = None,
    **reading: Any,
) -> Any:
    """The model's rules as `text`, `markdown` or `json`, or its decision table as `csv` or `xlsx` (bytes).

    `merge` joins the rules of one outcome by `or`. `sort` is `outcome`, `support` or `confidence`. `outcome` keeps the
    rules that give a class, or one of a list. `tree` picks one of an ensemble's, from 1. With `data`, support is
    counted there, and confidence too if it has the `target` column; `reading` is as for `model.predict`.
    """
    format, indices = choose_format(format, output, [*RULE_WRITERS]), choose_trees(model, tree)
    if sort is not None and sort not in SORTS:
        raise OptionError(f"sort must be one of {', '.join(SORTS)}, not {sort!r}{did_you_mean(sort, SORTS)}")
    outcomes = [choose_outcome(model, each) for each in (outcome if isinstance(outcome, list | tuple) else [outcome])]
    listing = Listing(merge, sort, outcomes, as_chains=format in ("csv", "xlsx"))
    model = _recounted(model, _sample(model, data, target, reading))
    book = rule_formats.RuleBook(model, listing, {index: list_rules(model, index, listing) for index in indices})
    if book.order_matters and (sort or outcomes or listing.as_chains):
        notice("the order of these rules matters, so those that depend on earlier ones stay after them")
    if sort in ("support", "confidence") and not any(model.trees[index].root.stats for index in indices):
        notice("the model records no training rows; --data counts them")
    return delivered(RULE_WRITERS[format](book), output)


def show(
    model: Model,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    merge: bool = False,
    depth: int | None = None,
    row: Mapping[str, object] | int | None = None,
    tree: int | None = None,
    plot: str | None = None,
    data: Any = None,
    target: str | None = None,
    **reading: Any,
) -> Any:
    """The tree as `text`, `dot`, `mermaid`, `svg` or `png` (bytes), or a `plot` as `svg` or `png`.

    `merge` draws each answer and repeated subtree once. `depth` limits the levels. `row` is a path to highlight: values
    by name, or a row of `data` counted from 1. `plot` is `cp`, `importance` or `confusion`. Others are as in `rules`.
    """
    indices = choose_trees(model, tree)
    if plot is not None:
        for name, value in {"merge": merge or None, "depth": depth, "row": row, "tree": tree}.items():
            if value is not None:
                raise OptionError(f"the option {name!r} does not apply to a plot")
        format = choose_format(format, output, ["svg", "png"])
        return delivered(_as_given(_plot(model, plot, format, data, target, reading), format), output)
    format = choose_format(format, output, TREE_FORMATS)
    if depth is not None and depth < 0:
        raise OptionError(f"depth must be 0 or more, not {depth}")
    sample = _sample(model, data, target, reading)
    values = None if row is None else _row(model, row, sample)
    model = _recounted(model, sample)
    indices = indices if format == "text" else indices[:1]
    graphs = {at: merged(model, model.trees[at]) for at in indices if merge}
    if merge:
        trees = [graphs[at].tree if at in graphs else each for at, each in enumerate(model.trees)]
        model = replace(model, trees=tuple(trees))
    if format == "text":
        return delivered(outline(model, indices, depth, values, numbered=not merge), output)
    picture = Picture(model, indices[0], depth, values, flows=graphs[indices[0]].flows if merge else None)
    if tree is None and len(model.trees) > 1:
        notice(f"this is tree 1 of {len(model.trees):,}; --tree draws another")
    if depth is None and picture.is_cut:
        notice(f"the tree is large, so it is drawn to depth {picture.depth}; --depth draws more")
    return delivered(_as_given(render_diagram(picture.diagram(numbered=not merge), format), format), output)


def report(
    model: Model,
    output: PathLike | None = None,
    *,
    data: Any = None,
    target: str | None = None,
    tree: int | None = None,
    depth: int | None = None,
    verify: bool = True,
    **reading: Any,
) -> str:
    """One HTML page that works offline: the picture, the rules, scores on `data`, plots, findings and verification."""
    from treec.view.report import build_report

    index = choose_trees(model, tree)[0]
    return delivered(build_report(model, index, depth, _sample(model, data, target, reading), verify), output)


def _as_given(content: bytes, format: str) -> str | bytes:
    return content if format == "png" else content.decode()


def _sample(model: Model, data: Any, target: str | None, options: dict[str, Any]) -> "Sample | None":
    if data is None:
        for name in [*options, *["target"] * (target is not None)]:
            raise OptionError(f"there is no option {name!r} without data")
        return None
    from treec.tables.options import reading
    from treec.view.recount import read_sample

    return read_sample(model, data, target, *reading(**options))


def _recounted(model: Model, sample: "Sample | None") -> Model:
    if sample is None:
        return model
    from treec.view.recount import recount

    return recount(model, sample)


def _row(model: Model, row: Mapping[str, object] | int, sample: "Sample | None") -> Row:
    if not isinstance(row, int):
        return choose_row(model, row)
    if sample is None:
        raise OptionError("a row's number needs data to find it in")
    if not 1 <= row <= sample.size:
        raise OptionError(f"there is no row {row}: the data has rows 1 to {sample.size:,}")
    return {each.name: sample.column(each.name)[row - 1] for each in model.inputs}


def _plot(model: Model, plot: str, format: str, data: Any, target: str | None, reading: dict[str, Any]) -> bytes:
    from treec.view import charts

    if plot not in PLOTS:
        raise OptionError(f"plot must be one of {', '.join(PLOTS)}, not {plot!r}{did_you_mean(plot, PLOTS)}")
    if (plot == "confusion") != (data is not None):
        raise OptionError(f"the {plot} plot {'needs data with the true answers' if data is None else 'takes no data'}")
    if plot == "confusion":
        from treec.scoring.metrics import evaluate

        return charts.confusion_plot(evaluate(model, data, target, **reading), format)
    return charts.cp_plot(model, format) if plot == "cp" else charts.importance_plot(model, format)
