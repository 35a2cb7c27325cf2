"""Telling which of a library's classes an object behaves as, without importing the library."""

from collections.abc import Container

from treec.ir import UnsupportedError

DECIDING_METHODS = frozenset({"predict", "predict_proba", "decision_function", "transform"})


def known_class(thing: object, known: Container[str]) -> str | None:
    """The object's class as `library.Class`, or the nearest known base class if no subclass changes its answers."""
    for ancestor in type(thing).__mro__:
        name = f"{ancestor.__module__.partition('.')[0]}.{ancestor.__name__}"
        if name in known:
            return name
        if DECIDING_METHODS & vars(ancestor).keys():
            break
    return None


def need_fitted(estimator: object) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        raise UnsupportedError(f"the {type(estimator).__name__} is not fitted; call its fit method first") from None
