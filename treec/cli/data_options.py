"""The options of every subcommand that reads a table."""

import csv
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from treec.tables.options import ReadOptions

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}

OPTIONS = (
    click.option("--encoding", metavar="NAME", help="The data's encoding, such as cp1252. Detected by default."),
    click.option("--delimiter", metavar="CHAR", help="What separates cells, such as ';' or tab. Detected by default."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The data's decimal mark. Detected by default."),
    click.option(
        "--columns", "header", metavar="A,B,...", multiple=True, help="Name the columns of data with no header."
    ),
    click.option("--na", metavar="TEXT,...", multiple=True, help="More spellings of a missing value."),
    click.option("--sheet", metavar="NAME", help="The worksheet of an xlsx file, by name or number."),
)

unseen_option = click.option(
    "--unseen",
    type=click.Choice(["stop", "allow"]),
    default="stop",
    show_default=True,
    help="What to do with a category that differs from a known one only by letter case or Unicode form.",
)


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass them to the command as one `read_options`."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        delimiter = arguments.pop("delimiter")
        read_options = ReadOptions(
            encoding=arguments.pop("encoding"),
            columns=split_lists(arguments.pop("header")),
            na=split_lists(arguments.pop("na")),
            sheet=arguments.pop("sheet"),
            delimiter=DELIMITER_NAMES.get(delimiter, delimiter),
            decimal=arguments.pop("decimal"),
        )
        command(read_options=read_options, **arguments)

    for option in reversed(OPTIONS):
        option(gathered)
    return gathered


class _WithoutPandas:
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def load_arrow_alone() -> None:
    """For a command that needs no pandas. Arrow would import it with its first array, which doubles the start-up."""
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _WithoutPandas())
    try:
        pa.array([])  # Arrow looks for pandas here, and not again unless it is asked for a frame.
    finally:
        sys.meta_path.remove(finder)


def split_lists(lists: tuple[str, ...]) -> tuple[str, ...]:
    """The items of a repeatable option whose values are lists, quoted as in CSV."""
    lines = [line for text in lists for line in text.splitlines()]
    return tuple(item.strip() for items in csv.reader(lines, skipinitialspace=True) for item in items)
