"""`treec splits`."""

from typing import Any

import click

from treec.cli.common import json_option, output_option, write_json
from treec.cli.data_options import data_options
from treec.cli.learn import learning_options, parse_options, target_option
from treec.files import write_output
from treec.learners.options import FOR_SPLITS
from treec.tables.options import ReadOptions


@click.command("splits")
@click.argument("data")
@target_option
@click.option("--where", metavar="TEST", multiple=True, help="Go down to a node, such as outlook=sunny or 'age<=30'.")
@learning_options(FOR_SPLITS)
@data_options
@json_option
@output_option
def command(
    data: str,
    target: str,
    where: tuple[str, ...],
    as_json: bool,
    output: str | None,
    read_options: ReadOptions,
    **texts: Any,
) -> None:
    """Show how well each feature splits a node: entropy, gain, gain ratio and Gini, or squared error."""
    options = parse_options(texts)

    from treec.learners.api import splits_of

    working = splits_of(data, target, where, options, read_options)
    if as_json:
        write_json(output, working)
    else:
        write_output(output, f"{working}\n")
