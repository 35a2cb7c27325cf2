"""The options of `treec compile` that only SQL takes. One that is not given is `None`."""

import click

from treec.cli.common import Command


def _pairs(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str] | None:
    pairs: dict[str, str] = {}
    for pair in given:
        name, equals, value = pair.rpartition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not {option.metavar}")
        if pairs.setdefault(name, value) != value:
            raise click.BadParameter(f"{name!r} is given as both {pairs[name]!r} and {value!r}")
    return pairs or None


def column_options(command: Command) -> Command:
    """What is known about the table's columns."""
    columns = click.option(
        "--column",
        "columns",
        metavar="FEATURE=COLUMN",
        multiple=True,
        callback=_pairs,
        help="SQL: read a feature from a column with another name.",
    )
    types = click.option(
        "--column-type",
        "column_types",
        metavar="COLUMN=TYPE",
        multiple=True,
        callback=_pairs,
        help="SQL: declare a column as double, float32, integer, decimal, boolean or text; * is every number.",
    )
    return columns(types(command))


def sql_options(command: Command) -> Command:
    options = [
        click.option(
            "--dialect",
            metavar="NAME",
            help="SQL: sqlite (the default), duckdb, postgres, mysql, spark, clickhouse, tsql, bigquery or snowflake.",
        ),
        click.option(
            "--as",
            "form",
            metavar="FORM",
            help="SQL: expression, select, view, function, column (a generated one) or dbt. "
            "By default select with --table, and otherwise expression.",
        ),
        click.option("--table", metavar="[SCHEMA.]NAME", help="SQL: the table to score."),
        click.option(
            "--keep",
            metavar="COLUMN",
            multiple=True,
            callback=lambda _, __, given: given or None,
            help="SQL: give only these of the table's columns.",
        ),
        click.option("--name", metavar="[SCHEMA.]NAME", help="SQL: the name of the view or function."),
        click.option("--output-name", metavar="NAME", help="SQL: the name of the prediction's column."),
    ]
    command = column_options(command)
    for option in reversed(options):
        command = option(command)
    return command
