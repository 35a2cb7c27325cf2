"""The options that `rules`, `show` and `report` share."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any

import click

from treec.cli.data_options import data_options, unseen_option
from treec.tables.options import ReadOptions

tree_option = click.option("--tree", type=int, metavar="N", help="One tree of an ensemble, counted from 1.")
depth_option = click.option(
    "--depth", type=click.IntRange(0), metavar="N", help="How many levels to show. A picture fits its own by default."
)


def counting_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--data` and how to read it. The command gets those that were given, under the API's names."""

    @click.option("--data", metavar="DATA", help="Count this table's rows, in place of the training rows.")
    @click.option("--target", metavar="COL", help="The column of true answers; by default, the one learned from.")
    @unseen_option
    @data_options
    @wraps(command)
    def gathered(read_options: ReadOptions, unseen: str, **arguments: Any) -> None:
        reading = {name: value for name, value in asdict(read_options).items() if value}
        command(**arguments, **reading, **({} if unseen == "stop" else {"unseen": unseen}))

    return gathered
