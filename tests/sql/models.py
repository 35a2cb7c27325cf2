"""Models that are hard on a database."""

import random

from treec import Model
from treec.ir import Branch, Condition, Ensemble, Feature, Leaf, Node, Numbers, Tree, validate

NAMES = [f"x{at}" for at in range(6)]
FEATURES = tuple(Feature(name, "number") for name in NAMES)


def build(trees, classes=(), ensemble=None, features=FEATURES):
    return Model.wrap(validate(Model(features, tuple(trees), classes, ensemble)))


def fork(name, values, yes, no):
    return Node((Branch(Condition(name, values), yes),), no)


def balanced(rng, leaves, make_leaf, box=None):
    """Every leaf can be reached, so that simplifying leaves the tree its size."""
    if leaves == 1:
        return make_leaf()
    box = box or dict.fromkeys(NAMES, (0.0, 100.0))
    name = rng.choice(NAMES)
    low, high = box[name]
    cut = round(low + (high - low) * rng.uniform(0.4, 0.6), 6)
    below = balanced(rng, leaves // 2, make_leaf, {**box, name: (low, cut)})
    above = balanced(rng, leaves - leaves // 2, make_leaf, {**box, name: (cut, high)})
    return fork(name, Numbers.at_most(cut, rng.random() < 0.5), below, above)


def wide_tree(leaves):
    rng = random.Random(0)
    return build([Tree(balanced(rng, leaves, lambda: Leaf(rng.uniform(-9, 9))))])


def deep_tree(depth=300):
    """The long side alternates, so no chain of WHENs can follow it as written."""
    node = Leaf(0.5)
    for level in reversed(range(depth)):
        name, leaf = NAMES[level % 6], Leaf(float(level))
        if level % 2:
            node = fork(name, Numbers.at_most(1000.5 - level, True), node, leaf)
        else:
            node = fork(name, Numbers.at_most(level + 0.5), leaf, node)
    return build([Tree(node)])


def boosted(trees, classes=(), link="identity", leaves=4, size=1.0):
    rng = random.Random(1)
    outputs = len(classes) if len(classes) > 2 else 1
    roots = [balanced(rng, leaves, lambda: Leaf(rng.uniform(-size, size))) for _ in range(trees)]
    combined = Ensemble((0.25,) * outputs, link=link)
    return build([Tree(root, 1.0, at % outputs) for at, root in enumerate(roots)], classes, combined)


def class_leaves(rng, classes):
    def make_leaf():
        counts = [rng.randint(0, 3) + (at == 0) for at in rng.sample(range(len(classes)), len(classes))]
        return Leaf(classes[counts.index(max(counts))], tuple(count / sum(counts) for count in counts))

    return make_leaf


def classifier(leaves, classes=tuple("abcde")):
    rng = random.Random(2)
    return build([Tree(balanced(rng, leaves, class_leaves(rng, classes)))], classes)


def forest(trees, leaves, classes=tuple("abcde")):
    rng = random.Random(3)
    roots = [balanced(rng, leaves, class_leaves(rng, classes)) for _ in range(trees)]
    return build([Tree(root, output=None) for root in roots], classes, Ensemble((0.0,) * len(classes), float(trees)))


def uniform_rows(count):
    rng = random.Random(4)
    return [{name: None if rng.random() < 0.05 else rng.uniform(0, 100) for name in NAMES} for _ in range(count)]
