"""`treec learn`, and the learning options as the command line spells them."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import click

from treec.cli.common import output_option
from treec.cli.data_options import data_options, split_lists
from treec.files import write_output
from treec.ir import OptionError
from treec.learners.options import SEARCHABLE, SPECS, Options, check_options
from treec.notices import notice
from treec.tables.options import ReadOptions

METAVARS = {
    **dict.fromkeys(("features", "ignore", "categorical"), "COL,..."),
    **dict.fromkeys(SEARCHABLE, "N[,N...]"),
    "ordered": "COL=LOW,...,HIGH",
    "class_weight": "balanced|CLASS=W,...",
    "weights": "COL",
    "folds": "K|COL",
    "validation": "DATA|SHARE",
    "max_features": "N|SHARE|sqrt|log2",
}
REPEATABLE = ("features", "ignore", "categorical", "ordered", "class_weight")

target_option = click.option("--target", required=True, metavar="COL", help="The column to predict.")


def learning_options(names: Iterable[str]) -> Callable[[Any], Any]:
    def add(command: Any) -> Any:
        for name in reversed(list(names)):
            spec, flag = SPECS[name], "--" + name.replace("_", "-")
            if spec.kind is bool:
                option = click.option(f"{flag}/--no-{flag[2:]}", default=None, help=spec.help)
            else:
                usual = "|".join(spec.kind) if isinstance(spec.kind, tuple) else "N" if spec.kind is int else "X"
                option = click.option(
                    flag, metavar=METAVARS.get(name, usual), multiple=name in REPEATABLE, help=spec.help
                )
            command = option(command)
        return command

    return add


def parse_options(texts: Mapping[str, Any]) -> Options:
    return check_options({name: _parse(name, text) for name, text in texts.items() if text not in (None, ())})


def _parse(name: str, text: Any) -> Any:
    if name == "ordered":
        return {
            column: split_lists((levels,)) for column, levels in (_pair(name, item, str.partition) for item in text)
        }
    if name == "class_weight":
        pairs = (_pair(name, item, str.rpartition) for item in split_lists(text))
        return "balanced" if text == ("balanced",) else {label: _number(weight) for label, weight in pairs}
    if name in REPEATABLE:
        return split_lists(text)
    if name in SEARCHABLE:
        return [None if item.lower() == "none" else _number(item) for item in split_lists((text,))]
    return text if name == "weights" or SPECS[name].kind not in (int, float, None) else _number(text)


def _pair(name: str, text: str, part: Callable[[str, str], tuple[str, str, str]]) -> tuple[str, str]:
    before, sign, after = part(text, "=")
    if not sign:
        raise OptionError(f"{name} is written {METAVARS[name]}, not {text!r}")
    return before.strip(), after


def _number(text: str) -> int | float | str:
    """Other text is passed on, to be taken for a name or refused with the option's range."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


@click.command("learn")
@click.argument("data")
@target_option
@learning_options(SPECS)
@click.option("--cp-table", is_flag=True, help="Also print the CP table.")
@click.option("--importance", is_flag=True, help="Also print each feature's importance.")
@data_options
@output_option
def command(
    data: str,
    target: str,
    cp_table: bool,
    importance: bool,
    output: str | None,
    read_options: ReadOptions,
    **texts: Any,
) -> None:
    """Learn a model from a table or a folder of Parquet files.

    With no options, a small CART tree that is pruned and scored by cross-validation. Given several depths or sizes,
    cross-validation chooses among them.
    """
    options = parse_options(texts)
    if cp_table and options.algorithm == "forest":
        raise OptionError("--cp-table does not apply to a forest")

    from treec.ir.phrases import counted
    from treec.learners.api import learn_from
    from treec.learners.pruning.stored import cp_table_of
    from treec.learners.results.text import describe_scores, describe_size, format_cp_table, format_importances
    from treec.modelfile import encode_model

    model = learn_from(data, target, replace(options, for_a_file=True), read_options)
    write_output(output, encode_model(model))
    assert model.training
    notice(f"learned {describe_size(model)} from {counted(model.training.rows, 'row')}")
    for line in describe_scores(model.training.scores):
        notice(line)
    model_on_stdout = output in (None, "-")
    if cp_table:
        click.echo(format_cp_table(cp_table_of(model)), err=model_on_stdout)
    if importance:
        click.echo(format_importances(model.importances), err=model_on_stdout)
