"""Plots of a decision problem's sensitivity: one-way, and tornado."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from treec.analysis.numbers import format_number
from treec.analysis.sensitivity import Sensitivity
from treec.analysis.solution import Solution
from treec.ir.phrases import printable
from treec.view.diagram import INK, MUTED, PALETTE
from treec.view.plots import render_plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DIGITS = 4


def one_way_plot(solution: Solution, sweep: Sensitivity, format: str) -> bytes:
    """The value of each first option against the parameter, with the thresholds marked."""

    def draw(axes: "Axes") -> None:
        across = [float(sample.at) for sample in sweep.samples]
        best = [float(sample.value) for sample in sweep.samples]
        lines = axes.plot(across, best, color=INK, linewidth=7, alpha=0.18, solid_capstyle="butt")
        for option in solution.options:
            lines += axes.plot(across, [float(sample.options[option]) for sample in sweep.samples], linewidth=2)
        for threshold in sweep.thresholds:
            axes.axvline(float(threshold.value), color=MUTED, linestyle=":", linewidth=1)
        places = [float(threshold.value) for threshold in sweep.thresholds]
        top = axes.secondary_xaxis("top")
        top.set_xticks(places, [format_number(place, DIGITS) for place in places])
        top.spines["top"].set_visible(False)
        labels = ["best policy", *map(printable, solution.options)]
        if across[0] <= sweep.base <= across[-1]:
            lines += axes.plot([float(sweep.base)], [solution.value], "o", color=INK)
            labels.append("now")
        axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1.01, 1))
        axes.set(xlabel=printable(sweep.parameter), ylabel=solution.measure, xmargin=0)
        axes.set_title(printable(f"{solution.problem.name}: sensitivity to {sweep.parameter}"))
        axes.grid(axis="y")

    return render_plot(draw, format, (7.2, 4.2))


def tornado_plot(solution: Solution, sweeps: Sequence[Sensitivity], format: str) -> bytes:
    """How far each parameter moves the best policy's value, the widest swing on top."""

    def swing(sweep: Sensitivity) -> float:
        values = [float(sample.value) for sample in sweep.samples]
        return max(values) - min(values)

    def draw(axes: "Axes") -> None:
        axes.use_sticky_edges = False
        ordered, bars = sorted(sweeps, key=swing), []
        for row, sweep in enumerate(ordered):
            sides = [[float(s.value) for s in sweep.samples if (s.at > sweep.base) == high] for high in (False, True)]
            spans = [(min([*side, solution.value]), max([*side, solution.value])) for side in sides]
            # The bars overlap if both sides move the value the same way, so each gets half the row.
            overlap = min(spans[0][1], spans[1][1]) > max(spans[0][0], spans[1][0])
            bars = [
                axes.barh(row + overlap * shift, high - low, 0.3 if overlap else 0.6, low, color=colour)
                for (low, high), colour, shift in zip(spans, PALETTE, (0.15, -0.15), strict=False)
            ]
        ranges = [" to ".join(format_number(s.samples[end].at, DIGITS) for end in (0, -1)) for s in ordered]
        axes.set_yticks(
            range(len(ordered)), [f"{printable(s.parameter)}\n{r}" for s, r in zip(ordered, ranges, strict=True)]
        )
        axes.axvline(solution.value, color=INK, linewidth=1)
        axes.legend(bars, ["parameter lower", "parameter higher"], loc="upper left", bbox_to_anchor=(1.01, 1))
        axes.set_xlabel(f"{solution.measure} (now {format_number(solution.value)})")
        axes.set_title(printable(f"{solution.problem.name}: what matters most"))
        axes.grid(axis="x")

    return render_plot(draw, format, (7.6, min(1.6 + 0.55 * len(sweeps), 40)))
