import click

from treec.audit.findings import BUDGET_SECONDS
from treec.cli.common import FINDING, UNDECIDED, json_option, model_argument, output_option, write_json
from treec.files import write_output
from treec.loading import load

budget_option = click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    default=BUDGET_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="How long to try before ending as undecided.",
)


@click.command("check", short_help="Find gaps and dead branches, and prove properties.")
@model_argument
@click.option(
    "--require", metavar="'TEST => ANSWER'", multiple=True, help="Prove this, as in 'age < 18 => \"decline\"'."
)
@click.option("--monotone", metavar="INPUT:up|down", multiple=True, help="Prove that the answer only rises, or falls.")
@budget_option
@json_option
@output_option
def command(
    model_path: str,
    require: tuple[str, ...],
    monotone: tuple[str, ...],
    budget: float,
    as_json: bool,
    output: str | None,
) -> None:
    """Find the rows that no branch of MODEL takes, the branches that no row takes, and tests that do nothing.

    Exits 1 on a gap, an unreachable branch or a broken property, and 3 if something is left undecided.
    """
    from treec.audit.check import check

    result = check(load(model_path), require, monotone, budget=budget)
    if as_json:
        write_json(output, result.as_json())
    else:
        write_output(output, f"{result}\n")
    raise SystemExit({"passed": 0, "failed": FINDING, "undecided": UNDECIDED}[result.status])
