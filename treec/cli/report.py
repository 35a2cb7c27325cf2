from typing import Any

import click

from treec.cli.common import model_argument, output_option
from treec.cli.view_options import counting_options, depth_option, tree_option
from treec.loading import load
from treec.view.api import report


@click.command("report", short_help="Write one HTML page with the picture, rules, scores and checks.")
@model_argument
@depth_option
@tree_option
@click.option("--verify/--no-verify", default=True, help="Whether to run the emitted code; it is run by default.")
@output_option
@counting_options
def command(model_path: str, output: str | None, **options: Any) -> None:
    """Write a report on MODEL that works offline. With --data, it scores the model too."""
    report(load(model_path), output or "-", **options)
