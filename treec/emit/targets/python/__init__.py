"""Standalone Python: one module on the standard library alone, for Python 3.8 and later."""

import sys
from dataclasses import replace
from functools import partial

from treec.emit import filters
from treec.emit.program import Program
from treec.emit.targets.python.bitmask import plan_bitmask
from treec.emit.targets.python.branches import Writer
from treec.emit.targets.python.spelling import PythonSpeller, literal
from treec.emit.templates import fill
from treec.ir import Leaf, bottom_up, features
from treec.ir.meaning import LARGEST_EXPONENT

SUFFIX = ".py"
COMMAND = (sys.executable, "-I")


def render(program: Program) -> str:
    model = program.model
    speller = PythonSpeller(model.features)
    writer = Writer(model, speller)
    code = _ensemble(program, writer) if model.ensemble else _single_tree(program, writer)
    return fill(
        "python.jinja",
        program=program,
        model=model,
        names=speller.names,
        parameters=", ".join(speller.names.values()),
        kinds={feature.kind for feature in model.inputs},
        helpers=writer.helpers,
        column_names=tuple(column.name for column in program.columns),
        filters=filters,
        literal=literal,
        literals=partial(map, literal),
        reading=features,
        **code,
    )


def _single_tree(program: Program, writer: Writer) -> dict[str, object]:
    """A tree for each function, simplified for what that function gives."""

    def body(function: str, *, proba: bool = False, explain: bool = False) -> list[str]:
        part = replace(program, proba=proba, explain=explain)

        def result(leaf: Leaf) -> object:
            return leaf.scores if proba else part.cells(leaf)[1:] if explain else leaf.value

        return writer.function_body(function, part.trees()[0].root, result)

    has_scores = any(isinstance(leaf, Leaf) and leaf.scores for leaf in bottom_up(program.model.root))
    return {
        "bitmask": None,
        "predict": body("predict"),
        "predict_proba": body("predict_proba", proba=True) if has_scores else None,
        "explain": body("explain", explain=True) if program.explain else None,
    }


def _ensemble(program: Program, writer: Writer) -> dict[str, object]:
    assert program.model.ensemble is not None
    outputs = len(program.model.ensemble.base)
    totals = ["_total"] if outputs == 1 else [f"_total{output}" for output in range(outputs)]
    trees = [program.simplified(tree) for tree in program.model.trees]
    bitmask = plan_bitmask(trees) if program.style is None else None
    branching = trees[: len(trees) - len(bitmask.trees)] if bitmask else trees
    return {
        "totals": totals,
        "conversions": writer.conversions(program.model.inputs),
        "bitmask": bitmask,
        "additions": writer.additions([program.shaped(tree) for tree in branching], totals),
        "largest_exponent": LARGEST_EXPONENT,
    }
