from dataclasses import asdict
from typing import Any

import click

from treec.cli.check import budget_option
from treec.cli.common import FINDING, UNDECIDED, json_option, output_option, write_json
from treec.cli.data_options import data_options, unseen_option
from treec.files import write_output
from treec.loading import load


@click.command("diff", short_help="Prove two models equal, or list where they differ.")
@click.argument("old")
@click.argument("new")
@click.option("--data", metavar="DATA", help="Count the rows of this table whose answer changes.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="List N regions at most; by default up to 1,000.")
@budget_option
@data_options
@unseen_option
@json_option
@output_option
def command(old: str, new: str, as_json: bool, output: str | None, **options: Any) -> None:
    """Compare the predictions of the models OLD and NEW on every possible row.

    Exits 0 if they are proved equal, 1 if they differ, and 3 if that is undecided.
    """
    from treec.audit.diff import diff

    result = diff(load(old), load(new), **asdict(options.pop("read_options")), **options)
    if as_json:
        write_json(output, result.as_json())
    else:
        write_output(output, f"{result}\n")
    raise SystemExit({True: 0, False: FINDING, None: UNDECIDED}[result.equal])
