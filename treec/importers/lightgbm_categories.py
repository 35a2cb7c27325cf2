"""LightGBM saves the categories of each pandas column, in order, but not which features those columns were."""

import re
from collections.abc import Sequence
from typing import Any

from treec.importers.refusals import needs_table
from treec.ir import ModelError, UnsupportedError

MAX_PAIRINGS = 2_000_000
"""How many pairs of a feature and a list of categories are weighed."""


def codes_seen(feature_info: str) -> list[int] | None:
    """The codes that training saw, or `None` if the feature is a number or was not used."""
    if not re.fullmatch(r"-?[0-9]{1,10}(:-?[0-9]{1,10})*", feature_info):
        return None
    return sorted(code for code in map(int, feature_info.split(":")) if code >= 0)


def place_categories(lists: Sequence[Sequence[Any]], feature_infos: Sequence[str], declared: set[int]) -> list[int]:
    """The feature that each list belongs to.

    Usually there is one list for each categorical feature. But an ordered pandas category is split as a number, and a
    column of integers can be categorical without a list, so the lists go where the values seen in training fit best.
    """
    categorical = [i for i, info in enumerate(feature_infos) if i in declared or codes_seen(info) is not None]
    if len(categorical) == len(lists) and all(
        _fit(len(names), feature_infos[i], True) for names, i in zip(lists, categorical, strict=True)
    ):
        return categorical
    if len(lists) * len(feature_infos) > MAX_PAIRINGS:
        raise _unplaceable()
    sizes = [len(names) for names in lists]
    features = [(index, info, index in declared) for index, info in enumerate(feature_infos)]
    earliest, latest = _best_places(sizes, features), _best_places(sizes[::-1], features[::-1])[::-1]
    for one, other in zip(earliest, latest, strict=True):
        if one != other and not feature_infos[one] == feature_infos[other] == "none":
            raise _unplaceable()
    return earliest


def _best_places(sizes: Sequence[int], features: Sequence[tuple[int, str, bool]]) -> list[int]:
    """The best-fitting features for the lists, in order; among equals, the first."""
    best: dict[int, tuple[int, list[int]]] = {0: (0, [])}  # By how many lists are placed.
    for index, info, declared in features:
        fits = {size: _fit(size, info, declared) for size in set(sizes)}
        for placed, (total, places) in list(best.items()):
            fit = fits[sizes[placed]] if placed < len(sizes) else 0
            if fit and total + fit > best.get(placed + 1, (0,))[0]:
                best[placed + 1] = total + fit, [*places, index]
    if len(sizes) not in best:
        raise ModelError("pandas_categorical does not match the features")
    return best[len(sizes)][1]


def _fit(size: int, feature_info: str, declared: bool) -> int:
    """How well a feature suits a list of `size` categories; 0 if it cannot be theirs."""
    if (codes := codes_seen(feature_info)) is not None:
        highest = max(codes, default=0)
        return 0 if highest >= size else 4 if highest == size - 1 else 3
    if feature_info == "none":
        return 3 if declared else 1
    span = re.fullmatch(r"\[([0-9]{1,10}):([0-9]{1,10})\]", feature_info)
    return 0 if not span or int(span[2]) >= size else 2 if (int(span[1]), int(span[2])) == (0, size - 1) else 1


def _unplaceable() -> UnsupportedError:
    return needs_table("LightGBM did not record which of several features its pandas categories belong to")
