"""Chi-square tests, and CHAID's merging of categories by them. P-values are logarithms, which do not underflow."""

from math import erfc, exp, inf, lgamma, log, pi, sqrt

from treec.jit import kernel
from treec.learners.arrays import Array


@kernel(_nrt=False)
def log_tail(statistic: float, freedom: int) -> float:
    """The log of the upper tail, by the finite series for whole degrees of freedom (Abramowitz and Stegun, 26.4)."""
    if freedom < 1 or statistic <= 0:
        return 0.0
    half, shift = statistic / 2, freedom % 2 / 2
    largest = min(freedom // 2 - 1, int(half))  # The terms are scaled by this one.
    scale = (largest + shift) * log(half) - half - lgamma(largest + shift + 1) if freedom > 1 else -half
    total = 0.0
    for term in range(freedom // 2):
        total += exp((term + shift) * log(half) - half - lgamma(term + shift + 1) - scale)
    if shift:
        asymptote = -half - log(pi * half) / 2 + log(1 - 1 / statistic + 3 / statistic**2)
        total += exp((log(erfc(sqrt(half))) if half < 600 else asymptote) - scale)
    return min(scale + log(total), 0.0)


@kernel(_nrt=False)
def log_tails(statistics: Array, freedoms: Array, logs: Array) -> None:
    for i in range(len(logs)):
        logs[i] = log_tail(statistics[i], freedoms[i])


@kernel(_nrt=False)
def _pair_log_p(counts: Array, first: int, second: int) -> float:
    first_weight, second_weight, statistic = 0.0, 0.0, 0.0
    for j in range(counts.shape[1]):
        first_weight += counts[first, j]
        second_weight += counts[second, j]
    classes = 0
    for j in range(counts.shape[1]):
        both = counts[first, j] + counts[second, j]
        if both > 0:
            statistic += (counts[first, j] * second_weight - counts[second, j] * first_weight) ** 2 / both
            classes += 1
    return log_tail(statistic / (first_weight * second_weight), classes - 1)


@kernel(_nrt=False)
def merge_categories(
    counts: Array,
    sizes: Array,
    starts: Array,
    ordered: bool,
    limits: tuple[float, float],
    pairs: Array,
    groups: Array,
) -> None:
    """In each segment, merge the most alike groups until all differ and are large enough, or two are left.

    A group is named by its first entry, which gathers its `counts` and `sizes`. If `ordered`, only neighbours
    merge. `pairs` is room for the p-values.
    """
    log_alpha, min_size = limits
    for segment in range(len(starts) - 1):
        first, stop, merged = starts[segment], starts[segment + 1], -1
        for _ in range(stop - first - 2):
            best = best_small = (-inf, -1, -1)
            for i in range(first, stop):
                for j in range(i + 1, stop if groups[i] == i else 0):
                    if groups[j] != j:
                        continue
                    if merged in (-1, i, j):
                        pairs[i - first, j - first] = _pair_log_p(counts, i, j)
                    log_p = pairs[i - first, j - first]
                    if log_p > best[0]:
                        best = (log_p, i, j)
                    if log_p > best_small[0] and min(sizes[i], sizes[j]) < min_size:
                        best_small = (log_p, i, j)
                    if ordered:
                        break
            _, merged, gone = best if best[0] > log_alpha else best_small
            if merged < 0:
                break
            sizes[merged] += sizes[gone]
            for j in range(counts.shape[1]):
                counts[merged, j] += counts[gone, j]
            for i in range(first, stop):
                if groups[i] == gone:
                    groups[i] = merged
