"""Turning the user's names into a target's identifiers."""

import re
import unicodedata
from collections.abc import Container, Iterable


def identifiers(names: Iterable[str], reserved: Container[str], ascii_only: bool) -> dict[str, str]:
    """A distinct identifier for each name, as close to it as the language allows.

    None begins with an underscore, so a target's own helpers are safe behind one.
    """
    wanted = {name: _closest(name, ascii_only) for name in names}
    taken = {name for name, identifier in wanted.items() if name == identifier and name not in reserved}
    chosen = {name: name for name in taken}
    last_suffix: dict[str, int] = {}
    for name, stem in wanted.items():
        if name not in chosen:
            identifier = f"{stem}_" if stem in reserved else stem
            while identifier in taken or identifier in reserved:
                last_suffix[stem] = last_suffix.get(stem, 1) + 1
                identifier = f"{stem}_{last_suffix[stem]}"
            taken.add(identifier)
            chosen[name] = identifier
    return {name: chosen[name] for name in wanted}


def _closest(name: str, ascii_only: bool) -> str:
    if ascii_only:
        letters = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", letters)
    else:
        # Python compares identifiers in this form, and an older one does not know the letters of a newer Unicode.
        letters = unicodedata.normalize("NFKC", name)
        stem = re.sub(r"\0+", "_", "".join(letter if _is_old_letter(letter) else "\0" for letter in letters))
    stem = stem.strip("_")
    return stem if stem.isidentifier() else f"x_{stem}".rstrip("_")


def _is_old_letter(letter: str) -> bool:
    return f"x{letter}".isidentifier() and unicodedata.ucd_3_2_0.category(letter) not in ("Cn", "Cf", "Po")
