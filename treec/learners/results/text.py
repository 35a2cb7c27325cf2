"""What a learner found, as text."""

from collections.abc import Sequence

from treec.ir import CpRow, Model, count_paths
from treec.ir.phrases import counted, printable

SCORE_SOURCES = {"cv": "cross-validated", "oob": "out-of-bag", "holdout": "held-out"}
SCORE_NAMES = {"accuracy": "accuracy", "auc": "AUC", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}


def format_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 0) -> str:
    """The first `text_columns` are aligned left, and the others right."""
    table = [list(map(printable, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    aligned = (
        (
            cell.ljust(width) if at < text_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in table
    )
    return "\n".join("  ".join(cells).rstrip() for cells in aligned)


def format_cp_table(table: Sequence[CpRow]) -> str:
    header = ["CP", "nsplit", "rel error", *(["xerror", "xstd"] if table[0].xerror is not None else [])]
    rows = [
        [
            f"{row.cp:.6f}",
            str(row.nsplit),
            *(f"{error:.5f}" for error in (row.rel_error, row.xerror, row.xstd) if error is not None),
        ]
        for row in table
    ]
    return format_table(header, rows)


def format_importances(shares: dict[str, float]) -> str:
    ranked = sorted(shares.items(), key=lambda item: -item[1])
    return format_table(["feature", "importance"], [[name, f"{share:.3f}"] for name, share in ranked if share], 1)


def describe_size(model: Model) -> str:
    if model.ensemble:
        return f"a forest of {counted(len(model.trees), 'tree')}"
    leaves = count_paths(model.root)
    return f"a tree with {leaves:,} {'leaf' if leaves == 1 else 'leaves'}"


def describe_scores(scores: dict[str, float]) -> list[str]:
    """A line for each way that the model was scored."""
    lines = []
    for source, words in SCORE_SOURCES.items():
        figures = [
            f"{shown} {scores[key]:{'.6g' if name in ('rmse', 'mae') else '.4f'}}"
            for name, shown in SCORE_NAMES.items()
            if (key := f"{source}_{name}") in scores
        ]
        if figures:
            lines.append(f"{words} {', '.join(figures)}")
    return lines
