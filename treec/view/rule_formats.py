"""Listed rules as text, Markdown and JSON."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec

from treec.ir import NEVER, Guard, Model, Or
from treec.ir.phrases import phrase, phrase_value
from treec.modelfile.encode import guard_record
from treec.view.rule_list import Entry, Listing
from treec.view.support import confidence, describe_confidence, describe_rows, share_of_rows
from treec.view.wording import answer_phrase, headline, how_trees_combine, percent, rounded, tree_heading

MAX_NUMBERS_SHOWN = 20


class RuleBook(NamedTuple):
    model: Model
    listing: Listing
    trees: Mapping[int, Sequence[Entry]]
    """The rules of each tree that was asked for, by its index."""

    @property
    def order_matters(self) -> bool:
        return any(entry.goes_first or not entry.stands_alone for entries in self.trees.values() for entry in entries)

    @property
    def notes(self) -> list[str]:
        """How to read the rules."""
        unlisted = "gets no answer"
        if None in self.listing.outcomes:
            unlisted = "gets another answer, or none"
        elif self.listing.outcomes:
            unlisted = f"does not get {' or '.join(map(phrase_value, self.listing.outcomes))}"
        order = "Order matters: a row takes the first rule that fits" if self.order_matters else "No two rules overlap"
        return [
            f"{order}. A row that fits none {unlisted}.",
            "A test fails on a missing value unless it says 'is missing'.",
            *how_trees_combine(self.model),
        ]


def alternatives(guard: Guard) -> list[str]:
    """The guard in lines to be joined by `or`."""
    return [phrase(part) for part in guard.parts] if isinstance(guard, Or) and guard.parts else [phrase(guard)]


def rule_numbers(entry: Entry) -> str:
    more = len(entry.numbers) - MAX_NUMBERS_SHOWN
    return ", ".join(map(str, entry.numbers[:MAX_NUMBERS_SHOWN])) + f" and {more:,} more" * (more > 0)


def figures(model: Model, index: int, entry: Entry) -> dict[str, str]:
    """A rule's rounded figures by name; those that are unknown are empty."""
    stats = entry.leaf.stats
    shares = {"Share": share_of_rows(entry.leaf, model.trees[index].root), "Confidence": confidence(model, entry.leaf)}
    return {
        "Support": rounded(stats.weight) if stats else "",
        **{name: "" if share is None else percent(share) for name, share in shares.items()},
    }


def known_figures(rows: Sequence[Mapping[str, str]]) -> list[str]:
    """The names of the figures that some rule has."""
    return [name for name in rows[0] if any(row[name] for row in rows)] if rows else []


def to_text(book: RuleBook) -> str:
    lines = [f"# {line}" for line in (headline(book.model), *book.notes)]
    for index, entries in book.trees.items():
        lines += ["", f"# {tree_heading(book.model, index)}"] if book.model.ensemble else []
        for entry in entries:
            lines += ["", *_text_of(book.model, index, entry)]
    return "\n".join(lines) + "\n"


def _text_of(model: Model, index: int, entry: Entry) -> list[str]:
    name = f"Rule{'s' * (len(entry.numbers) > 1)} {rule_numbers(entry)}" if entry.numbers else "No rule"
    facts = [
        *(f"support {rows}" for rows in describe_rows(model, entry.leaf, model.trees[index].root)),
        *describe_confidence(model, entry.leaf),
        *([f"line {entry.leaf.line}"] if entry.leaf.line else []),
        *(["inputs that the model does not accept"] if entry.goes_first else []),
        *(["never applies"] if entry.guard == NEVER else []),
    ]
    first, *others = alternatives(entry.guard)
    return [
        f"{name}: {', '.join(facts)}" if facts else name,
        f"  {'if' if entry.stands_alone else 'else if'} {first}",
        *(f"  or {other}" for other in others),
        f"  then {answer_phrase(model, entry.leaf)}",
    ]


def to_markdown(book: RuleBook) -> str:
    lines = [f"**{_plain(headline(book.model))}**", "", *map(_plain, book.notes)]
    for index, entries in book.trees.items():
        rows = [figures(book.model, index, entry) for entry in entries]
        names = known_figures(rows)
        table = [["Rule", "If", "Then", *names], ["--:", "---", "---", *["--:"] * len(names)]]
        for entry, row in zip(entries, rows, strict=True):
            condition = " or ".join(map(_code, alternatives(entry.guard)))
            answer = _code(answer_phrase(book.model, entry.leaf))
            table.append([rule_numbers(entry), condition, answer, *(row[name] for name in names)])
        lines += ["", _plain(tree_heading(book.model, index))] if book.model.ensemble else []
        lines += ["", *(f"| {' | '.join(cells)} |" for cells in table)]
    return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def _code(text: str) -> str:
    """A code span in a table's cell."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " * (len(fence) > 1)
    return fence + space + text.replace("|", r"\|") + space + fence


def to_json(book: RuleBook) -> str:
    model = book.model
    record: dict[str, object] = {
        "model": model.name,
        "target": model.target,
        "classes": model.classes,
        "order_matters": book.order_matters,
        "notes": book.notes,
        "rules": [_record_of(model, index, entry) for index, entries in book.trees.items() for entry in entries],
    }
    if model.ensemble:
        record["ensemble"] = msgspec.structs.asdict(model.ensemble)
        record["trees"] = [{"weight": tree.weight, "output": tree.output} for tree in model.trees]
    return msgspec.json.format(msgspec.json.encode(record)).decode() + "\n"


def _record_of(model: Model, index: int, entry: Entry) -> dict[str, object]:
    leaf = entry.leaf
    return {
        **({"tree": index + 1} if model.ensemble else {}),
        "rules": entry.numbers,
        "condition": phrase(entry.guard),
        "prediction": leaf.value,
        "probabilities": leaf.scores,
        "support": leaf.stats and leaf.stats.weight,
        "share": share_of_rows(leaf, model.trees[index].root),
        "confidence": confidence(model, leaf),
        "line": leaf.line,
        "guard": guard_record(entry.guard),
    }
