"""`treec prune`."""

import click

from treec.cli.common import json_option, model_argument, output_option, write_json
from treec.files import write_output
from treec.learners.options import SPECS
from treec.notices import notice


@click.command("prune")
@model_argument
@click.option("--cp", type=float, metavar="X", help=SPECS["cp"].help)
@click.option("--ccp-alpha", type=float, metavar="X", help=SPECS["ccp_alpha"].help)
@click.option("--leaves", type=int, metavar="N", help="Keep at most N leaves.")
@json_option
@output_option
def command(
    model_path: str, cp: float | None, ccp_alpha: float | None, leaves: int | None, as_json: bool, output: str | None
) -> None:
    """Prune a learned tree without its data or, with no size given, print its CP table."""
    from treec.learners.pruning.stored import cp_table_of, prune_model
    from treec.learners.results.text import describe_size, format_cp_table
    from treec.loading import load
    from treec.modelfile import encode_model

    model = load(model_path)
    if (cp, ccp_alpha, leaves) != (None, None, None):
        pruned = prune_model(model, cp, ccp_alpha, leaves)
        write_output(output, encode_model(pruned))
        notice(f"pruned {describe_size(model)} to {describe_size(pruned)}")
    elif as_json:
        write_json(output, cp_table_of(model))
    else:
        write_output(output, format_cp_table(cp_table_of(model)) + "\n")
