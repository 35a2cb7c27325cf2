"""Rows made from a model: through every branch, on and beside each threshold, with missing and unseen values."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from treec.ir import Condition, Feature, Model, Node, Subtree, Value, bottom_up
from treec.ir.boxes import Box
from treec.ir.samples import edge_values, sample
from treec.passes.graph import fork, lower_guards, sides

MAX_ARRIVALS = 8
"""A node behind an `and` or an `or` has many paths to it. This many are tried for its branches."""
MAX_VISITS = 200_000
"""An ensemble gets as many rows as keep rows times trees below this."""
MAX_CELLS = 10_000_000
RANDOM_ROWS = 100
SUSPECT_REPEATS, MAX_SUSPECT_ROWS = 8, 20_000

Values = dict[str, Value]


def probe_rows(model: Model, suspects: Sequence[object] = ()) -> list[Values]:
    """Each row has a value for each of `model.inputs`. The same model always gets the same rows.

    `suspects` are further numbers and texts to try, each in every feature that can hold it.
    """
    features = {feature.name: feature for feature in model.inputs}
    rng = random.Random(0)
    limit = min(MAX_VISITS // len(model.trees), MAX_CELLS // max(len(features), 1))
    trees = rng.sample(model.trees, len(model.trees))
    pools: dict[str, dict[Value, None]] = {name: dict.fromkeys(f.levels) for name, f in features.items()}
    partial: list[Values] = []
    for tree in trees:
        graph = lower_guards(tree.root, lambda leaf: leaf, fork)
        _collect_edges(graph, features, pools)
        partial += _walk(graph, features)
        if len(partial) > 10 * limit:
            break
    odd = [{name: value} for name, pool in pools.items() for value in _oddities(features[name], pool)]
    suspected = [{name: value} for name, feature in features.items() for value in _fitting(feature, suspects)]
    partial = [
        *_at_most(rng, partial, limit),
        dict.fromkeys(features),
        *[{}] * RANDOM_ROWS,
        *_at_most(rng, odd, limit // 4),
        *_at_most(rng, suspected * SUSPECT_REPEATS, min(limit, MAX_SUSPECT_ROWS)),
    ]
    choices = {name: [*pool] or edge_values(features[name], features[name].all_values) for name, pool in pools.items()}
    return [{name: row[name] if name in row else _pick(rng, choices[name]) for name in features} for row in partial]


def _at_most(rng: random.Random, rows: list[Values], limit: int) -> list[Values]:
    return rows if len(rows) <= limit else rng.sample(rows, limit)


def _pick(rng: random.Random, choices: Sequence[Value]) -> Value:
    """Seldom missing, since one missing value can take a whole ensemble's answer away."""
    value = rng.choice(choices)
    return rng.choice(choices) if value is None else value


def _collect_edges(graph: Subtree, features: Mapping[str, Feature], pools: dict[str, dict[Value, None]]) -> None:
    for node in bottom_up(graph):
        if isinstance(node, Node):
            test = _test_of(node)
            pools[test.feature].update(dict.fromkeys(edge_values(features[test.feature], test.values)))


def _walk(graph: Subtree, features: Mapping[str, Feature]) -> Iterator[Values]:
    """For each test, its edge values on a row that gets there, and for each way out of it, a row that takes it."""
    arrivals: Counter[Node] = Counter()
    taken: set[tuple[Node, bool]] = set()
    stack: list[tuple[Subtree, Box, Values]] = [(graph, {}, {})]
    while stack:
        node, box, row = stack.pop()
        if not isinstance(node, Node) or arrivals[node] == MAX_ARRIVALS:
            continue
        arrivals[node] += 1
        test = _test_of(node)
        feature = features[test.feature]
        if arrivals[node] == 1:
            yield from ({**row, feature.name: value} for value in edge_values(feature, test.values))
        for side, child in zip((True, False), node.children, strict=True):
            if values := box.get(feature.name, feature.all_values) & (test.values if side else ~test.values):
                kept = feature.name in row and row[feature.name] in values
                onward = row if kept else {**row, feature.name: sample(feature, values)}
                if (node, side) not in taken and not isinstance(child, Node):
                    taken.add((node, side))
                    yield onward
                stack.append((child, {**box, feature.name: values}, onward))


def _test_of(node: Node) -> Condition:
    test = sides(node)[0]
    assert isinstance(test, Condition)
    return test


def _oddities(feature: Feature, pool: Iterable[Value]) -> list[Value]:
    """Extreme numbers, and texts that a careless comparison takes for a known category."""
    if feature.kind == "number":
        return [0.0, 1e300, -1e300, float("inf"), float("-inf")]
    texts = [value for value in pool if isinstance(value, str)][:3]
    return [text.swapcase() for text in texts if text == text.strip()]


def _fitting(feature: Feature, suspects: Sequence[object]) -> list[Value]:
    if feature.kind == "number":
        numbers = [number for number in suspects if isinstance(number, float)]
        return edge_values(feature, feature.values_of(numbers)) if numbers else []
    if feature.kind == "code":
        return [int(code) for code in suspects if isinstance(code, float) and code.is_integer() and abs(code) < 2**31]
    return [text for text in suspects if isinstance(text, str) and feature.kind == "category"]
