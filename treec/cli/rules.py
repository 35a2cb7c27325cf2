from typing import Any

import click

from treec.cli.common import json_option, model_argument, output_option
from treec.cli.view_options import counting_options, tree_option
from treec.loading import load
from treec.view.api import RULE_WRITERS, rules
from treec.view.rule_list import SORTS


@click.command("rules", short_help="List a model's rules, or write its decision table.")
@model_argument
@click.option("--merge", is_flag=True, help="Join the rules of one outcome by OR.")
@click.option("--sort", type=click.Choice(list(SORTS)), help="Support and confidence sort from the highest down.")
@click.option("--outcome", metavar="LABEL", multiple=True, help="Only the rules that give LABEL. Can be repeated.")
@tree_option
@click.option("--format", metavar=f"[{'|'.join(RULE_WRITERS)}]", help="By default, as -o's ending says, or text.")
@json_option
@output_option
@counting_options
def command(model_path: str, output: str | None, format: str | None, as_json: bool, **options: Any) -> None:
    """List MODEL's rules, with their support and confidence. Followed literally, they are the model."""
    if as_json and format not in (None, "json"):
        raise click.UsageError(f"choose one of --json and --format {format}")
    rules(load(model_path), output or "-", format="json" if as_json else format, **options)
