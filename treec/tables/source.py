"""What every format is opened as: a header, and chunks of cells that have not been typed yet."""

import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from treec.files import no_such_file
from treec.ir import DataError, did_you_mean

Cells = Any
"""One column of a chunk: an Arrow array, a numpy array or a list."""

CHUNK_ROWS = 65_536
NAMES_LISTED = 12
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


class CellError(Exception):
    """A cell is unusable. Whoever knows the place of the row turns this into a `DataError`."""

    def __init__(self, row: int, cause: str) -> None:
        self.row, self.cause = row, cause


class Chunk(NamedTuple):
    column: Callable[[int], Cells]
    """The cells under a position of the header."""
    lines: Sequence[int]
    """Each row's line in the file, or its number from 1."""


@dataclass
class Source:
    name: str
    header: list[str]
    chunks: Iterator[Chunk]
    unit: str = "row"
    header_line: int | None = None
    is_text: bool = False
    """Whether every cell is text as someone typed it, with no type and perhaps with spaces around it."""
    decimal: str | None = None
    """The decimal mark, if it is certain."""
    likely_decimal: str | None = None
    in_memory: bool = False
    in_use: list[int] | None = None
    """If set before the first chunk, the only positions that will be asked for."""
    skips_blank_rows: bool = False
    """If set before the first chunk, a worksheet's blank rows are left out, and not given as rows of empty cells."""

    def place(self, line: int | None) -> str:
        return self.name if line is None else f"{self.name}, {self.unit} {line}"

    def find(self, names: Iterable[str], optional: Collection[str] = ()) -> dict[str, int]:
        """Each name's position in the header. An exact match wins; otherwise case and spaces around do not count."""
        exact = {name: at for at, name in enumerate(self.header)}
        loose: dict[str, list[int]] = {}
        wanted = dict.fromkeys(names)
        for at, name in enumerate(self.header):
            if name not in wanted:
                loose.setdefault(fold(name), []).append(at)
        positions = {}
        for name in wanted:
            # LightGBM records the column `my age` as `my_age`.
            matches = [exact[name]] if name in exact else loose.get(fold(name)) or _underscored(loose, fold(name))
            if len(matches) > 1:
                matches = [at for at in matches if self.header[at].strip() == name] or matches
            if len(matches) > 1:
                rivals = " and ".join(repr(self.header[at]) for at in matches)
                raise DataError(f"{self.place(self.header_line)}: both {rivals} could be the column {name!r}")
            if matches:
                positions[name] = matches[0]
        if lacking := [name for name in wanted if name not in positions and name not in optional]:
            raise self._lacking(lacking, set(positions.values()))
        return positions

    def _lacking(self, names: list[str], taken: set[int]) -> DataError:
        hint = did_you_mean(names[0], [name for at, name in enumerate(self.header) if at not in taken])
        if not hint and self.header:
            hint = f"; the columns are {listing(self.header)}"
            if self.header_line and not taken:
                hint += " (if the file has no header, name them with --columns)"
        lack = "there is no column" if len(names) == 1 else "there are no columns"
        return DataError(f"{self.name}: {lack} {listing(names)}{hint}")

    def refuse_repeated_names(self, ignore: Iterable[str] = ()) -> None:
        ignored = {"", *map(fold, ignore)}
        names = [name.strip() if self.is_text else name for name in self.header]
        for name, count in Counter(names).items():
            if count > 1 and fold(name) not in ignored:
                first = names.index(name)
                numbers = f"in columns {first + 1} and {names.index(name, first + 1) + 1}"
                raise DataError(f"{self.place(self.header_line)}: the column name {name!r} is repeated, {numbers}")


@contextmanager
def reading_file(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError(no_such_file(name)) from None
    except READ_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"the file is damaged or cut short ({error})"
        raise DataError(f"{name}: cannot read: {cause}") from None


def is_nameless(name: str) -> bool:
    """pandas stores an index with no name as a column, under a name of its own making."""
    return not fold(name) or bool(re.fullmatch("__index_level_[0-9]+__", name))


def _underscored(positions: dict[str, list[int]], name: str) -> list[int]:
    return [at for spaced, found in positions.items() if spaced.replace(" ", "_") == name for at in found]


def fold(text: str) -> str:
    """Equal for texts that differ only by letter case, Unicode form or the spaces around them."""
    return normalize("NFKC", text).casefold().strip()


def listing(items: Sequence[object], limit: int = NAMES_LISTED) -> str:
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(quoted, items[:limit])) + rest


def quoted(cell: object) -> str:
    """A cell as a message shows it."""
    return repr(cell[:60] + "..." if isinstance(cell, str) and len(cell) > 60 else cell)


def chunk_of_records(records: Sequence[Sequence[str]], lines: Sequence[int]) -> Chunk:
    """Rows of text as columns. A short row's last cells are empty."""
    return Chunk(lambda at: pa.array([row[at] if at < len(row) else "" for row in records], pa.string()), lines)


def dictionary_encoded(cells: Cells) -> Any:
    """An Arrow column as one array of indices into its values."""
    encoded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    if not isinstance(encoded, pa.ChunkedArray):
        return encoded
    if not any(chunk.dictionary.null_count for chunk in encoded.chunks):
        return encoded.combine_chunks()
    # Arrow cannot unify dictionaries that hold a null, so they are put end to end.
    starts = accumulate((len(chunk.dictionary) for chunk in encoded.chunks), initial=0)
    codes = [
        pc.add(chunk.indices.cast(pa.int64()), start) for chunk, start in zip(encoded.chunks, starts, strict=False)
    ]
    values = pa.concat_arrays([chunk.dictionary for chunk in encoded.chunks])
    return pa.DictionaryArray.from_arrays(pa.concat_arrays(codes), values)
