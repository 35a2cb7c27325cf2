"""The words at the top of every emitted file, and reading them back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from treec.ir import Feature, Model, count_paths
from treec.ir.features import EXPECTED
from treec.ir.phrases import phrase_name, phrase_value, printable
from treec.modelfile.fingerprint import fingerprint

MAX_LISTED = 12
RAW_ANSWER = "the raw score: the sum of the trees, before the link"


class Stamp(NamedTuple):
    target: str
    fingerprint: str
    raw: bool
    """Whether the code gives raw scores."""


def describe(model: Model, target: str, columns: Sequence[str], raw: bool) -> list[str]:
    """The first line holds none of the user's text, as Python and editors take directives from the top of a file."""
    leaves = sum(count_paths(tree.root) for tree in model.trees)
    what = f"an ensemble of {len(model.trees):,} trees" if model.ensemble else "a decision tree"
    names = [phrase_name(feature.name) for feature in model.inputs]
    width = min(max(map(len, names), default=0), 30)
    return [
        f"Compiled by treec to {target} from the model with hash {fingerprint(model)}.",
        "",
        f"Model {phrase_name(model.name)}: {what} with {leaves:,} {'leaf' if leaves == 1 else 'leaves'}.",
        *(f"  | {printable(line)}" for line in model.description.splitlines()),
        "",
        "In:" if names else "In: nothing; the answer is the same for every row.",
        *(f"  - {name:{width}}  {_describe_input(feature)}" for name, feature in zip(names, model.inputs, strict=True)),
        f"Out: {', '.join(map(phrase_name, columns))}",
        f"  - {RAW_ANSWER if raw else _describe_answer(model)}",
        *(
            ["  - no answer, where it would depend on a required input that is missing, or on an unlisted value"]
            if _can_refuse(model)
            else []
        ),
    ]


def read_stamp(source: str) -> Stamp | None:
    found = re.search(r"Compiled by treec to (\w+) from the model with hash (\w+)\.", source)
    return Stamp(found[1], found[2], f"  - {RAW_ANSWER}" in source) if found else None


def _describe_input(feature: Feature) -> str:
    kind = f"one of {_some(feature.levels)}" if feature.closed else EXPECTED[feature.kind]
    if feature.levels and not feature.closed:
        kind += f", such as {_some(feature.levels, 4)}"
    return kind if feature.required else f"{kind}; may be missing"


def _describe_answer(model: Model) -> str:
    answer = f"one of {_some(model.classes)}" if model.classes else "a number"
    return f"{phrase_name(model.target)}: {answer}" if model.target else answer


def _can_refuse(model: Model) -> bool:
    return any(feature.required or feature.closed for feature in model.inputs)


def _some(values: Sequence[object], most: int = MAX_LISTED) -> str:
    shown = ", ".join(map(phrase_value, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
