"""Sums, votes and links agree with the model at any realistic magnitude."""

import random

import pytest

import treec
from tests.random_models import random_model
from tests.shell.interpreters import ALL, answers, assert_exact
from treec.ir import Branch, Condition, Ensemble, Feature, Leaf, Node, Numbers, Tree

FEATURES = (Feature("x", "number"),)


def steps(leaves, output=0):
    """The leaf numbered x."""
    branches = [Branch(Condition("x", Numbers.at_most(float(at))), leaf) for at, leaf in enumerate(leaves[:-1])]
    return Tree(Node(tuple(branches), leaves[-1]), output=output)


@pytest.mark.parametrize("name", ALL)
def test_random_ensembles(name):
    first = 100 * ALL.index(name)
    for seed in range(first, first + 15):
        options = [{}, {"raw": True}, {"style": "nested"}, {"style": "rules"}, {"merge": True}][seed % 5]
        assert_exact(name, random_model(seed, awkward=seed % 2, ensemble=True), **options)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(
    ("link", "classes", "outputs"),
    [
        *((link, (), 1) for link in ("identity", "sigmoid", "exp", "signed_square")),
        *(("sigmoid", ("a", "b"), 1), ("sigmoid", ("a", "b", "c"), 3), ("softmax", ("a", "b", "c"), 3)),
    ],
)
def test_links_from_tiny_scores_to_huge(name, link, classes, outputs):
    rng = random.Random(link)
    sizes = [0, 1e-12, 1e-6, 0.01, 1, 1, 5, 30, 200, 700, 720, 1e4, 1e9, 1e16]
    trees = [
        steps([Leaf(sign * size * rng.uniform(0.49, 0.5)) for size in sizes for sign in (1, -1)], at % outputs)
        for at in range(2 * outputs)
    ]
    assert_exact(name, treec.Model(FEATURES, tuple(trees), classes, Ensemble((0.0,) * outputs, link=link)))


@pytest.mark.parametrize("name", ALL)
def test_a_small_sum_is_exact_beside_huge_leaves(name):
    model = treec.Model(FEATURES, (steps([Leaf(0.000123), Leaf(-3e12)]),) * 1000, ensemble=Ensemble((0.0,)))
    assert [float(cell) for cell in answers(name, model, "x\n0\n1\n")] == pytest.approx([0.123, -3e15], rel=1e-12)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize(("ties", "winner"), [("first", "a"), ("last", "b")])
def test_tied_votes_follow_the_tie_rule(name, ties, winner):
    trees = tuple(steps([Leaf(label), Leaf("b")], output=None) for label in "aaabbb")
    model = treec.Model(FEATURES, trees, ("a", "b"), Ensemble((0.0, 0.0), divisor=6.0, ties=ties))
    assert answers(name, model, "x\n0\n1\n", proba=True) == [f"{winner},0.5,0.5", "b,0,1"]


def test_bash_takes_a_very_long_list_of_trees():
    model = treec.Model(FEATURES, (Tree(Leaf(0.5)),) * 50_000, ensemble=Ensemble((0.0,)))
    assert answers("bash", model, "x\n0\n") == ["25000"]


def test_bash_refuses_scores_that_would_overflow():
    model = treec.Model(FEATURES, (steps([Leaf(1e19), Leaf(0.0)]),), ensemble=Ensemble((0.0,)))
    with pytest.raises(treec.UnsupportedError, match="too large for Bash"):
        treec.compile(model, "bash")
    assert answers("mawk", model, "x\n0\n") == ["1e+19"]
