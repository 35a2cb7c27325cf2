import json
import random
from dataclasses import replace

import pytest

import treec
from tests.audit.small_trees import ROWS, long_list, pigeonholes, prediction, small_text, small_tree
from tests.random_models import random_model, random_rows
from tests.support import run_treec
from treec.ir import Branch, Condition, Ensemble, Feature, Leaf, Model, Node, Numbers, Tree, answer, truth
from treec.passes.flatten import flatten
from treec.passes.merge import merge
from treec.passes.simplify import simplify


def edited(seed, guard_depth):
    """A tree, and another: unrelated, or with one small edit."""
    text, rng = small_text(seed, guard_depth), random.Random(seed)
    edit = rng.choice([("<=", "<"), ("return 2", "return 3"), (" and ", " or "), (" optional", ""), None])
    return treec.parse(text), treec.parse(text.replace(*edit, 1)) if edit else small_tree(seed + 1, guard_depth)


def tree_and_list(seed, guard_depth):
    """A plain tree, and a long list of rules or its own flat form."""
    tree = small_tree(seed, guard_depth)
    return tree, treec.parse(long_list(seed)) if seed % 4 else replace(tree, trees=(Tree(flatten(tree.root)),))


@pytest.mark.parametrize(("pair", "guard_depth", "count"), [(edited, 0, 80), (edited, 2, 80), (tree_and_list, 0, 12)])
def test_the_regions_hold_each_differing_row_once_and_no_other(pair, guard_depth, count):
    verdicts = set()
    for seed in range(count):
        old, new = pair(seed, guard_depth)
        result = treec.diff(old, new)
        for row in ROWS:
            answers = answer(old, row).prediction, answer(new, row).prediction
            holding = [(region.old, region.new) for region in result.regions if truth(region.guard, row)]
            assert holding == ([] if answers[0] == answers[1] else [answers]), seed
        for region in result.regions:
            assert (prediction(old, region.example), prediction(new, region.example)) == (region.old, region.new)
        assert result.equal is (not result.regions) and result.complete
        verdicts.add(result.equal)
    assert verdicts == {False, True}


@pytest.mark.parametrize("rewrite", [simplify, merge, flatten, lambda root: flatten(root, merge=True)])
def test_a_tree_equals_its_rewritten_self(rewrite):
    for seed in range(60):
        for model in (small_tree(seed), random_model(seed, awkward=True)):
            assert treec.diff(model, replace(model, trees=(Tree(rewrite(model.root)),))).equal, seed


def test_rows_of_data_are_counted_by_region():
    for seed in range(12):
        old, new = edited(seed, 2)
        result = treec.diff(old, new, {name: [row[name] for row in ROWS] for name in ROWS[0]})
        assert result.affected == sum(answer(old, row).prediction != answer(new, row).prediction for row in ROWS)
        assert [r.rows for r in result.regions] == [sum(truth(r.guard, row) for row in ROWS) for r in result.regions]


def stump(kind, test, yes=1, no=2):
    return treec.parse(f"input x: {kind} optional\nif {test}: return {yes}\nelse: return {no}")


@pytest.mark.parametrize(
    ("old", "new", "equal"),
    [
        (("code", "x in {1, 2}"), ("number", "0.5 < x <= 2.5"), True),
        (("code", "x not in {1, 2}"), ("number", "x < 1 or x > 2"), True),
        (("code", "x in {1, 2}"), ("number", "0.5 < x <= 3.5"), False),
        (("code", "x in {1, 2}"), ("number", "x <= 2.5"), False),
        (("boolean", "x"), ("number", "x > 0.5"), True),
        (("boolean", "x"), ("code", "x == 0"), False),
        (("text", 'x == "2"'), ("code", "x == 2"), True),
        (("text", 'x != "2"'), ("number", "x != 2"), True),
        (("text", 'x == "2"'), ("number", "x >= 2"), False),
        (("{yes, no}", "x == yes"), ("boolean", "x"), True),
        (("{yes, no}", "x == no"), ("boolean", "x"), False),
    ],
)
def test_an_input_may_be_of_another_kind_in_each_model(old, new, equal):
    for first, second in ((stump(*old), stump(*new)), (stump(*new), stump(*old))):
        result = treec.diff(first, second)
        assert result.equal is equal
        for region in result.regions:
            assert (prediction(first, region.example), prediction(second, region.example)) == (region.old, region.new)


def test_data_is_read_as_predict_reads_it(tmp_path):
    (tmp_path / "data.csv").write_text("x\nNorth\n")
    with pytest.raises(treec.DataError, match="line 2"):
        treec.diff(stump("{north, south}", "x == north"), stump("{north, south}", "x == south"), tmp_path / "data.csv")


def test_kinds_with_nothing_in_common_are_refused():
    with pytest.raises(treec.UnsupportedError, match="'north' has no counterpart"):
        treec.diff(stump("text", "x == north"), stump("number", "x > 1"))


def test_labels_compare_by_value():
    assert treec.diff(treec.parse("classes {2, 4}\nreturn 2"), treec.parse("return 2.0")).equal
    assert treec.diff(treec.parse("return true"), treec.parse("return 1")).equal is False


def test_astronomically_many_paths():
    features = tuple(Feature(f"x{at}", "number") for at in range(60))

    def parity(turned, cuts):
        even, odd = Leaf(0.0), Leaf(1.0)
        for feature, cut in zip(features, cuts, strict=True):
            test = Condition(feature.name, ~Numbers.above(cut) if turned else Numbers.above(cut))
            stay, flip = Node((Branch(test, even),), odd), Node((Branch(test, odd),), even)
            even, odd = (stay, flip) if turned else (flip, stay)
        return Model(features, (Tree(even),))

    assert treec.diff(parity(False, [0] * 60), parity(True, [0] * 60)).equal
    result = treec.diff(parity(False, [0] * 60), parity(True, [1] + [0] * 59), limit=5)
    assert (result.equal, result.complete, [r.example["x0"] for r in result.regions]) == (False, False, [1] * 5)


def test_a_problem_too_hard_for_the_budget_is_undecided():
    text = pigeonholes(13)
    assert treec.diff(treec.parse(text), treec.parse(text.replace("apart", "other")), budget=0.5).equal is None


def test_ensembles_are_searched():
    for seed in range(6):
        model = random_model(seed, ensemble=True)
        assert treec.diff(model, model).equal
        other = replace(model, trees=model.trees[1:] or model.trees * 2)
        result = treec.diff(model, other)
        assert result.equal is not True and "searched, not proved" in result.summary
        assert all(
            prediction(model, r.example) == r.old != r.new == prediction(other, r.example) for r in result.regions
        )
        if any(answer(model, row)[0] != pytest.approx(answer(other, row)[0]) for row in random_rows(model, seed)):
            assert result.equal is False


def test_a_search_that_finds_nothing_is_no_proof():
    tree = stump("number", "x > 1")
    result = treec.diff(tree, replace(tree, ensemble=Ensemble((0.0,))))
    assert (result.equal, result.method) == (None, "search")


def test_the_command(tmp_path):
    for name, limit in (("old", "< 18"), ("new", "<= 18")):
        (tmp_path / f"{name}.tree").write_text(f'input age: number\nif age {limit}: return "child"')
    same = run_treec("diff", "old.tree", "old.tree", "--json", cwd=tmp_path)
    assert (same.returncode, json.loads(same.stdout)["equal"], json.loads(same.stdout)["regions"]) == (0, True, [])
    changed = run_treec(
        "diff", "old.tree", "new.tree", "--json", "--data", "-", stdin="age\n17\n18\n18\n", cwd=tmp_path
    )
    result = json.loads(changed.stdout)
    assert (changed.returncode, result["equal"], result["rows"], result["affected"]) == (1, False, 3, 2)
    assert result["regions"] == [{"old": None, "new": "child", "example": {"age": 18}, "rule": "age == 18", "rows": 2}]
