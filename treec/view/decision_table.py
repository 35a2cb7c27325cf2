"""Listed rules as a decision table: a column for each input, and a row for each AND chain.

No text in a cell begins as a formula, a number or a date does, so a spreadsheet that opens the CSV leaves it alone.
"""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from treec.ir import Label, UnsupportedError, format_value
from treec.ir.boxes import Box, chains, too_many_rules
from treec.ir.limits import MAX_RULES
from treec.ir.phrases import phrase_name, phrase_set, phrase_value
from treec.ir.spelling import Speller, Term
from treec.view.rule_formats import RuleBook
from treec.view.rule_list import Entry
from treec.view.support import confidence
from treec.view.wording import plain_value, tree_heading

Cell = str | float | None

ANY = "any"
OWN_COLUMNS = ("tree", "rule", "prediction", "support", "confidence")
SHEET_COLUMNS, SHEET_CELL_LETTERS = 16_384, 32_767
"""Excel's limits."""


class _CellSpeller(Speller):
    """Leaves out the feature, which the column names."""

    TRUE = ANY

    def compare(self, feature: str, operator: str, number: float) -> Term:
        return f"{operator} {format_value(number)}"

    def member(self, feature: str, listed: Sequence[Any], negated: bool) -> Term:
        if len(listed) == 1:
            return f"is {'not ' * negated}{phrase_value(listed[0])}"
        return f"{'not ' * negated}in {phrase_set(listed)}"

    def boolean(self, feature: str, value: bool) -> Term:
        return f"is {format_value(value)}"

    def missing(self, feature: str, negated: bool) -> Term:
        return f"is {'not ' * negated}missing"


def decision_table(book: RuleBook) -> list[list[Cell]]:
    """The header and the rows. A rule's figures are on the first of its rows, so that they add up."""
    model = book.model
    voted = model.classes if model.ensemble and any(tree.output is None for tree in model.trees) else ()
    header: list[Cell] = [
        *(["tree"] if model.ensemble else []),
        "rule",
        *(f"`{each.name}`" if each.name in OWN_COLUMNS else phrase_name(each.name) for each in model.inputs),
        "prediction",
        *(phrase_name(f"p_{format_value(label)}") for label in voted),
        "support",
        "confidence",
    ]
    rows = (row for index, entries in book.trees.items() for e in entries for row in _rows_of(book, index, e, voted))
    table = [header, *islice(rows, MAX_RULES + 1)]
    if len(table) > MAX_RULES + 1:
        raise too_many_rules()
    return table


def _rows_of(book: RuleBook, index: int, entry: Entry, voted: Sequence[Label]) -> Iterator[list[Cell]]:
    model, leaf, speller = book.model, entry.leaf, _CellSpeller()

    def tests(box: Box) -> list[Cell]:
        return [speller.text(speller.condition("", box[f.name])) if f.name in box else ANY for f in model.inputs]

    number = entry.numbers[0] if len(entry.numbers) == 1 else " + ".join(map(str, entry.numbers)) or None
    scores = (model.trees[index].output is None and model.scores_of(leaf)) or [None] * len(voted)
    answer = [plain_value(leaf.value), *(map(format_value, scores) if voted else ())]
    figures: list[Cell] = [leaf.stats.weight if leaf.stats else None, confidence(model, leaf)]
    for box in chains(entry.guard):
        yield [*([index + 1] if model.ensemble else []), number, *tests(box), *answer, *figures]
        figures = [None, None]


def to_csv(book: RuleBook) -> str:
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(format_value, row) for row in decision_table(book))
    text = stream.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # Without the mark, Excel takes UTF-8 for a code page.


def to_xlsx(book: RuleBook) -> bytes:
    from treec.view.workbook import workbook

    table = decision_table(book)
    if len(table[0]) > SHEET_COLUMNS or any(len(str(cell)) > SHEET_CELL_LETTERS for row in table for cell in row):
        raise UnsupportedError(
            f"a worksheet holds {SHEET_COLUMNS:,} columns and {SHEET_CELL_LETTERS:,} characters a cell, "
            "and these rules need more; write them as CSV"
        )
    notes = [*book.notes, *(tree_heading(book.model, index) for index in book.trees if book.model.ensemble)]
    return workbook({"Rules": table, "Notes": [["How to read the rules"], *([note] for note in notes)]})
