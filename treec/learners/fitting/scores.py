"""A fit's scores on rows that it did not see."""

import numpy as np

from treec.learners.arrays import Array
from treec.scoring.measures import accuracy, auc, scores_of


def named_scores(source: str, targets: Array, predictions: Array, classes: bool) -> dict[str, float]:
    """Scores with names such as `cv_accuracy`. `predictions` has a column for each class, or one of numbers."""
    if not len(targets):
        return {}
    if classes:
        scores = scores_of(targets.astype(np.int64), predictions.argmax(axis=1), predictions)
    else:
        scores = scores_of(targets, predictions[:, 0])
    return {f"{source}_{name}": score for name, score in scores.items()}


def cross_validated_scores(
    targets: Array, predictions: Array, classes: bool, folds: Array, rows: Array | None = None
) -> dict[str, float]:
    """`rows` is how many rows each entry stands for.

    The AUC is the mean of the folds'. Pooled, it is too low, since a fold rich in a class leaves its tree poor in it.
    """
    rows = np.ones(len(targets)) if rows is None else rows
    if not classes:
        return {f"cv_{name}": score for name, score in scores_of(targets, predictions[:, 0], None, rows).items()}
    members = (np.flatnonzero(folds == fold) for fold in np.flatnonzero(np.bincount(folds)))
    areas = [area for at in members if not np.isnan(area := auc(targets[at], predictions[at], rows[at]))]
    scores = {"cv_accuracy": accuracy(targets, predictions.argmax(axis=1), rows)}
    return scores | {"cv_auc": float(np.mean(areas))} if areas else scores
