"""What a user can say about a file, where it cannot be worked out or was worked out wrongly."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from treec.ir import OptionError, did_you_mean

Unseen = Literal["stop", "allow"]
"""What to do with a near-twin: a category that differs from a known one only by letter case or Unicode form."""


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    """The names of the columns of a file with no header, or of an array."""
    na: tuple[str, ...] = ()
    """More spellings of missing, in every column."""
    sheet: str | None = None
    """A worksheet's name, or its number from 1."""
    delimiter: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise OptionError(f"there is no encoding {self.encoding!r}; try utf-8, utf-16 or cp1252") from None
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0'):
            raise OptionError(f"the delimiter must be one ASCII character, such as ';' or a tab, not {mark!r}")
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")


DEFAULTS = ReadOptions()
NAMES = tuple(field.name for field in fields(ReadOptions))


def reading(unseen: Unseen = "stop", **options: Any) -> tuple[ReadOptions, Unseen]:
    """The keyword arguments that say how to read a file."""
    for name in options.keys() - set(NAMES):
        raise OptionError(f"there is no option {name!r}{did_you_mean(name, [*NAMES, 'unseen', 'threads'])}")
    if unseen not in ("stop", "allow"):
        raise OptionError(f"unseen must be 'stop' or 'allow', not {unseen!r}")
    for name in options.keys() & {"na", "columns"}:
        options[name] = (options[name],) if isinstance(options[name], str) else tuple(map(str, options[name]))
    return ReadOptions(**options), unseen
