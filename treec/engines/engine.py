"""What `verify` needs from a program that runs emitted code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from treec.ir import Feature, Row

Cells = Mapping[str, object]
"""One row's output by column name, as text or as the engine's own values. `None` and empty text are no answer."""


class CodeError(Exception):
    """The engine would not run the code. For `verify` that is a finding, not bad input."""


@dataclass
class Engine:
    name: str
    target: str
    options: dict[str, object] = field(default_factory=dict)
    """The target's options for the code that `run` is given."""

    def why_absent(self) -> str | None:
        """What is not installed, if anything."""
        return None

    def holds(self, row: Row) -> bool:
        """Whether the row can be given to the engine at all: some databases have no infinity, say."""
        return True

    def nearest(self, row: Row) -> list[Row]:
        """The rows closest to this one that the engine's column types can store."""
        return [row]

    def run(self, source: str, features: Sequence[Feature], rows: Sequence[Row]) -> list[Sequence[Cells]]:
        """The code's output for the rows, in order: one table for each way of calling it or of storing the rows."""
        raise NotImplementedError
