"""`solve`, and the front end that makes a model of a problem file."""

from collections.abc import Mapping
from contextlib import nullcontext

from treec import ir
from treec.analysis.reader import read_problem
from treec.analysis.solution import Solution, read_number, require_parameter
from treec.files import PathLike, errors_in, read_text


def solve(
    problem: PathLike,
    /,
    set: Mapping[str, object] | None = None,
    *,
    risk_neutral: bool = False,
    **parameters: object,
) -> Solution:
    """Solve a decision problem, given its file's path or its text.

    `set` and further keywords override `let` parameters. `risk_neutral` ignores the risk tolerance.
    """
    is_text = isinstance(problem, str) and "\n" in problem
    text = str(problem) if is_text else read_text(problem)
    with nullcontext() if is_text else errors_in(problem):
        written = read_problem(text)
        if risk_neutral:
            written.tolerance = None
        overrides = {**(set or {}), **parameters}
        for name in overrides:
            require_parameter(written, name)
        return Solution(written, {name: read_number(name, value) for name, value in overrides.items()})


def read_policy(text: str) -> ir.Model:
    return Solution(read_problem(text), {}).policy
