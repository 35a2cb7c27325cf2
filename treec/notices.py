"""Notices and progress, which go to standard error and never mix with results."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_SECONDS = 0.5

logger = logging.getLogger("treec")
_bar_is_showing = threading.Lock()


def notice(message: str) -> None:
    """Tell the user something. A program silences these by raising the level of the `treec` logger."""
    logger.warning(message)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal if the block runs long. The block calls what it is given with each amount done."""
    amounts: list[float] = []
    if not (sys.stderr and sys.stderr.isatty()) or not _bar_is_showing.acquire(blocking=False):
        yield lambda _: None
        return
    finished = threading.Event()
    painter = threading.Thread(target=_paint, args=(description, total, amounts, finished), daemon=True)
    try:
        painter.start()
        yield amounts.append
    finally:
        finished.set()
        painter.join()
        _bar_is_showing.release()


def _paint(description: str, total: float | None, amounts: list[float], finished: threading.Event) -> None:
    if finished.wait(QUIET_SECONDS):
        return
    from rich.console import Console  # Late, so that short jobs never pay for it.
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        while not finished.wait(0.1):
            bar.update(task, completed=sum(amounts))
