"""Cost-complexity pruning. A split's complexity is the charge for a leaf at which it stops paying its way."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treec.ir import CpRow
from treec.jit import kernel
from treec.learners.arrays import Array, segment_sums, spans, starts_of

TIE = 1e-9
"""Complexities that differ by less than this share are one."""


class Shape(NamedTuple):
    """Trees whose nodes come after their parents."""

    arity: Array
    first_child: Array
    risks: Array


@kernel(_nrt=False)
def _weakest_links(arity: Array, first_child: Array, risks: Array, stack: Array, complexities: Array) -> None:
    """As the root of its own subtree, a split is worth the best ratio of gain to leaves that any pruning gives.

    That ratio is found by Dinkelbach's method: keep the splits below that beat the ratio so far, until it stops rising.
    """
    for top in range(len(arity) - 1, -1, -1):
        ratio = -1.0 if arity[top] else 0.0
        bar = np.inf
        while arity[top]:
            gain, leaves, stack[0], height = risks[top], 0, top, 1
            while height:
                height -= 1
                node = stack[height]
                if node == top or (arity[node] and complexities[node] > bar):
                    for child in range(first_child[node], first_child[node] + arity[node]):
                        stack[height] = child
                        height += 1
                else:
                    gain -= risks[node]
                    leaves += 1
            if gain / (leaves - 1) <= ratio:
                break
            ratio = bar = gain / (leaves - 1)
        complexities[top] = max(ratio, 0.0)


@kernel(_nrt=False)
def _one_pass(
    arity: Array, first_child: Array, risks: Array, charges: Array, below: Array, complexities: Array
) -> None:
    """rpart's estimate, for two-way splits. It asks only whether each whole child collapses before its parent."""
    leaf_risks, splits = below[0], below[1]
    for node in range(len(arity) - 1, -1, -1):
        leaf_risks[node], splits[node], complexities[node] = risks[node], 0, 0.0
        if not arity[node]:
            continue
        left, right = first_child[node], first_child[node] + 1
        risk, count = leaf_risks[left] + leaf_risks[right], splits[left] + splits[right] + 1
        for child in (left, right) if complexities[right] > complexities[left] else (right, left):
            if (risks[node] - risk) / count <= complexities[child]:
                break
            risk, count = risk + risks[child] - leaf_risks[child], count - splits[child]
        if (risks[node] - risk) / count > charges[node] * (1 + TIE):
            leaf_risks[node], splits[node], complexities[node] = risk, count, (risks[node] - risk) / count


def find_complexities(shape: Shape, generations: list[Array], charges: Array | None = None) -> Array:
    """Each node's, which is no more than its parent's. With each node's `charges`, by rpart's method."""
    shape = Shape(*map(np.ascontiguousarray, shape))
    complexities = np.empty(len(shape.arity))
    if charges is None:
        _weakest_links(*shape, np.empty(len(complexities), np.int64), complexities)
    else:
        _one_pass(*shape, charges, np.empty((2, len(complexities))), complexities)
    for parents, children in pairwise(generations):
        complexities[children] = np.minimum(
            complexities[children], np.repeat(complexities[parents], shape.arity[parents])
        )
    return complexities


def survives(complexities: Array, charge: float | Array) -> Array:
    return complexities > charge * (1 + TIE)


def cp_table(shape: Shape, generations: list[Array], complexities: Array, cp: float) -> list[CpRow]:
    """A row for each of one tree's prunings, down to the one for `cp`. Each is the tree for its own `cp` and above."""
    root_risk = float(shape.risks[generations[0][0]]) or 1.0
    nodes = np.concatenate(generations)
    nodes = nodes[(shape.arity[nodes] > 0) & survives(complexities[nodes], cp * root_risk)]
    nodes = nodes[np.argsort(-complexities[nodes], kind="stable")]
    arity, relative = shape.arity[nodes], np.append(complexities[nodes] / root_risk, cp)
    gains = shape.risks[nodes] - segment_sums(shape.risks[spans(shape.first_child[nodes], arity)], starts_of(arity))
    errors = np.maximum(1 - np.concatenate([[0], np.cumsum(gains)]) / root_risk, 0)
    steps = np.flatnonzero(np.concatenate([[True], survives(relative[:-1], relative[1:])]))
    return list(map(CpRow, relative[steps].tolist(), steps.tolist(), errors[steps].tolist()))
