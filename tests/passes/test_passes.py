"""Every pass keeps a tree's answers, and does what it is for."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.random_models import random_model, random_rows
from treec.ir import Condition, Node, bottom_up, find_leaf, truth
from treec.passes.arrange import arrange
from treec.passes.flatten import flatten
from treec.passes.graph import decision_graph, share
from treec.passes.merge import merge
from treec.passes.rules import decision_list, explained
from treec.passes.simplify import simplify

seeds = st.integers(0, 10**6)

PASSES = {
    "simplify": simplify,
    "graph": decision_graph,
    "merge": lambda root: merge(simplify(share(root))),
    "arrange": lambda root: arrange(simplify(root), 0),
    "flatten": flatten,
    "flatten and merge": lambda root: flatten(simplify(root), merge=True),
}


@pytest.mark.parametrize("name", PASSES)
@settings(max_examples=300)
@given(seed=seeds)
def test_a_pass_keeps_every_answer(name, seed):
    model = random_model(seed)
    rewritten = PASSES[name](model.root)
    for row in random_rows(model, seed):
        assert find_leaf(rewritten, row).outcome == find_leaf(model.root, row).outcome


@given(seed=seeds)
def test_a_graph_tests_one_feature_at_a_time_and_has_no_equal_nodes(seed):
    nodes = [node for node in bottom_up(decision_graph(random_model(seed).root)) if isinstance(node, Node)]
    assert all(len(node.branches) == 1 and isinstance(node.branches[0].guard, Condition) for node in nodes)
    assert len({(node.branches[0].guard, *node.children) for node in nodes}) == len(nodes)


@settings(max_examples=300)
@given(seed=seeds)
def test_the_first_rule_that_holds_gives_the_answer_and_the_reason(seed):
    model = random_model(seed)
    rules, with_reasons = decision_list(model.root), explained(model)
    for row in random_rows(model, seed):
        holding = [rule for rule in rules if truth(rule.guard, row)]
        leaf = find_leaf(model.root, row)
        assert (holding[0].prediction if holding else None) == leaf.value == find_leaf(with_reasons, row).value
        assert (holding[0].number if holding else None) == find_leaf(with_reasons, row).reason.rule
        assert not any(rule.stands_alone for rule in holding[1:])
