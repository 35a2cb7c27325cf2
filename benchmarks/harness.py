"""Timing in alternating rounds, and printing the results."""

import gc
import time
from collections.abc import Callable, Iterable, Mapping, Sequence


def race(
    contenders: Mapping[str, Callable[[], object]], rounds: int = 3, clock: Callable[[], float] = time.process_time
) -> dict[str, float]:
    """Each contender's best time in seconds. They take turns, so that a busy spell hits all alike.

    The default clock counts this process's CPU time; pass `time.perf_counter` for threads or other processes.
    """
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in contenders.items():
            gc.collect()
            start = clock()
            result = run()
            best[name] = min(best[name], clock() - start)
            del result
    return best


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
