"""The errors that treec raises on purpose. Any other exception is a bug."""

from collections.abc import Iterable
from difflib import get_close_matches


class TreecError(ValueError):
    """Bad input. The message names the file, the place and the cause."""


class ModelError(TreecError):
    """A model or its file is malformed."""


class DataError(TreecError):
    """A table or an input value is unusable."""


class OptionError(TreecError):
    """An option is unknown, out of range or does not apply."""


class UnsupportedError(TreecError):
    """The input is valid, but cannot be translated exactly or is past a stated limit."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A suffix for a message, such as `; did you mean 'age'?`, or nothing if no known name is close."""
    by_folded = {other.casefold(): other for other in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    return f"; did you mean {by_folded[close[0]]!r}?" if close else ""
