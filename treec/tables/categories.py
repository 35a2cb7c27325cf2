"""Comparing a table's categories with those that a model knows."""

from collections.abc import Set
from functools import cached_property

import numpy as np

from treec.ir import DataError, Feature, Value
from treec.ir.phrases import counted
from treec.notices import notice
from treec.tables.columns import Coded, Column
from treec.tables.options import Unseen
from treec.tables.source import Chunk, Source, fold, listing, quoted

EXAMPLES = 3


class Watch:
    """Catches one feature's near-twins, and counts a file's unseen categories in constant memory.

    A table in memory must get the answers that emitted code would give it, so there a near-twin is only a notice.
    """

    def __init__(self, feature: Feature, known: Set[Value], source: Source, unseen: Unseen) -> None:
        self.feature, self.known, self.source, self.unseen = feature, known, source, unseen
        self.rows = 0
        self.examples: list[Value] = []

    @cached_property
    def twins(self) -> dict[str, str]:
        return {fold(text): text for text in sorted(value for value in self.known if isinstance(value, str))}

    def see(self, column: Column, chunk: Chunk) -> None:
        assert isinstance(column, Coded)
        strangers = [code for code, value in enumerate(column.values) if value is not None and value not in self.known]
        counts = np.bincount(column.codes, minlength=len(column.values)).tolist() if strangers else []
        for code in (code for code in strangers if counts[code]):
            value = column.values[code]
            if self.unseen == "stop" and self.twins and (twin := self.twins.get(fold(value))):
                self._object(self.source.place(chunk.lines[column.first_row(code) or 0]), value, twin)
            self.rows += counts[code]
            if len(self.examples) <= EXAMPLES and value not in self.examples:
                self.examples.append(value)

    def _object(self, place: str, text: str, twin: str) -> None:
        cause = (
            f"{place}: {self.feature.name!r} is {quoted(text)}, which differs from the known {quoted(twin)} "
            f"only by {difference(text, twin)}"
        )
        if not self.source.in_memory:
            raise DataError(f"{cause}; correct it, or use --unseen allow to take it as another category")
        notice(f'{cause}, and counts as another category; unseen="allow" hides this notice')
        self.unseen = "allow"

    def report(self) -> None:
        """A hand-written `text` has no levels, so nothing is unseen in it."""
        if self.rows and self.feature.levels and not self.source.in_memory:
            examples = listing(self.examples[:EXAMPLES]) + ", ..." * (len(self.examples) > EXAMPLES)
            found = f"{counted(self.rows, 'row')} with an unseen category in {self.feature.name!r}"
            notice(f"{self.source.name}: {found}: {examples}")


def difference(text: str, twin: str) -> str:
    if text.strip() == twin.strip():
        return "the spaces around it"
    return "letter case" if text.casefold() == twin.casefold() else f"Unicode form ({text[:60]!a} and {twin[:60]!a})"
