"""Seeded random models and rows, with every kind of feature, guard, leaf and ensemble."""

import math
import random
from functools import reduce
from operator import or_

from treec import Model
from treec.ir import (
    And,
    Branch,
    Condition,
    Ensemble,
    Feature,
    Leaf,
    Node,
    Not,
    Numbers,
    Or,
    Tree,
    validate,
)

PLAIN_TEXTS = ["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta"]
AWKWARD_TEXTS = [
    *("it's", 'say "hi"', "two words", "line\nbreak", "$(echo no)", "`echo no`", "${HOME}", "a[0]", "back\\slash"),
    *("if", "class", "select", "None", "NA", "predict", "体温", "é", "*/ -- #", "a,b;c", "%s {0}", "007", '"""', "*"),
]
THRESHOLDS = [-1e6, -2.5, -1.0, 0.0, 1e-7, 0.1, 0.30000000000000004, 1.0, 2.45, 18.0, 37.3, 65.0, 123456789.125]
NUMBERS = [near for t in THRESHOLDS for near in (math.nextafter(t, -math.inf), t, math.nextafter(t, math.inf))]
CODES = [-1, 0, 1, 2, 12, 1000]


def random_model(seed, *, awkward=False, ensemble=False, depth=3):
    """One tree, or with `ensemble` several. With `awkward`, names, categories and labels are hard to quote."""
    rng = random.Random(seed)
    texts = AWKWARD_TEXTS if awkward else PLAIN_TEXTS
    hand_written = not ensemble and rng.random() < 0.5
    features = tuple(_feature(rng, name, texts, hand_written) for name in rng.sample(texts, rng.randint(1, 5)))
    classes = tuple(sorted(rng.choice([(), rng.sample(texts, 2), rng.sample(texts, 3), (2, 4), (False, True)])))

    def tree(leaf_classes, gaps):
        leaves = [_leaf(rng, leaf_classes) for _ in range(rng.randint(2, 5))] + [Leaf(None)] * gaps
        return _subtree(rng, features, leaves, rng.randint(0, depth), gaps, [])

    if not ensemble:
        return Model.wrap(validate(Model(features, (Tree(tree(classes, rng.random() < 0.5)),), classes)))
    count, gaps = rng.randint(1, 6), rng.random() < 0.15
    if classes and rng.random() < 0.4:
        trees = [Tree(tree(classes, gaps), output=None) for _ in range(count)]
        combined = Ensemble((0.0,) * len(classes), divisor=float(count))
    else:
        outputs = 1 if len(classes) == 2 and rng.random() < 0.7 else len(classes) or 1
        links = ["identity", "sigmoid", "exp", "signed_square"] if not classes else ["sigmoid", "softmax"][:outputs]
        trees = [Tree(tree((), gaps), rng.choice([1.0, 1.0, 0.3]), at % outputs) for at in range(count)]
        base = tuple(rng.choice([0.0, -0.5, 1.25]) for _ in range(outputs))
        divisor, scale = rng.choice([1.0, 3.0]), rng.choice([1.0, 2.0])
        combined = Ensemble(base, divisor, rng.choice(links), scale, rng.choice(["first", "last"]))
    return Model.wrap(validate(Model(features, tuple(trees), classes, combined)))


def random_rows(model, seed, count=60):
    """Rows on and beside the thresholds, with missing values and unseen categories."""
    rng = random.Random(seed)
    pools = {
        "number": [*NUMBERS, math.inf, -math.inf],
        "code": [*CODES, 77],
        "boolean": [False, True],
    }

    def value(feature):
        return None if rng.random() < 0.15 else rng.choice(pools.get(feature.kind) or [*feature.levels, "unseen"])

    return [{feature.name: value(feature) for feature in model.features} for _ in range(count)]


def _feature(rng, name, texts, hand_written):
    kind = rng.choice(["number", "number", "number", "category", "category", "code", "boolean"])
    levels = {"category": rng.sample(texts, 4), "code": rng.sample(CODES, 4)}.get(kind, ())
    closed = hand_written and bool(levels) and rng.random() < 0.5
    return Feature(name, kind, tuple(sorted(levels)), closed, required=hand_written and rng.random() < 0.5)


def _leaf(rng, classes):
    if not classes:
        return Leaf(rng.choice([0.0, 1.0, -0.25, round(rng.uniform(-3, 3), 2), rng.uniform(-3, 3)]))
    counts = [rng.randint(1, 9) for _ in classes]
    return Leaf(rng.choice(classes), rng.choice([None, tuple(count / sum(counts) for count in counts)]))


def _subtree(rng, features, leaves, depth, gaps, earlier):
    if depth <= 0:
        leaf = rng.choice(leaves)
        return Leaf(leaf.value, leaf.scores)
    if earlier and rng.random() < 0.15:
        return rng.choice(earlier)

    def child():
        return _subtree(rng, features, leaves, depth - rng.choice([1, 1, 1, 2]), gaps, earlier)

    branches = tuple(Branch(random_guard(rng, features), child()) for _ in range(rng.choice([1, 1, 1, 2, 3])))
    earlier.append(Node(branches, None if gaps and rng.random() < 0.2 else child()))
    return earlier[-1]


def random_guard(rng, features, depth=2):
    if depth and rng.random() < 0.3:
        parts = tuple(random_guard(rng, features, depth - 1) for _ in range(rng.randint(2, 3)))
        return rng.choice([And(parts), Or(parts), Not(parts[0])])
    feature = rng.choice(features)
    values = random_values(rng, feature)
    unknown = feature.unknown_values
    return Condition(feature.name, values - unknown, unknown) if unknown else Condition(feature.name, values)


def random_values(rng, feature):
    if rng.random() < 0.08:
        values = feature.values_of(())
    elif feature.kind == "number":
        low, high = sorted(rng.sample(THRESHOLDS, 2))
        shapes = [Numbers.at_most(low), Numbers.below(high), Numbers.at_least(low) & Numbers.below(high)]
        values = reduce(or_, rng.sample([*shapes, *shapes[:2], Numbers.of([low, high])], rng.choice([1, 1, 1, 2])))
    else:
        levels = feature.levels or (False, True)
        values = feature.values_of(rng.sample(levels, rng.randint(1, len(levels) - 1)))
    return (~values if rng.random() < 0.4 else values).with_missing(rng.random() < 0.3)
