"""`treec evaluate`"""

from typing import Literal

import click

from treec.cli.common import json_option, model_argument, output_option, write_json
from treec.cli.data_options import data_options, load_arrow_alone, unseen_option
from treec.files import write_output
from treec.tables.options import ReadOptions


@click.command("evaluate")
@model_argument
@click.argument("data")
@click.option("--target", metavar="COL", help="The column of true answers. By default, the model's own target.")
@json_option
@output_option
@unseen_option
@data_options
def command(
    model_path: str,
    data: str,
    target: str | None,
    as_json: bool,
    output: str | None,
    unseen: Literal["stop", "allow"],
    read_options: ReadOptions,
) -> None:
    """Score a model on data whose answers are known.

    For classes: the confusion matrix, accuracy, precision, recall and AUC. For numbers: RMSE, MAE and R².
    """
    from treec.loading import load
    from treec.scoring.metrics import evaluate_table

    load_arrow_alone()
    evaluation = evaluate_table(load(model_path), data, target, read_options, unseen)
    if as_json:
        write_json(output, evaluation)
    else:
        write_output(output, f"{evaluation}\n")
