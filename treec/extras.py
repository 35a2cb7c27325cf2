"""Importing the libraries that only some features need."""

from importlib import import_module
from types import ModuleType

from treec.ir import UnsupportedError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise UnsupportedError(
            f"{purpose} needs {module.partition('.')[0]}, which is not installed; "
            f"in treec's folder, run: pip install '.[{extra}]'"
        ) from None
