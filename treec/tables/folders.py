"""A folder of Parquet files as one table. Its files, columns and types are settled here, whoever reads the rows."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.fs import FileSelector, LocalFileSystem
from pyarrow.parquet import ParquetFile

from treec.ir import DataError, format_value
from treec.tables.source import CHUNK_ROWS, reading_file

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    path: str
    rows: int
    types: dict[str, Any]
    """Of the columns in the file."""
    keys: dict[str, str | None]
    """The columns that only its path gives, as in `year=2024/`."""
    pandas_types: dict[str, str]
    """pandas records every column of the frame, those that it moves to the path included."""


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name, root = os.fspath(path), Path(path).expanduser()
        with reading_file(self.name):
            entries = LocalFileSystem().get_file_info(FileSelector(str(root), recursive=True))
        files = map(Path, sorted(entry.path for entry in entries if entry.is_file))
        self.parts = [_part(file, root) for file in files if not any(map(_is_hidden, file.relative_to(root).parts))]
        if not self.parts:
            raise DataError(f"{self.name}: this is a folder, and only a folder of Parquet files is read as a table")
        self.keys = {key: self._key_values(key) for key in {key for part in self.parts for key in part.keys}}
        """For each partition column, an Arrow array with each part's value."""
        self._clashes: dict[str, str] = {}
        names = list(dict.fromkeys(name for part in self.parts for name in (*part.types, *part.keys)))
        if {*names} <= {*(in_frame := list(self.parts[0].pandas_types))}:
            names.sort(key=in_frame.index)  # Ties between splits go to the earlier column.
        self.schema = pa.schema({name: self._type_of(name) for name in names})

    def _key_values(self, key: str) -> Any:
        """Numbers or booleans only if they print as the path has them, so that `007` stays text."""
        texts = [part.keys.get(key) for part in self.parts]
        if self.parts[0].pandas_types.get(key) not in ("unicode", "object", "categorical"):
            for kind in (pa.int64(), pa.uint64(), pa.float64(), pa.bool_()):
                with suppress(pa.ArrowInvalid):
                    values = pa.array(texts, pa.string()).cast(kind)
                    pairs = zip(texts, values.to_pylist(), strict=True)
                    if all(text in (None, str(value), format_value(value)) for text, value in pairs):
                        return values
        return pa.array(texts, pa.large_string())

    def _type_of(self, name: str) -> Any:
        found: dict[Any, str] = {}
        for part in self.parts:
            if name in part.types or name in part.keys:
                found.setdefault(part.types[name] if name in part.types else self.keys[name].type, part.path)
        kinds = [kind for kind in found if not pa.types.is_null(kind)] or [pa.null()]
        try:
            return kinds[0] if len(kinds) == 1 else _common_type(kinds)
        except (pa.ArrowTypeError, pa.ArrowInvalid):
            self._clashes[name] = " and ".join(f"{_plain_type(kind)} in {found[kind]}" for kind in kinds)
            return pa.large_string()

    def refuse_clashes(self, names: Iterable[str]) -> None:
        """Types that do not go together matter only in a column that is read."""
        for name in names:
            if name in self._clashes:
                raise DataError(f"{self.name}: the column {name!r} is {self._clashes[name]}; give it one type")

    def batches(self, columns: Sequence[str] | None) -> Iterator[Any]:
        """A column that a file lacks is missing in its rows."""
        names = self.schema.names if columns is None else columns
        self.refuse_clashes(names)
        for at, part in enumerate(self.parts):
            with reading_file(part.path), ParquetFile(part.path, buffer_size=1 << 20, pre_buffer=False) as file:
                stored = [name for name in names if name in part.types]
                for batch in file.iter_batches(CHUNK_ROWS, columns=stored, use_threads=False):
                    cells = {name: self._cells(at, batch, name) for name in names}
                    yield pa.record_batch(cells) if cells else batch

    def _cells(self, at: int, batch: Any, name: str) -> Any:
        part, kind = self.parts[at], self.schema.field(name).type
        if name in part.keys:
            cells = pa.repeat(self.keys[name][at], len(batch))
        else:
            cells = batch.column(name) if name in part.types else pa.nulls(len(batch), kind)
        if not pa.types.is_floating(kind):
            return cells.cast(kind)
        # Arrow's own cast from decimals is not correctly rounded, and its safe one refuses large integers.
        return (cells.cast(pa.string()) if pa.types.is_decimal(cells.type) else cells).cast(kind, safe=False)


def _is_hidden(name: str) -> bool:
    """Writers keep their markers and unfinished work under such names. The rule is Spark's."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _part(file: Path, root: Path) -> Part:
    with reading_file(str(file)):
        try:
            with ParquetFile(file) as opened:
                schema, rows = opened.schema_arrow, opened.metadata.num_rows
        except pa.ArrowInvalid:
            raise DataError(
                f"{file}: this is not a whole Parquet file, and only a folder of Parquet files is read as a table; "
                "to leave the file out, move it or begin its name with _"
            ) from None
    if len({*schema.names}) < len(schema.names):
        raise DataError(f"{file}: several columns are named {max(schema.names, key=schema.names.count)!r}")
    types = dict(zip(schema.names, schema.types, strict=True))
    pairs = (map(unquote, name.split("=", 1)) for name in file.relative_to(root).parent.parts if "=" in name)
    keys = {key: None if text in (NO_VALUE, "") else text for key, text in pairs if key not in types}
    recorded = (schema.pandas_metadata or {}).get("columns", ()) if keys else ()
    return Part(str(file), rows, types, keys, {column["name"]: column["pandas_type"] for column in recorded})


def _common_type(kinds: Sequence[Any]) -> Any:
    plain = {*map(_plain_type, kinds)}
    if pa.uint64() in plain and any(map(pa.types.is_signed_integer, plain)):
        plain = plain - {pa.uint64()} | {pa.decimal128(20)}  # No integer type holds both.
    common = pa.unify_schemas([pa.schema({"": kind}) for kind in plain], promote_options="permissive").types[0]
    return pa.float64() if pa.types.is_floating(common) else common


def _plain_type(kind: Any) -> Any:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.string() if pa.types.is_string_view(kind) or pa.types.is_large_string(kind) else kind
