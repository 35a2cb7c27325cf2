"""Options and exit statuses that several subcommands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click
import msgspec

from treec.files import write_output
from treec.ir import OptionError

Command = TypeVar("Command", bound=Callable[..., None])

FINDING = 1
BAD_INPUT = 2
UNDECIDED = 3
INPUT_FILES = ("model_path", "old", "new", "problem", "data", "validation", "code")
OUTPUT_FILES = ("output", "plot", "tornado", "picture", "policy")

model_argument = click.argument("model_path", metavar="MODEL")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def output_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add `-o`, and refuse to write over one of the command's own inputs."""

    @click.option("-o", "--output", metavar="FILE", help="Write to FILE instead of standard output.")
    @wraps(command)
    def guarded(*positional: Any, **arguments: Any) -> None:
        for written in _existing_files(OUTPUT_FILES):
            if any(map(written.samefile, _existing_files(INPUT_FILES))):
                raise OptionError(f"{written}: this is an input too, and would be lost; write to another file")
        command(*positional, **arguments)

    return guarded


def _existing_files(parameters: tuple[str, ...]) -> list[Path]:
    given = map(click.get_current_context().params.get, parameters)
    return [Path(name) for name in given if isinstance(name, str) and name != "-" and Path(name).is_file()]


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
