"""How much each feature matters to a model."""

from collections import Counter

from treec.ir import Guard, Model, Node, Stats, Subtree, conditions_in, top_down


def importances(model: Model) -> dict[str, float]:
    """Each feature's share, in the order of the model's features. They add up to 1 unless no split gains anything.

    A feature earns the fall in weighted impurity at its splits, as in scikit-learn. In a model that records no
    impurities, it earns the share of the rows that it tests.
    """
    totals: Counter[str] = Counter()
    averaged = model.ensemble is not None and model.ensemble.divisor != 1
    for tree in model.trees:
        nodes = [node for node in top_down(tree.root) if isinstance(node, Node)]
        earned = _impurity_falls(nodes) or _rows_tested(nodes)
        # Each tree of a forest has an equal say, while the later trees of a boosted model have less to explain.
        scale = sum(earned.values()) if averaged else 1.0
        totals.update({name: amount / scale for name, amount in earned.items() if scale})
    whole = sum(totals.values())
    return {feature.name: totals[feature.name] / whole if whole else 0.0 for feature in model.features}


def credited(node: Node, guard: Guard) -> list[str]:
    """The features behind a guard. A learned split's later features are only its surrogates."""
    names = list(dict.fromkeys(condition.feature for condition in conditions_in(guard)))
    return names[:1] if node.stats else names


def _impurity_falls(nodes: list[Node]) -> dict[str, float] | None:
    falls: dict[str, float] = {}
    for node in nodes:
        stats = [subtree.stats for subtree in dict.fromkeys([node, *node.children])]
        if stats[0] is None or stats[0].impurity is None:
            return None
        fall = _weighted_impurity(stats[0]) - sum(map(_weighted_impurity, stats[1:]))
        for name in credited(node, node.branches[0].guard):
            falls[name] = falls.get(name, 0.0) + max(fall, 0.0)
    return falls


def _weighted_impurity(stats: Stats | None) -> float:
    return stats.weight * (stats.impurity or 0.0) if stats else 0.0


def _rows_tested(nodes: list[Node]) -> dict[str, float]:
    tested: dict[str, float] = {}
    reaching: dict[Subtree, float] = dict.fromkeys(nodes[:1], 1.0)
    for node in nodes:
        for child, share in zip(node.children, child_shares(node), strict=True):
            reaching[child] = reaching.get(child, 0.0) + reaching[node] * share
        names = [name for branch in node.branches for name in credited(node, branch.guard)]
        for name in names:
            tested[name] = tested.get(name, 0.0) + reaching[node] / len(names)
    return tested


def child_shares(node: Node) -> list[float]:
    """The share of the node's rows that each child takes: as in training or, if that is not recorded, equal."""
    weights = [child.stats.weight if child.stats else 0.0 for child in node.children]
    total = sum(weights)
    return [weight / total if total else 1 / len(weights) for weight in weights]
