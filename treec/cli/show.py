from typing import Any

import click

from treec.cli.common import model_argument, output_option
from treec.cli.data_options import split_lists
from treec.cli.view_options import counting_options, depth_option, tree_option
from treec.files import write_output
from treec.ir import Model, OptionError, did_you_mean
from treec.loading import is_problem, load
from treec.view.api import PLOTS, TREE_FORMATS, show
from treec.view.choices import choose_format


@click.command("show", short_help="Show a tree as text or as a picture, or plot it.")
@model_argument
@click.option("--merge", is_flag=True, help="Show each answer and each repeated subtree once.")
@depth_option
@click.option("--row", metavar="NAME=VALUE,...", multiple=True, help="Highlight this row's path, or row N of --data.")
@tree_option
@click.option("--plot", type=click.Choice(PLOTS), help="Plot this instead. The confusion matrix needs --data.")
@click.option("--format", metavar=f"[{'|'.join(TREE_FORMATS)}]", help="By default, as -o's ending says, or text.")
@output_option
@counting_options
def command(model_path: str, output: str | None, format: str | None, row: tuple[str, ...], **options: Any) -> None:
    """Show MODEL, which may be a decision problem. SVG and PNG need the `pictures` extra."""
    output = output or "-"
    if is_problem(model_path):
        from treec.view.problem import show_problem

        for name, value in {"row": row or None, **options}.items():
            if value is not None and value is not False:
                raise OptionError(f"--{name} does not apply to a decision problem")
        write_output(output, show_problem(model_path, choose_format(format, output, TREE_FORMATS)))
        return
    model = load(model_path)
    show(model, output, format=format, row=_read_row(model, split_lists(row)) if row else None, **options)


def _read_row(model: Model, items: tuple[str, ...]) -> dict[str, str] | int:
    if len(items) == 1 and items[0].isdecimal():
        return int(items[0])
    names = [feature.name for feature in model.features]
    row = {}
    for item in items:
        if "=" not in item:
            raise OptionError(f"--row takes NAME=VALUE, not {item!r}; put double quotes around one that holds a comma")
        # A name may itself hold an equals sign.
        fitting = [name for name in names if item.startswith(f"{name}=")]
        name = max(fitting, key=len, default=item.partition("=")[0].strip())
        if name not in names:
            raise OptionError(f"--row: the model has no input {name!r}{did_you_mean(name, names)}")
        row[name] = item.removeprefix(name).partition("=")[2].strip()
    return row
