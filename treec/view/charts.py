"""Plots of a model: its cross-validated error, its features' importances and its confusion matrix."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

from treec.ir import CpRow, Model, OptionError, count_paths, format_value
from treec.ir.phrases import printable
from treec.scoring.importance import importances
from treec.view.diagram import ACCENT, INK, MUTED, PALETTE, PAPER, tint
from treec.view.plots import render_plot
from treec.view.wording import percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from treec.scoring.metrics import Evaluation

MAX_TICKS = 8
MAX_BARS = 20
MAX_CLASSES = 30
MAX_LETTERS = 28


def cp_plot(model: Model, format: str) -> bytes:
    rows = model.training.cp_table if model.training else ()
    if not rows:
        raise OptionError(f"{model.name!r} has no CP table; a CART tree that treec learned and pruned has one")
    splits = [row.nsplit for row in rows]
    ticks = range(0, len(rows), ceil(len(rows) / MAX_TICKS))

    def draw(axes: "Axes") -> None:
        axes.plot([row.rel_error for row in rows], color=PALETTE[1], label="on the training rows")
        validated = _draw_cross_validation(axes, rows)
        if (own := count_paths(model.trees[0].root) - 1) in splits:
            axes.axvline(splits.index(own), ymax=0.65, color=ACCENT, linewidth=1, label="this tree")
        axes.set_xticks(ticks, [f"{rows[at].cp:.2g}\n{rows[at].nsplit + 1:,}" for at in ticks])
        axes.set(xlabel="CP, and the tree's leaves", ylabel="error, relative to the root's")
        axes.set_title("Cross-validated error" if validated else "Training error")
        axes.grid(axis="y")
        axes.legend(loc="upper right")

    return render_plot(draw, format)


def _draw_cross_validation(axes: "Axes", rows: Sequence[CpRow]) -> bool:
    points = [(at, row.xerror, row.xstd or 0.0) for at, row in enumerate(rows) if row.xerror is not None]
    if not points:
        return False
    places, errors, _ = zip(*points, strict=True)
    marker = "o" if len(points) < 40 else ""
    axes.plot(
        places, errors, color=PALETTE[0], marker=marker, markersize=4, label="cross-validated, ± 1 standard error"
    )
    lows, highs = zip(*((error - spread, error + spread) for _, error, spread in points), strict=True)
    axes.fill_between(places, lows, highs, color=tint(PALETTE[0], 0.15))
    level = highs[errors.index(min(errors))]
    axes.axhline(level, color=MUTED, linestyle=":", linewidth=1, label="the least + 1 standard error")
    return True


def importance_plot(model: Model, format: str) -> bytes:
    ranked = sorted(((name, share) for name, share in importances(model).items() if share), key=lambda pair: -pair[1])
    if not ranked:
        raise OptionError(f"{model.name!r} has no split that gains anything, so no feature is important")
    names, shares = zip(*ranked[:MAX_BARS], strict=True)

    def draw(axes: "Axes") -> None:
        axes.bar_label(axes.barh(range(len(names)), shares, 0.65), [*map(percent, shares)], padding=4)
        axes.set_yticks(range(len(names)), map(_short, names))
        axes.set(xticks=[], xlim=(0, 1.15 * shares[0]), ylim=(len(names) - 0.4, -0.6))
        axes.spines["bottom"].set_visible(False)
        axes.set_title("Importance" + f" (the top {MAX_BARS} of {len(ranked):,})" * (len(ranked) > MAX_BARS))

    return render_plot(draw, format, (6.4, 0.8 + 0.36 * len(names)))


def confusion_plot(evaluation: "Evaluation", format: str) -> bytes:
    if evaluation.classes is None or evaluation.confusion is None:
        raise OptionError("a confusion matrix needs a model with classes, and this one predicts a number")
    if len(evaluation.classes) > MAX_CLASSES:
        raise OptionError(f"a plot holds up to {MAX_CLASSES} classes; treec evaluate prints a larger confusion matrix")
    labels, matrix = [_short(format_value(label)) for label in evaluation.classes], evaluation.confusion
    slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if sum(map(len, labels)) > 24 + 2 * len(labels) else {}

    def draw(axes: "Axes") -> None:
        from matplotlib.patches import Rectangle

        for actual, counts in enumerate(matrix):
            for predicted, count in enumerate(counts):
                strength = count / max(sum(counts), 1)
                fill = tint(PALETTE[0], 0.04 + 0.96 * strength)
                axes.add_patch(Rectangle((predicted - 0.5, actual - 0.5), 1, 1, facecolor=fill, edgecolor=PAPER))
                axes.text(
                    predicted, actual, f"{count:,}", ha="center", va="center", color=PAPER if strength > 0.6 else INK
                )
        axes.set_xticks(range(len(labels)), labels, **slanted)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel="predicted", ylabel="actual", xlim=(-0.5, len(labels) - 0.5), ylim=(len(labels) - 0.5, -0.5))
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        axes.set_title("Confusion matrix")

    side = 2.4 + 0.5 * len(labels)
    margin = 0.07 * max(map(len, labels))
    return render_plot(draw, format, (side + 0.6 + margin, side + margin * bool(slanted)))


def _short(text: str) -> str:
    text = printable(text)
    return text if len(text) <= MAX_LETTERS else f"{text[: MAX_LETTERS - 1]}…"
