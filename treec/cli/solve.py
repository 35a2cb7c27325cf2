import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from treec.cli.common import json_option, output_option, write_json
from treec.files import write_output
from treec.ir import OptionError

if TYPE_CHECKING:
    from treec.analysis.sensitivity import Sensitivity
    from treec.analysis.solution import Solution


@click.command("solve", short_help="Find the best policy of a decision problem.")
@click.argument("problem")
@click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, help="Override a parameter.")
@click.option("--risk", is_flag=True, help="List the payoffs that the policy can end in, with their probabilities.")
@click.option("--risk-neutral", is_flag=True, help="Ignore the risk tolerance.")
@click.option("--vary", metavar="NAME[=LOW:HIGH]", multiple=True, help="Find where the best policy changes.")
@click.option("--sensitivity", is_flag=True, help="Vary every parameter that does not depend on another.")
@click.option("--plot", metavar="FILE", help="Plot the value against the one varied parameter, as SVG or PNG.")
@click.option("--tornado", metavar="FILE", help="Plot each varied parameter's swing, as SVG or PNG.")
@click.option("--picture", metavar="FILE", help="Draw the solved tree, as 'treec show' does.")
@click.option("--policy", metavar="FILE", help="Save the best policy as a model: JSON, or a .tree file.")
@json_option
@output_option
def command(
    problem: str,
    settings: tuple[str, ...],
    risk: bool,
    risk_neutral: bool,
    vary: tuple[str, ...],
    sensitivity: bool,
    as_json: bool,
    output: str | None,
    **files: str | None,
) -> None:
    """Solve PROBLEM: the best policy, its value, each option's value and the value of information."""
    from treec.analysis import wording
    from treec.analysis.api import solve

    solution = solve(problem, dict(map(_setting, settings)), risk_neutral=risk_neutral)
    ranges = dict(map(_range, vary))
    if sensitivity or (not vary and (files["tornado"] or files["plot"])):
        ranges = {name: (None, None) for name, let in solution.problem.parameters.items() if not let.names} | ranges
        if not ranges:
            raise OptionError(f"{problem}: there is nothing to vary; name a number with 'let'")
    if files["plot"] and len(ranges) > 1:
        raise OptionError("--plot shows one parameter: name it with --vary NAME, or use --tornado")
    sweeps = [solution.sensitivity(name, *ends) for name, ends in ranges.items()]
    profile = solution.risk_profile() if risk else None
    for path, content in [(path, _content(kind, path, solution, sweeps)) for kind, path in files.items() if path]:
        write_output(path, content)
    if as_json:
        write_json(output, wording.as_json(solution, profile, sweeps))
    else:
        write_output(output, wording.describe(solution, profile, sweeps) + "\n")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise OptionError(f"--set takes NAME=VALUE, not {text!r}")
    return name.strip(), value


def _range(text: str) -> tuple[str, tuple[str | None, str | None]]:
    found = re.fullmatch(r"([^=]+)(?:=(.+?)(?::|\.\.)([^:]+))?", text)
    if not found:
        raise OptionError(f"--vary takes NAME or NAME=LOW:HIGH, not {text!r}")
    return found[1].strip(), (found[2], found[3])


def _content(kind: str, path: str, solution: "Solution", sweeps: "list[Sensitivity]") -> str | bytes:
    from treec.emit.api import compile
    from treec.modelfile import encode_model
    from treec.view.api import TREE_FORMATS
    from treec.view.choices import choose_format
    from treec.view.problem import draw_solution
    from treec.view.problem_plots import one_way_plot, tornado_plot

    if kind == "policy":
        is_tree = Path(path).suffix.lower() == ".tree"
        return compile(solution.policy, "tree") if is_tree else encode_model(solution.policy)
    format = choose_format(None, path, TREE_FORMATS)
    if kind == "picture":
        return draw_solution(solution, format)
    return one_way_plot(solution, sweeps[0], format) if kind == "plot" else tornado_plot(solution, sweeps, format)
