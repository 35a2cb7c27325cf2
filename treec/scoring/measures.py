"""Scores of predictions against the truth, on plain arrays. Classes are indices from 0. An undefined score is NaN."""

import numpy as np

Array = np.ndarray


def accuracy(actual: Array, predicted: Array) -> float:
    return _ratio(np.count_nonzero(actual == predicted), len(actual))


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


def auc(actual: Array, probabilities: Array) -> float:
    """The area under the ROC curve. For more than two classes, the mean of each against the rest, where defined."""
    classes = probabilities.shape[1]
    areas = [_binary_auc(actual == at, probabilities[:, at]) for at in ([1] if classes == 2 else range(classes))]
    defined = [area for area in areas if not np.isnan(area)]
    return _ratio(sum(defined), len(defined))


def _binary_auc(positive: Array, scores: Array) -> float:
    """The chance that a positive row scores above a negative one, with a tie as a half."""
    positives, negatives = np.sort(scores[positive]), np.sort(scores[~positive])
    doubled = negatives.searchsorted(positives, "left").sum() + negatives.searchsorted(positives, "right").sum()
    return _ratio(doubled, 2 * len(positives) * len(negatives))


def rmse(actual: Array, predicted: Array) -> float:
    return float(np.sqrt(_ratio(np.square(actual - predicted).sum(), len(actual))))


def mae(actual: Array, predicted: Array) -> float:
    return _ratio(np.abs(actual - predicted).sum(), len(actual))


def r2(actual: Array, predicted: Array) -> float:
    spread = np.square(actual - _ratio(actual.sum(), len(actual))).sum()
    return 1 - _ratio(np.square(actual - predicted).sum(), spread)


def _ratio(part: float, whole: float) -> float:
    return float(part) / float(whole) if whole else np.nan
