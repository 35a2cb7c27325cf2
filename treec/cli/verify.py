from dataclasses import asdict
from typing import Any

import click

from treec.cli.common import FINDING, json_option, model_argument, output_option, shape_options, write_json
from treec.cli.data_options import data_options
from treec.cli.sql_options import column_options
from treec.files import write_output
from treec.loading import load


@click.command("verify", short_help="Run the emitted code for real and compare it with the model.")
@model_argument
@click.option("--data", metavar="DATA", help="Compare on these rows too.")
@click.option("--to", "targets", metavar="ENGINE", multiple=True, help="Run only this one, such as python or duckdb.")
@click.option("--code", metavar="FILE", help="Run this very file instead of freshly compiled code.")
@click.option("--database", metavar="URL", help="Run on your own server, given by a SQLAlchemy URL.")
@click.option("--table", metavar="NAME", help="Compare on this table of the database.")
@column_options
@shape_options
@click.option("--proba", is_flag=True, default=None, help="Run only the code with probabilities.")
@click.option("--raw", is_flag=True, help="Run the code for an ensemble's raw scores.")
@click.option("--explain", is_flag=True, help="Run the code with rule numbers and reasons.")
@data_options
@json_option
@output_option
@click.pass_context
def command(ctx: click.Context, /, model_path: str, as_json: bool, output: str | None, **options: Any) -> None:
    """Run MODEL's emitted code in real interpreters and databases, and compare every answer with the model's.

    The rows are made from the model: through every leaf, on and beside each threshold, with missing values and
    unseen categories. Exits 1 on a mismatch.
    """
    from treec.audit.verify import verify

    reading = {name: value for name, value in asdict(options.pop("read_options")).items() if value}
    found = verify(load(model_path), **options | reading)
    if as_json:
        write_json(
            output, {"ok": found.ok, "mismatches": found.mismatches, "stale": found.stale, "results": found.results}
        )
    else:
        write_output(output, f"{found}\n")
    ctx.exit(0 if found else FINDING)
