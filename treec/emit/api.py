"""The compiler's driver."""

from dataclasses import replace
from inspect import signature
from typing import Any

from treec.emit.program import Program
from treec.emit.targets import find_target
from treec.ir import Model, OptionError, did_you_mean
from treec.ir.validate import expect_models


def compile(
    model: Model,
    to: str = "python",
    *,
    style: str | None = None,
    merge: bool = False,
    proba: bool = False,
    raw: bool = False,
    explain: bool = False,
    **options: Any,
) -> str:
    """The source code that gives the model's answers in a target language.

    `style` is `"nested"` (if/else) or `"rules"` (a flat list of AND chains); by default a target nests single trees
    and picks its fastest shape for ensembles. `merge` joins paths with one outcome by `or`. `proba` adds each class's
    probability, `explain` the rule's number and reason, and `raw` gives an ensemble's scores before the link.
    The other `options`, such as `dialect`, belong to the target.
    """
    expect_models(model)
    render = find_target(to).render
    options = {name: value for name, value in options.items() if value is not None}
    accepted = list(signature(render).parameters)[1:]
    for name in options:
        if name not in accepted:
            raise OptionError(f"the option {name!r} does not apply to {to}{did_you_mean(name, accepted)}")
    program = Program(model, to, style or ("nested" if merge else None), False, proba, raw, explain)
    source: str = render(program, **options)
    if merge:
        # The pass counts tests and leaves, not letters, so only the text can show that merging paid.
        return min(render(replace(program, merge=True), **options), source, key=len)
    return source
