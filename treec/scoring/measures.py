"""Scores of predictions against the truth, on plain arrays. Classes are indices from 0. An undefined score is NaN.

`weights` say how many rows each entry stands for.
"""

from typing import SupportsFloat

import numpy as np

Array = np.ndarray


def scores_of(
    actual: Array, predicted: Array, probabilities: Array | None = None, weights: Array | None = None
) -> dict[str, float]:
    """The headline scores that are defined: of classes if there are probabilities, and otherwise of numbers."""
    if probabilities is None:
        scores = number_scores(actual, predicted, weights)
    else:
        scores = {"accuracy": accuracy(actual, predicted, weights), "auc": auc(actual, probabilities, weights)}
    return {name: score for name, score in scores.items() if np.isfinite(score)}


def number_scores(actual: Array, predicted: Array, weights: Array | None = None) -> dict[str, float]:
    with np.errstate(all="ignore"):
        errors = actual - predicted
        squared, spread = _mean(errors**2, weights), _mean((actual - _mean(actual, weights)) ** 2, weights)
        return {"rmse": squared**0.5, "mae": _mean(np.abs(errors), weights), "r2": 1 - _ratio(squared, spread)}


def accuracy(actual: Array, predicted: Array, weights: Array | None = None) -> float:
    return _mean(actual == predicted, weights)


def confusion(actual: Array, predicted: Array, classes: int) -> Array:
    """Counts, with a row for each actual class and a column for each predicted one."""
    pairs = np.asarray(actual, np.intp) * classes + predicted
    return np.bincount(pairs, minlength=classes * classes).reshape(classes, classes)


def precision(matrix: Array) -> list[float]:
    """For each class of a confusion matrix, the share of its predictions that are right."""
    return list(map(_ratio, matrix.diagonal(), matrix.sum(axis=0)))


def recall(matrix: Array) -> list[float]:
    """For each class of a confusion matrix, the share of its rows that are found."""
    return list(map(_ratio, matrix.diagonal(), matrix.sum(axis=1)))


def auc(actual: Array, probabilities: Array, weights: Array | None = None) -> float:
    """The area under the ROC curve. For more than two classes, the mean of each against the rest, where defined."""
    classes = probabilities.shape[1]
    areas = [
        _binary_auc(actual == at, probabilities[:, at], weights) for at in ([1] if classes == 2 else range(classes))
    ]
    defined = [area for area in areas if not np.isnan(area)]
    return _ratio(sum(defined), len(defined))


def _binary_auc(positive: Array, scores: Array, weights: Array | None) -> float:
    """The chance that a positive row scores above a negative one, with a tie as a half."""
    distinct, ranks = np.unique(scores, return_inverse=True)
    negatives, positives = np.bincount(2 * ranks + positive, weights, 2 * len(distinct)).reshape(-1, 2).T.astype(float)
    return _ratio((positives * (negatives.cumsum() - negatives / 2)).sum(), positives.sum() * negatives.sum())


def _mean(values: Array, weights: Array | None) -> float:
    return _ratio(values.sum(), len(values)) if weights is None else _ratio((values * weights).sum(), weights.sum())


def _ratio(part: SupportsFloat, whole: float) -> float:
    return float(part) / float(whole) if whole else np.nan
