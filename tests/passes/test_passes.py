"""Every pass keeps a tree's answers, and does what it is for."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from tests.random_models import random_model, random_rows
from treec.emit.statements import statements
from treec.emit.targets.tree import SYNTAX
from treec.ir import Condition, Feature, Leaf, Node, Numbers, Tree, bottom_up, find_leaf, truth
from treec.ir.phrases import phrase, phrase_value
from treec.passes.arrange import arrange
from treec.passes.flatten import flatten
from treec.passes.graph import decision_graph, fork, share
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


def tree(body):
    return treec.parse(
        "".join(f"input {name}: number optional\n" for name in "abc") + "input t: text optional\n" + body
    )


def written(root):
    return " ".join(line.strip() for line in statements(root, SYNTAX, phrase, lambda leaf: [phrase_value(leaf.value)]))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if a > 5:\n if a > 3: return 1\n else: return 2\nelse: return 3", "if a > 5: 1 else: 3"),
        (
            "if a >= 18:\n if 18 <= a < 65: return 1\n else: return 2\nelse: return 2",
            "if a >= 18: if a < 65: 1 else: 2 else: 2",
        ),
        ("if a > 5:\n if b > 3: return 1\n else: return 1\nelse: return 1", "1"),
        ("if a < 1: return 1\nelif a < 2: return 1\nelse: return 2", "if a < 2: 1 else: 2"),
        (
            "if t == x: return 1\nelif t == y: return 2\nelif t == z: return 1\nelse: return 2",
            'if t in {"x", "z"}: 1 else: 2',
        ),
    ],
)
def test_simplify_drops_decided_tests_and_joins_outcomes(body, expected):
    assert written(simplify(tree(body).root)) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if a > 1: return 1\nelif b > 1: return 1\nelif c > 1: return 1\nelse: return 2", "a > 1 or b > 1 or c > 1"),
        ("if a > 1:\n if b > 1: return 1\n else: return 2\nelse: return 2", "a > 1 and b > 1"),
    ],
)
def test_merge_joins_the_ways_to_one_outcome(body, expected):
    assert written(merge(simplify(tree(body).root))) == f"if {expected}: 1 else: 2"


def test_a_flat_list_has_one_condition_a_feature():
    model = tree("if a > 1:\n if a < 5 and (b > 1 or c > 1): return 1\n else: return 2\nelse: return 3")
    assert written(flatten(model.root)).startswith(
        "if 1 < a < 5 and b > 1: 1 elif 1 < a < 5 and c > 1: 1 elif a > 1: 2"
    )


def test_a_small_graph_with_astronomically_many_paths_compiles_nested_and_is_refused_as_rules():
    root = Leaf(0.0)
    for at in range(80):
        left, right = (fork(Condition(f"y{at}", Numbers.at_most(cut)), root, Leaf(cut)) for cut in (1.0, 2.0))
        root = fork(Condition(f"x{at}", Numbers.at_most(0.0)), left, right)
    model = treec.Model(tuple(Feature(f"{name}{at}", "number") for at in range(80) for name in "xy"), (Tree(root),))
    assert treec.verify(model, targets=["python"])
    for target, options in [("python", {"style": "rules"}), ("python", {"explain": True}), ("tree", {}), ("sql", {})]:
        with pytest.raises(treec.UnsupportedError):
            treec.compile(model, target, **options)


def test_a_reason_says_why_there_is_no_answer_and_not_that_inputs_were_valid():
    model = treec.parse("input a: number\ninput k: {x, y}\nif k in {x, y}:\n if a > 1: return 1")
    rows = [{"a": 2.0, "k": "x"}, {"a": None, "k": "x"}, {"a": 0.0, "k": "x"}]
    reasons = [find_leaf(explained(model), row).reason.text for row in rows]
    assert reasons == ["a > 1", "no answer: a is missing", "no answer: no branch takes this row"]


def test_a_rule_leaves_out_what_another_part_of_it_implies():
    model = treec.parse("input a: number\ninput b: number\nif a > 1 and b > 1: return 1\nelse: return 2")
    assert str(model.rules()[1]) == "if a <= 1 or b <= 1 then 2"
