"""`treec predict`"""

from contextlib import closing
from typing import Literal

import click

from treec.cli.common import model_argument, output_option
from treec.cli.data_options import data_options, load_arrow_alone, unseen_option
from treec.ir import OptionError
from treec.tables.options import ReadOptions


@click.command("predict")
@model_argument
@click.argument("data")
@click.option("--proba", is_flag=True, help="Add a column p_CLASS with each class's probability.")
@click.option("--raw", is_flag=True, help="Give an ensemble's raw scores instead of its prediction.")
@click.option("--explain", is_flag=True, help="Add the number of each row's rule, and the reason in words.")
@click.option("--keep", metavar="COL", multiple=True, help="Copy a column of the data to the result. Repeatable.")
@output_option
@unseen_option
@data_options
def command(
    model_path: str,
    data: str,
    proba: bool,
    raw: bool,
    explain: bool,
    keep: tuple[str, ...],
    output: str | None,
    unseen: Literal["stop", "allow"],
    read_options: ReadOptions,
) -> None:
    """Predict each row of DATA, and write the answers as CSV.

    DATA is CSV, TSV, Parquet or xlsx, or - for standard input. An empty cell in the result means no answer.
    An output file that ends in .tsv or .parquet is written in that format.
    """
    from treec.loading import load
    from treec.scoring.api import require_classes, require_ensemble
    from treec.scoring.results import result_columns
    from treec.scoring.scorer import read_inputs
    from treec.tables.writing import write_table

    if raw and proba:
        raise OptionError("choose one of --raw and --proba")
    load_arrow_alone()
    model = load(model_path)
    if proba:
        require_classes(model)
    if raw:
        require_ensemble(model)
    with closing(read_inputs(model, data, read_options, unseen, keep=keep)) as batches:
        write_table(output, result_columns(model, batches, proba=proba, raw=raw, explain=explain))
