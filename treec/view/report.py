"""The report: one HTML page that needs no network and no other file."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib.util import find_spec
from math import isnan
from typing import NamedTuple

from treec.audit.check import check
from treec.audit.verify import Verification, describe_tally, verify
from treec.emit.templates import fill
from treec.ir import Model, UnsupportedError, count_paths
from treec.ir.phrases import counted, phrase_name, printable
from treec.modelfile.fingerprint import fingerprint
from treec.notices import notice
from treec.scoring.importance import importances
from treec.scoring.metrics import Evaluation, evaluate
from treec.view import charts
from treec.view.outline import outline
from treec.view.pictures import Picture
from treec.view.recount import Sample, recount
from treec.view.render import inline_svg, render_diagram
from treec.view.rule_formats import RuleBook, alternatives, figures, known_figures, rule_numbers
from treec.view.rule_list import Listing, list_rules
from treec.view.wording import answer_phrase, percent, plain_value, rounded, tree_heading

BOXES = 250
MAX_RULES_LISTED = 5000
MAX_FINDINGS_LISTED = 200
MAX_ROWS_VERIFIED = 2000
"""Of the data; the rows made from the model are all tried."""
SCORE_NAMES = {"accuracy": "accuracy", "auc": "AUC", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}
SCORE_SOURCES = {"data": "on the data", "cv": "cross-validated", "oob": "out of bag", "holdout": "held out"}


class RuleRow(NamedTuple):
    number: str
    alternatives: Sequence[str]
    answer: str
    figures: Mapping[str, str]
    path: Sequence[str]
    """The classes of its parts of the picture."""


def build_report(model: Model, index: int, depth: int | None, sample: Sample | None, run_code: bool) -> str:
    """The picture and the rules are those of the tree at `index`; all else is about the whole model."""
    can_draw = bool(find_spec("pygraphviz") and find_spec("matplotlib"))
    if not can_draw:
        notice("the report has no pictures or plots; for those, in treec's folder, run: pip install '.[pictures]'")
    if sample and not (sample.target or model.target):
        notice("the report has no scores; for those, name the data's column of true answers with --target")
    shown = model if sample is None else recount(model, sample)
    picture = Picture(shown, index, depth, boxes=BOXES)
    book = RuleBook(shown, Listing(), {index: list_rules(shown, index, Listing())})
    rules = _rule_rows(book, index, picture)
    columns = None if sample is None else sample.columns()
    evaluation = evaluate(model, columns, sample.target) if sample and sample.target else None
    audit, script = check(model), fill("report_script.js.jinja")
    return fill(
        "report.html.jinja",
        model=model,
        name=printable(model.name),
        facts=_facts(model),
        fingerprint=fingerprint(model),
        scores=_scores(model, evaluation),
        tree_heading=tree_heading(model, index) if model.ensemble else None,
        counted_on=f"the {counted(sample.size, 'row')} of the data" if sample else "the training rows",
        picture=inline_svg(render_diagram(picture.diagram(), "svg")) if can_draw else None,
        outline=None if can_draw else outline(shown, [index], picture.depth, None, numbered=True),
        cut_at=picture.depth if picture.is_cut else None,
        notes=book.notes,
        rules=rules,
        figures=known_figures([rule.figures for rule in rules]),
        rules_left_out=len(book.trees[index]) - len(rules),
        evaluation=evaluation,
        by_class=_by_class(evaluation),
        plots=_plots(model, evaluation) if can_draw else {},
        audit=audit,
        findings=[(finding, audit.example_text(finding)) for finding in audit.findings[:MAX_FINDINGS_LISTED]],
        verification=_verification(model, columns) if run_code else "The emitted code was not run.",
        rows_verified=min(sample.size, MAX_ROWS_VERIFIED) if sample else 0,
        describe_tally=describe_tally,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _facts(model: Model) -> list[str]:
    training = model.training
    return [
        *([f"predicts {phrase_name(model.target)}"] if model.target else []),
        *([counted(len(model.trees), "tree")] if model.ensemble else []),
        counted(sum(count_paths(tree.root) for tree in model.trees), "rule"),
        counted(len(model.inputs), "input"),
        *([f"learned by {training.algorithm} from {counted(training.rows, 'row')}"] if training else []),
    ]


def _rule_rows(book: RuleBook, index: int, picture: Picture) -> list[RuleRow]:
    return [
        RuleRow(
            rule_numbers(entry),
            alternatives(entry.guard),
            answer_phrase(book.model, entry.leaf),
            figures(book.model, index, entry),
            picture.parts_of_rule(entry.numbers[0]) if entry.numbers else [],
        )
        for entry in book.trees[index][:MAX_RULES_LISTED]
    ]


def _scores(model: Model, evaluation: Evaluation | None) -> list[tuple[str, str]]:
    """Each score as a figure and its caption."""
    scores = {f"data_{name}": getattr(evaluation, name, None) for name in SCORE_NAMES}
    cards = []
    for key, value in (scores | (model.training.scores if model.training else {})).items():
        source, _, name = key.rpartition("_")
        if value is not None:
            caption = f"{SCORE_NAMES.get(name, name)}, {SCORE_SOURCES.get(source, source)}"
            cards.append((_figure(value, name in ("accuracy", "error")), caption.rstrip(", ")))
    return cards


def _figure(value: float, is_share: bool) -> str:
    return "–" if isnan(value) else percent(value) if is_share else rounded(value)


def _by_class(evaluation: Evaluation | None) -> list[tuple[str, ...]]:
    if evaluation is None or not (evaluation.confusion and evaluation.precision and evaluation.recall):
        return []
    rows = zip(evaluation.classes or (), evaluation.confusion, evaluation.precision, evaluation.recall, strict=True)
    return [
        (plain_value(label), f"{sum(counts):,}", _figure(precision, True), _figure(recall, True))
        for label, counts, precision, recall in rows
    ]


def _plots(model: Model, evaluation: Evaluation | None) -> dict[str, str]:
    """Those that the model allows, by title, in base 64."""
    plots = {}
    if evaluation and 0 < len(evaluation.classes or ()) <= charts.MAX_CLASSES:
        plots["Confusion matrix"] = charts.confusion_plot(evaluation, "svg")
    if any(importances(model).values()):
        plots["Importance"] = charts.importance_plot(model, "svg")
    if model.training and model.training.cp_table:
        plots["Error against CP"] = charts.cp_plot(model, "svg")
    return {title: b64encode(svg).decode() for title, svg in plots.items()}


def _verification(model: Model, columns: Mapping[str, list[object]] | None) -> Verification | str:
    """The results, or why there are none."""
    first_rows = {name: values[:MAX_ROWS_VERIFIED] for name, values in (columns or {}).items()}
    try:
        return verify(model, first_rows or None)
    except UnsupportedError as refusal:
        return f"The emitted code was not run: {refusal}."
