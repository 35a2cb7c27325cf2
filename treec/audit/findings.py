"""What `check` reports, and the example rows that it and `diff` give."""

from collections.abc import Collection, Iterable, Mapping
from math import isinf
from typing import Literal

from msgspec import Struct

from treec.ir import Feature, Guard, Value, format_value
from treec.ir.boxes import Box
from treec.ir.features import EXACT_WHOLE
from treec.ir.phrases import phrase, phrase_name, phrase_value
from treec.ir.samples import sample

Kind = Literal["gap", "unreachable", "violation", "always_true", "no_effect", "missing_passes", "unused_input"]
FAULTS: tuple[Kind, ...] = ("gap", "unreachable", "violation")
"""These fail a check. The other kinds are notes."""

BUDGET_SECONDS = 20.0
"""How long `check` and `diff` may work before they say "undecided"."""
MAX_QUOTE = 200

Example = dict[str, Value]


class Finding(Struct, frozen=True, omit_defaults=True):
    kind: Kind
    line: int | None
    example: Example | None
    message: str
    other: Example | None = None
    """Where monotonicity fails, the example again with a higher value of the input."""

    @property
    def is_fault(self) -> bool:
        return self.kind in FAULTS


def quote(guard: Guard) -> str:
    """A test as a message names it, cut short if it is very long."""
    text = phrase(guard)
    return f"'{text if len(text) <= MAX_QUOTE else text[:MAX_QUOTE] + ' ...'}'"


def sample_row(features: Iterable[Feature], box: Box) -> dict[str, Value]:
    return {feature.name: sample(feature, box.get(feature.name) or feature.all_values) for feature in features}


def as_example(row: Mapping[str, Value]) -> Example:
    """The row as JSON can hold it: whole numbers without a point, and infinities as text, which treec reads."""
    return {name: _plain_number(value) if isinstance(value, float) else value for name, value in row.items()}


def _plain_number(number: float) -> Value:
    if isinf(number):
        return format_value(number)
    return int(number) if number.is_integer() and abs(number) < EXACT_WHOLE else number


def phrase_example(example: Example, names: Collection[str]) -> str:
    parts = [
        f"{phrase_name(name)} {'is missing' if value is None else f'= {phrase_value(value)}'}"
        for name, value in example.items()
        if name in names
    ]
    return ", ".join(parts) or "any row"
