"""One module for each target, found by its name: `--to awk` is `awk` here.

A target module has:

- `render(program, **options) -> str`, whose keyword parameters are the target's own options;
- `SUFFIX`, the ending of its files;
- `COMMAND`, if its code is a script that filters CSV: the words that run it. That is all that `verify` needs.
"""

import pkgutil
from importlib import import_module
from pathlib import Path
from types import ModuleType

from treec.ir import OptionError, did_you_mean

NAMES = tuple(module.name for module in pkgutil.iter_modules(__path__))


def find_target(name: str) -> ModuleType:
    if name not in NAMES:
        raise OptionError(f"there is no target {name!r}; choose from {', '.join(NAMES)}{did_you_mean(name, NAMES)}")
    return import_module(f"{__name__}.{name}")


def target_for_file(path: Path) -> str | None:
    return next((name for name in NAMES if path.suffix.lower() == find_target(name).SUFFIX), None)
