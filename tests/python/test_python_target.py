"""The emitted Python, run in this process. `test_exact.py` runs it as a script, beside the other targets."""

import random
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES
from treec.emit.targets.python import bitmask, branches
from treec.ir import Branch, Condition, Ensemble, Feature, Leaf, Model, Node, Numbers, Tree, answer

SHAPES = [{}, {"style": "rules"}, {"merge": True}, {"style": "rules", "merge": True}]
seeds = st.integers(0, 10**6)


def module_of(model, **options):
    namespace = {"__name__": "emitted"}
    exec(treec.compile(model, "python", **options), namespace)
    return namespace


def assert_agrees(model, rows, **options):
    module = module_of(model, **options)
    tuples = [tuple(row[name] for name in module["FEATURES"]) for row in rows]
    answers = [answer(model, row) for row in rows]
    assert module["predict_many"](tuples) == [expected.prediction for expected in answers]
    assert [module["predict_row"](row) for row in rows] == [expected.prediction for expected in answers]
    if model.classes:
        assert [module["predict_proba"](*row) for row in tuples] == [expected.probabilities for expected in answers]
    return module


@pytest.mark.parametrize("options", SHAPES)
@settings(max_examples=120)
@given(seed=seeds, awkward=st.booleans(), ensemble=st.booleans())
def test_every_number_is_the_models_to_the_last_bit(options, seed, awkward, ensemble):
    model = random_model(seed, awkward=awkward, ensemble=ensemble)
    assert_agrees(model, random_rows(model, seed), **options)


def plain_ensemble(seed, trees, depth):
    """Two-way splits on one condition each, as the bitmask shape needs."""
    rng = random.Random(seed)
    model = random_model(seed, awkward=True, ensemble=True, depth=4)
    tests = [test for test in model.conditions if len(getattr(test.values, "cuts", ())) < 2]
    tests += [Condition("x", Numbers.at_most(rng.random(), rng.random() < 0.5)) for _ in range(30)]

    def grow(levels):
        if not levels or rng.random() < 0.05:
            return Leaf(rng.uniform(-1, 1))
        return Node((Branch(rng.choice(tests), grow(levels - 1)),), grow(levels - 1))

    refusing = Node((Branch(Condition("x", Numbers.at_most(65.0, True)), Leaf(1.0)),))
    roots = [refusing, *(grow(depth) for _ in range(trees))]
    features = (*model.features, Feature("x", "number"))
    parts = tuple(Tree(root, 0.1, at % 3) for at, root in enumerate(roots))
    return Model(features, parts, (1, 2, 3), Ensemble((0.0, 0.5, -0.5), link="softmax"))


@settings(max_examples=60)
@given(seed=seeds, depth=st.integers(1, 7))
def test_the_bitmask_shape_is_exact(seed, depth):
    model = plain_ensemble(seed, 9, depth)
    rng = random.Random(seed)
    rows = [{**row, "x": rng.choice([row["x"], rng.random()])} for row in random_rows(model, seed, 100)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bitmask, "TEST_COST", 1e9)
        module = assert_agrees(model, rows)
    assert "_TREES" in module


def test_many_trees_get_the_bitmask_shape_unless_a_style_is_asked_for():
    model = plain_ensemble(1, 90, 6)
    assert "_TREES" in module_of(model)
    assert "_TREES" not in module_of(model, style="nested")


@settings(max_examples=60)
@given(seed=seeds)
def test_an_ensemble_split_over_several_functions_is_exact(seed):
    model = random_model(seed, ensemble=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(branches, "MAX_LINES", 5)
        patch.setattr(branches, "MAX_CHAINED", 3)
        assert_agrees(model, random_rows(model, seed), style="nested")


@pytest.mark.parametrize("operator", ["<", "<=", ">", ">="])
@pytest.mark.parametrize("threshold", ["0.1", "0.3", "2.45", "37.3", "2.5", "-0.7", "9007199254740992"])
def test_any_kind_of_number_counts_as_its_double(operator, threshold):
    model = treec.parse(f"input x: number optional\nif x {operator} {threshold}: return 1\nelse: return 0")
    predict = module_of(model)["predict"]
    narrow = np.float32(threshold)
    given = [narrow, np.nextafter(narrow, np.float32("inf")), np.nextafter(narrow, np.float32("-inf"))]
    for value in [*given, Decimal(threshold), threshold, 2**53 + 1, np.int64(2), True, None, "", Decimal("NaN")]:
        assert predict(value) == answer(model, {"x": model.features[0].read(value)}).prediction, value


def test_the_quarantine_module_reads_its_inputs_as_the_model_does():
    module = module_of(treec.load(EXAMPLES / "quarantine.tree"))
    predict = module["predict"]
    assert module["FEATURES"] == ("temperature", "contact")
    assert [predict(36.5, no) for no in (False, "no", "FALSE", 0, "0", np.False_)] == ["go home"] * 6
    assert [predict(36.5, yes) for yes in (True, " Yes ", 1.0, np.True_)] == ["quarantine"] * 4
    assert [predict(missing, False) for missing in (None, float("nan"), "", "?", "NA", pd.NA)] == [None] * 6
    assert predict(temperature=None, contact=True) == "quarantine"
    assert module["predict_proba"](38, False) == (0.0, 1.0)


@pytest.mark.parametrize("row", [("abc", False), ("1_0", False), ("٣", False), ([1], False), (37, "maybe"), (37, 2)])
def test_a_value_of_the_wrong_type_is_an_error_that_names_the_feature(row):
    predict = module_of(treec.load(EXAMPLES / "quarantine.tree"))["predict"]
    with pytest.raises(ValueError, match="'contact' must be" if row[0] == 37 else "'temperature' must be a number"):
        predict(*row)


def test_by_name_only_the_tested_inputs_are_needed():
    predict_row = module_of(treec.parse("input a: number\ninput b: number\nif b > 1: return 5"))["predict_row"]
    assert predict_row({"b": 2, "other": "x"}) == 5
    with pytest.raises(ValueError, match="no 'b'"):
        predict_row({"a": 2})


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Decimal(10**35 + 1), str(10**35 + 1)),
        (Decimal("0.000"), "0"),
        (np.float32(2), "2"),
        (np.float32(0.1), "0.1"),
        (np.int64(2**60 + 1), str(2**60 + 1)),
        (np.True_, "true"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    ],
)
def test_a_value_that_is_not_text_is_the_category_that_it_prints_as(value, text):
    model = treec.parse(f'input k: text\nif k == "{text}": return 1\nelse: return 0')
    assert module_of(model)["predict"](value) == model.predict({"k": value})[0] == 1


def test_a_number_names_a_category_by_its_value_whatever_its_type():
    model = treec.parse('input k: text\nif k == "20": return 1\nelse: return 0')
    for value in (20, 20.0, Decimal("20.00"), Decimal("2E+1")):
        assert module_of(model)["predict"](value) == model.predict({"k": value})[0] == 1
