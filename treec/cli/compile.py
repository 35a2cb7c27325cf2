from pathlib import Path
from typing import Any

import click

from treec.cli.common import model_argument, output_option, shape_options
from treec.cli.sql_options import sql_options
from treec.emit.api import compile
from treec.emit.targets import NAMES, target_for_file
from treec.files import write_output
from treec.loading import load
from treec.notices import progress


@click.command("compile", short_help="Compile a model to Python, SQL, Bash, awk or the tree language.")
@model_argument
@click.option(
    "--to", type=click.Choice(NAMES, case_sensitive=False), help="The target; by default, as -o's ending says."
)
@shape_options
@click.option("--proba", is_flag=True, help="Give each class's probability too.")
@click.option("--raw", is_flag=True, help="Give an ensemble's raw scores instead.")
@click.option("--explain", is_flag=True, help="Give the rule's number and the reason too (single trees).")
@sql_options
@output_option
def command(model_path: str, to: str | None, output: str | None, **options: Any) -> None:
    """Write standalone code that gives MODEL's answer on every row."""
    to = to or target_for_file(Path(output or ""))
    if to is None:
        raise click.UsageError(f"say which target to compile to: --to {'|'.join(NAMES)}")
    with progress("Compiling"):
        source = compile(load(model_path), to, **options)
    write_output(output, source)
