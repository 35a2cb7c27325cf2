"""Options, columns and targets as users give them."""

from datetime import date
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import treec
from tests.learners.samples import mixed_table, outline, with_target
from tests.support import need_module
from treec import ir
from treec.cli.learn import parse_options

TABLE = with_target(mixed_table(100), "two")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_dept": 3}, "no option 'max_dept'; did you mean 'max_depth'"),
        ({"algorithm": "c4.5"}, "did you mean 'c45'"),
        ({"max_depth": -1}, "max_depth must be a whole number"),
        ({"min_leaf": 2.5}, "min_leaf must be a whole number"),
        ({"cp": float("nan")}, "cp must be a number"),
        ({"confidence": 0.1}, "confidence does not apply to cart"),
        ({"algorithm": "c45", "criterion": "gini"}, "criterion='gini' does not apply to c45"),
        ({"algorithm": "ctree", "prune": "cp"}, "prune='cp' does not apply to ctree"),
        ({"prune": "none", "cp": 0.1}, "cp does not apply with prune='none'"),
        ({"cp": 0.1, "ccp_alpha": 0.1}, "not both"),
        ({"algorithm": "c45", "task": "regression"}, "does not go with task='regression'"),
        ({"algorithm": "forest", "max_features": 9}, "max_features must be from 1 to 4"),
        ({"algorithm": "id3"}, "'x' holds numbers; use C4.5 .* --categorical"),
        ({"folds": 1}, "folds must be"),
        ({"folds": [1, 2]}, "folds must .* each of 100 rows"),
        ({"weights": "x"}, "row .*: weights must be numbers from 0 up"),
        ({"class_weight": {3: 1}}, "'3', which is not a class"),
        ({"ordered": {"colour": ["red"]}}, "not among its ordered levels"),
        ({"ignore": "two"}, "both used and ignored"),
        ({"categorical": "color"}, "did you mean 'colour'"),
        ({"holdout": 0.001}, "holdout=0.001 leaves no rows"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(treec.TreecError, match=message):
        treec.learn(TABLE, "two", **options)


def test_command_line_spellings():
    texts = {"ordered": ('size=S,"M,L"',), "class_weight": ("a=b=2,c=0.5",), "max_depth": "2,none", "folds": "part"}
    options = parse_options(texts | {"ignore": ("a,b", "c"), "cp": "0", "min_leaf": "3"})
    assert (options.ordered, options.class_weight) == ({"size": ("S", "M,L")}, {"a=b": 2, "c": 0.5})
    assert (options.max_depth, options.min_leaf, options.folds) == ([2, None], 3, "part")
    assert (options.ignore, options.prune) == (("a", "b", "c"), "cp")


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        ([2.0, 4.0] * 6, (2, 4)),
        ([True, False] * 6, (False, True)),
        (["b", "a", "", None] * 3, ("a", "b")),
        (pd.Categorical(["lo", "hi"] * 6, ["lo", "hi", "unused"], ordered=True), ("hi", "lo")),
        (["only"] * 12, ("only",)),
        (range(12), ()),
        ([0.5, 1.5] * 6, ()),
    ],
)
def test_the_task_is_inferred(values, classes):
    model = ir.validate(treec.learn(pd.DataFrame({"x": np.arange(12) % 2, "y": values}), "y"))
    assert [(type(label), label) for label in model.classes] == [(type(label), label) for label in classes]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (pd.array([1, 2, None, 3], "Int64"), "number"),
        ([Decimal("0.1"), Decimal("0.2"), None, Decimal(1)], "number"),
        (np.float32([0.1, 0.2, np.nan, -0.0]), "number"),
        ([True, False, None, None], "boolean"),
        (pd.Categorical([10, 20, None, 30]), "code"),
        (pd.Categorical([0.5, 1.5, None, 2.0]), "number"),
        (["007", "7", "", "NA"], "category"),
        ([1, "a", None, 2.5], "category"),
    ],
)
def test_each_kind_of_column_is_learned_exactly(cells, kind):
    table = pd.DataFrame({7: cells, "empty": None, "y": ["a", "b", "c", "c"]})
    model = ir.validate(treec.learn(table, "y", prune="none"))
    assert model.features[0].kind == kind
    assert list(model.predict(table)) == list(table["y"])


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45", "ctree", "chaid", "forest"])
@pytest.mark.parametrize("rows", [1, 2, 40])
def test_tables_with_nothing_to_learn(algorithm, rows):
    table = pd.DataFrame({"same": ["k"] * rows, "gaps": np.nan, "none": None, "y": (["a", "b"] * 20)[:rows]})
    model = ir.validate(treec.learn(table, "y", algorithm=algorithm))
    assert all(isinstance(tree.root, ir.Leaf) for tree in model.trees)


def test_identifiers_and_dates_are_left_out(caplog):
    useless = {
        "customer_id": np.arange(100) * 7 + 1000,
        "n": np.arange(100),
        "name": [f"p{row}" for row in range(100)],
        "when": pd.date_range("2020-01-01", periods=100),
        "day": [date(2020, 1, 1 + row % 9) for row in range(100)],
        "text": [f"2020-01-{1 + row % 9:02}" for row in range(100)],
    }
    table = TABLE.assign(**useless, store_id=np.arange(100) % 5, paid=np.arange(100) * 37 % 101)
    names = [feature.name for feature in treec.learn(table, "two").features]
    assert names == [*TABLE.columns[:-1], "store_id", "paid"]
    assert all(f"{name!r} is left out" in caplog.text for name in useless)
    assert [feature.name for feature in treec.learn(table, "two", features=["name"]).features] == ["name"]


def test_numbers_left_as_text_are_pointed_out(caplog):
    treec.learn(TABLE.assign(score=["1", "10", "?", "2"] * 25), "two")
    assert "'score' holds numbers and '?' as text" in caplog.text


def test_rows_with_no_target_are_dropped_and_counted(caplog):
    model = treec.learn(TABLE.assign(two=TABLE["two"].mask(TABLE.index < 3)), "two")
    assert model.training.rows == 97
    assert "dropped 3 rows with no 'two'" in caplog.text


def test_codes_in_a_file_are_numbers(tmp_path):
    (tmp_path / "shops.csv").write_text("zone,zip,y\n12,007,a\n12.0,007,a\n3,7,b\n?,7,b\n")
    model = treec.learn(tmp_path / "shops.csv", "y", categorical=["zone", "zip"], prune="none")
    assert (model.name, [feature.levels for feature in model.features]) == ("shops", [(3, 12), ("007", "7")])


def test_other_tables_give_the_same_tree():
    expected = outline(treec.learn(TABLE, "two"))
    assert outline(treec.learn(need_module("polars").from_pandas(TABLE), "two")) == expected
    assert outline(treec.learn(TABLE.drop(columns="two"), TABLE["two"].to_numpy())) == expected


def test_a_row_counter_is_found_though_rows_are_dropped():
    table = TABLE.assign(n=np.arange(1, 101), two=TABLE["two"].mask(np.arange(100) == 40))
    assert "n" not in [feature.name for feature in treec.learn(table, "two").features]


def test_amounts_are_not_silently_taken_for_classes(caplog):
    with pytest.raises(treec.OptionError, match="algorithm='c45' is for classes, but 'y' holds amounts"):
        treec.learn(TABLE.assign(y=np.arange(100) / 8), "y", algorithm="c45")
    assert len(treec.learn(TABLE.assign(y=np.arange(100) % 26), "y", algorithm="c45").classes) == 26
    assert "each of the 26 numbers in 'y' is a class" in caplog.text


@pytest.mark.parametrize(("options", "meant"), [({"n_estimators": 5}, "trees"), ({"algorithm": "J48"}, "c45")])
def test_another_program_s_word_gets_a_hint(options, meant):
    with pytest.raises(treec.OptionError, match=f"did you mean '{meant}'"):
        treec.learn(TABLE, "two", **options)


def test_prune_wants_a_model():
    with pytest.raises(treec.OptionError, match="expected a treec model, not str"):
        treec.prune("model.json", 0.1)


@pytest.mark.parametrize(
    "form",
    [
        "{} Jan 2024",
        "Jan {}, 2024",
        "September {}th, 2024",
        "0{}-JAN-24",
        "0{}JAN2024:10:00:00",
        "2024-Jan-0{}",
        "Wed, {} Sept. 2024 10:00 GMT",
        "Wed Jan  {} 10:00:00 UTC 2024",
        "Jan {}, 2024, 9:30 AM",
        "March 202{}",
    ],
)
def test_dates_with_month_names_are_left_out(form, caplog):
    model = treec.learn(TABLE.assign(on=[form.format(1 + row % 9) for row in range(100)]), "two")
    assert "'on' is left out, since it holds dates" in caplog.text
    assert "on" not in [feature.name for feature in model.features]


@pytest.mark.parametrize(
    "names", [["Jan", "May"], ["Mark 2024", "Junior 2024"], ["May 12", "Jun 13"], ["DEC10", "MAR20"]]
)
def test_names_of_months_are_categories(names):
    assert treec.learn(TABLE.assign(on=names * 50), "two").features[-1].name == "on"


def test_a_series_in_another_order_is_refused():
    shuffled, values = TABLE.sample(frac=1, random_state=0), pd.Series(np.arange(100) % 3 + 1)
    for given in ({"target": TABLE["two"]}, {"target": "two", "weights": values}, {"target": "two", "folds": values}):
        with pytest.raises(treec.DataError, match=r"row labels in another order; .*\.loc\[table\.index\]"):
            treec.learn(shuffled, **given)
    with pytest.raises(treec.DataError, match="the column 'two' has the table's row labels in another order"):
        treec.learn({"x": shuffled["x"], "two": TABLE["two"]}, "two")
    expected, features = outline(treec.learn(shuffled, "two")), shuffled.drop(columns="two")
    assert outline(treec.learn(features, shuffled["two"])) == expected
    assert outline(treec.learn(features, shuffled["two"].set_axis(range(50, 150)))) == expected
    assert outline(treec.learn(pa.table(features), shuffled["two"])) == expected


def test_an_estimator_matches_rows_by_position_as_scikit_learn_does():
    need_module("sklearn")
    table = pd.DataFrame({"x": np.arange(20) % 2}, np.arange(20)[::-1])
    assert treec.TreeClassifier().fit(table, pd.Series(np.arange(20) % 2)).predict(table).tolist() == [0, 1] * 10


@pytest.mark.parametrize(
    ("values", "levels"),
    [(["a", None, "b"], ("a", "b")), (["a", "a", "b"], ("a", "b")), ([1.0, np.nan, 2.0], (1, 2))],
)
def test_an_arrow_dictionary_can_hold_anything(values, levels):
    chunks = [pa.DictionaryArray.from_arrays(*each) for each in (([0, 1, 2], values), ([2, 1, 0], values[::-1]))]
    for cells in (pa.chunked_array(chunks[:1]), pa.chunked_array(chunks)):
        table = pa.table({"x": cells, "y": ["p", "p", "q"] * cells.num_chunks})
        for data in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
            model = treec.learn(data, "y", prune="none", categorical="x")
            assert model.features[0].levels == levels
            assert model.predict(data).tolist() == table["y"].to_pylist()


@pytest.mark.parametrize("make", [list, lambda ids: pa.array([each.bytes for each in ids], pa.uuid())])
def test_uuids_are_text(make, caplog):
    ids = [UUID(int=row) for row in range(100)]
    table = {"key": make(ids), "shop": make(ids[:2] * 50), "y": ["p", "q"] * 50}
    model = treec.learn(table, "y")
    assert "'key' is left out, since it only identifies a row" in caplog.text
    assert model.features[0].levels == (str(ids[0]), str(ids[1]))
    assert model.predict(table).tolist() == table["y"]
