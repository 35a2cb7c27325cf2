"""The one decorator that compiles a function with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, overload

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from treec.notices import notice

Function = TypeVar("Function", bound=Callable[..., Any])

CORES: int = vars(numba.config)["NUMBA_NUM_THREADS"]
"""The cores that this process may use, unless the environment variable of that name says otherwise."""


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile on first call and keep the result on disk. Use as `@kernel`, or `@kernel(inline="always")`.

    A kernel releases the GIL, and divides by zero as numpy does, which spares a test at each division.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    compiled = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
    with suppress(RuntimeError):  # numba found no folder that it can write to, so each run compiles.
        compiled._cache = _OptionalCache(function)
    return compiled


class _OptionalCache(FunctionCache):
    """What `cache=True` installs, except that a full disk does not stop the work."""

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _Announcer(event.Listener):
    """Explains the wait, once. numba sends no event for a kernel that it loads from the cache."""

    announced = False

    def on_start(self, started: Any) -> None:
        compiled = started.data["dispatcher"]
        if self.announced or not compiled.py_func.__module__.startswith("treec."):
            return
        self.announced = True
        if isinstance(compiled._cache, _OptionalCache):
            notice("compiling a kernel for this machine; this happens once and can take some seconds")
        else:
            notice("compiling a kernel for this machine; set NUMBA_CACHE_DIR to a writable folder to do this only once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
