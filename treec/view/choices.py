"""Reading what a view is asked for: its format, its trees, an outcome and a row."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from treec.files import PathLike, write_output
from treec.ir import DataError, Feature, Label, Model, OptionError, Row, Value, did_you_mean, format_value
from treec.ir.phrases import phrase_set
from treec.ir.validate import expect_models
from treec.view.support import gives_classes

Content = TypeVar("Content", bound=str | bytes)

ENDINGS = {"txt": "text", "md": "markdown", "gv": "dot", "mmd": "mermaid"}
"""Those that are not their format's name."""
BINARY_FORMATS = ("png", "xlsx")


def choose_format(format: str | None, output: PathLike | None, formats: Sequence[str]) -> str:
    """The format that is named, or else the one that the file's ending says, or else the first."""
    ending = Path(output or "").suffix.removeprefix(".")
    name = (format or ending or formats[0]).lower()
    chosen = ENDINGS.get(name, name)
    if chosen not in formats:
        what = f"there is no format {format!r}" if format else f"{output}: the ending .{ending} names no format"
        raise OptionError(f"{what} for this view; choose from {', '.join(formats)}{did_you_mean(name, formats)}")
    if chosen in BINARY_FORMATS and output == "-" and sys.stdout.isatty():
        raise OptionError(f"{chosen} is not text; write it to a file with -o FILE.{chosen}")
    return chosen


def delivered(content: Content, output: PathLike | None) -> Content:
    if output is not None:
        write_output(output, content)
    return content


def choose_trees(model: Model, tree: int | None) -> Sequence[int]:
    """The index of the tree that is numbered `tree` from 1, or else of all."""
    expect_models(model)
    count = len(model.trees)
    if tree is not None and not 1 <= tree <= count:
        has = "is a single tree" if count == 1 else f"has trees 1 to {count}"
        raise OptionError(f"there is no tree {tree}: {model.name!r} {has}")
    return range(count) if tree is None else [tree - 1]


def choose_outcome(model: Model, wanted: object) -> Label | None:
    """A class or a number, as itself or as text. `None` and `nothing` stand for no answer."""
    if model.ensemble and not gives_classes(model):
        raise OptionError(f"the rules of {model.name!r} add to a score, so none has an outcome of its own")
    labels = {format_value(label): label for label in model.classes}
    text = format_value(wanted)
    if text in labels:
        return labels[text]
    if wanted is None or text == "nothing":
        return None
    if not model.classes or not isinstance(model.classes[0], str):
        number = Feature("outcome", "boolean" if "true" in labels or "false" in labels else "number").read(wanted)
        if number is not None and (not model.classes or number in model.classes):
            return number
    raise OptionError(
        f"{model.name!r} never gives {text!r}"
        + (did_you_mean(text, labels) or f"; it gives {phrase_set(model.classes)}")
    )


class GivenRow(dict[str, Value]):
    """A row that need only hold the inputs on its own path."""

    def __missing__(self, name: str) -> Value:
        raise DataError(f"the row's path tests {name!r}, which is not given; give it, empty if it is missing")


def choose_row(model: Model, values: Mapping[str, object]) -> Row:
    """Like a table's row, it may hold other columns too."""
    given = [(each, values[each.name]) for each in model.inputs if each.name in values]
    # A row of a pandas table holds numpy's own scalars.
    return GivenRow({each.name: each.read(raw.item() if hasattr(raw, "item") else raw) for each, raw in given})
