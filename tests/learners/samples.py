"""Tables to learn from, and a tree as plain values to compare."""

import numpy as np
import pandas as pd

from treec import ir


def mixed_table(rows=600, seed=0, missing=0.1):
    """Every kind of feature, with gaps; and the targets `two`, `three` and `amount`."""
    rng = np.random.default_rng(seed)
    x, step = rng.normal(size=rows).round(2), rng.integers(0, 8, rows)
    colour = rng.choice(["red", "Red", "it's", "a\\b {x}", "绿", "blue "], rows)
    flag = rng.random(rows) < 0.4
    signal = x + 0.3 * step + 1.5 * np.isin(colour, ["red", "绿"]) - flag + 0.7 * rng.normal(size=rows)
    features = pd.DataFrame({"x": x, 'st"ep': step * 1.0, "colour": colour, "flag": pd.array(flag, "boolean")})
    features = features.mask(rng.random(features.shape) < missing)
    three = np.array(["low", "mid", "top"])[np.searchsorted([0.7, 1.8], signal)]
    return features.assign(two=np.where(signal > 1, 4, 2), three=three, amount=(100 + signal).round(2))


def with_target(table, target):
    return table.drop(columns=[name for name in ("two", "three", "amount") if name != target])


def outline(model):
    """The guards, and then the numbers in the nodes."""
    nodes = [node for tree in model.trees for node in ir.top_down(tree.root)]
    guards = [[branch.guard for branch in node.branches] if isinstance(node, ir.Node) else None for node in nodes]
    numbers = [n for node in nodes for n in (node.stats.weight, *(node.stats.counts or [node.stats.value]))]
    return guards, numbers
