"""Support and confidence: how many rows reach a leaf, and how many of those it gets right."""

from collections.abc import Sequence

from treec.ir import Leaf, Model, Stats, Subtree
from treec.ir.phrases import counted
from treec.view.wording import percent, rounded


def pooled(parts: Sequence[Stats | None]) -> Stats | None:
    """The statistics of several nodes' rows together, if each has some."""
    known = [stats for stats in parts if stats is not None]
    if not known or len(known) < len(parts):
        return None
    counts = [stats.counts for stats in known if stats.counts is not None]
    totals = tuple(map(sum, zip(*counts, strict=True))) if len(counts) == len(known) else None
    return Stats(sum(stats.weight for stats in known), totals)


def class_shares(model: Model, subtree: Subtree) -> Sequence[float]:
    """Each class's share of the rows or, if none were counted, a leaf's own probabilities; else nothing."""
    counts = subtree.stats.counts if subtree.stats else None
    if counts is not None and len(counts) == len(model.classes):
        total = sum(counts)
        return [count / total for count in counts] if total > 0 else ()
    return (isinstance(subtree, Leaf) and subtree.scores) or ()


def gives_classes(model: Model) -> bool:
    """Whether the leaves are classes, and not numbers such as a boosted classifier adds up."""
    return bool(model.classes) and (model.ensemble is None or all(tree.output is None for tree in model.trees))


def confidence(model: Model, leaf: Leaf) -> float | None:
    """The share of the class that the leaf gives."""
    shares = class_shares(model, leaf) if gives_classes(model) else ()
    return shares[model.classes.index(leaf.value)] if shares and leaf.value is not None else None


def share_of_rows(subtree: Subtree, root: Subtree) -> float | None:
    return subtree.stats.weight / root.stats.weight if subtree.stats and root.stats and root.stats.weight else None


def describe_rows(model: Model, subtree: Subtree, root: Subtree) -> list[str]:
    """Such as `421 rows (60.2%)`, or nothing if no rows were counted."""
    if subtree.stats is None:
        return []
    weight, share = subtree.stats.weight, None if subtree is root else share_of_rows(subtree, root)
    # Boosting through a link weighs each row by the curvature of its loss, and a library may record only that.
    is_boosted = model.training is None and model.ensemble is not None and model.ensemble.link != "identity"
    amount = f"weight {rounded(weight)}" if is_boosted or weight % 1 else counted(weight, "row")
    return [amount if share is None else f"{amount} ({percent(share)})"]


def describe_confidence(model: Model, leaf: Leaf) -> list[str]:
    return [] if (share := confidence(model, leaf)) is None else [f"confidence {percent(share)}"]
