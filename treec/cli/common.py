"""Options and exit statuses that several subcommands share."""

from collections.abc import Callable
from typing import TypeVar

import click
import msgspec

from treec.files import write_output

Command = TypeVar("Command", bound=Callable[..., None])

FINDING = 1
BAD_INPUT = 2
UNDECIDED = 3

model_argument = click.argument("model_path", metavar="MODEL")
output_option = click.option("-o", "--output", metavar="FILE", help="Write to FILE instead of standard output.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def shape_options(command: Command) -> Command:
    style = click.option(
        "--style", type=click.Choice(["nested", "rules"]), help="If/else, or a flat list of AND chains."
    )
    merge = click.option(
        "--merge", is_flag=True, help="Join paths with one outcome by OR, and write shared parts once."
    )
    return style(merge(command))


def write_json(output: str | None, result: object) -> None:
    write_output(output, msgspec.json.format(msgspec.json.encode(result)) + b"\n")
