"""What must hold on every real engine. A test file for each engine subclasses `EngineSuite` and gives `connect`."""

import random
from contextlib import closing
from functools import reduce
from math import inf, nan
from operator import or_

import pytest

import treec
from tests.random_models import AWKWARD_TEXTS, random_model
from tests.sql import models
from treec.audit.comparison import Judge, Tally
from treec.emit.targets.sql.options import FORMS
from treec.engines.databases import scratch_engine
from treec.engines.engine import CodeError
from treec.engines.sql_code import ROW, TABLE, SqlCode
from treec.ir import Categories, Ensemble, Feature, Leaf, Numbers, Tree, answer, map_leaves

FEVER = """
tree fever
input temperature: number optional
if temperature is missing:
    return "unknown"
elif temperature >= 37.3:
    return "fever"
else:
    return "well"
"""
NEAR_TWINS = ["north", "North", "north ", " north", "nörth", "it's", "a\\b", "a\\", "😀", "😁", "${HOME}", "a\nb"]


def assert_matches(engine, model, rows, **options):
    """Like `verify`, but on the given rows alone."""
    source = treec.compile(model, "sql", **{**engine.options, **options})
    judge, tally = Judge(model), Tally(engine.name)
    tables = engine.run(source, model.inputs, rows)
    for row, *given in zip(rows, *tables, strict=True):
        expected = answer(model, row)
        assert all("prediction" in cells for cells in given)
        judge.record(tally, row, expected, judge.cells(expected), given)
    assert (tally.rows, tally.mismatches) == (len(rows), 0), tally.first


def stump(feature, values):
    return models.build(
        [Tree(models.fork(feature.name, values, Leaf("in"), Leaf("out")))], ("in", "out"), None, (feature,)
    )


def summed(model):
    """The stump as an ensemble of one tree."""
    root = map_leaves(model.root, lambda leaf: Leaf(float(leaf.value == "in")))
    return models.build([Tree(root)], (), Ensemble((0.0,)), model.features)


def predict_text(model, text):
    [feature] = model.inputs
    try:
        return answer(model, {feature.name: feature.read(text)}).prediction
    except treec.DataError:
        return None


class EngineSuite:
    dialect = None
    seeds = range(24)
    forms = FORMS
    decimal = "DECIMAL(10, 2)"
    long_decimal = "DECIMAL(38, 18)"
    has_nan = True

    @pytest.fixture
    def engine(self, connect):
        return scratch_engine(self.dialect, connect)

    @pytest.fixture
    def score(self, connect):
        """The model's predictions for some values in a column of one type, which is its only input."""

        def predictions(model, storage, values, **options):
            name = model.inputs[0].name
            source = treec.compile(model, "sql", dialect=self.dialect, table=TABLE, **options)
            with closing(connect()) as session:
                if storage == "decimal":
                    session.load("given", {ROW: "integer", name: "text"}, list(enumerate(values)))
                    self.create_as(session, f"SELECT {ROW}, CAST({name} AS {self.decimal}) AS {name} FROM given")
                else:
                    session.load(TABLE, {ROW: "integer", name: storage}, list(enumerate(values)))
                result = SqlCode.read(source).in_order(session.execute(source), model.inputs)
            return [cells["prediction"] for cells in result]

        return predictions

    def create_as(self, session, query):
        session.execute(f"\nCREATE VIEW {TABLE} AS {query}")

    def test_random_models_match_in_every_form_and_style(self, engine):
        for seed in self.seeds:
            rng = random.Random(seed)
            model = random_model(seed, awkward=seed % 2 == 0, ensemble=seed % 5 < 2)
            form = self.forms[seed // 2 % len(self.forms)]
            needs_no_table = form in ("expression", "function") or (form, self.dialect) == ("column", "duckdb")
            engine.options = {"dialect": self.dialect, "form": form, "table": None if needs_no_table else "my.table"}
            options = {"style": rng.choice([None, None, "rules"]), "merge": rng.random() < 0.3}
            options["raw" if model.ensemble else "explain"] = rng.random() < 0.3
            if model.ensemble and model.ensemble.link == "softmax" and form in ("expression", "function", "column"):
                options["proba"] = False
            found = treec.verify(model, engines=[engine], **options)
            assert found, (seed, form, options, found)

    def test_a_tree_300_deep(self, engine):
        rows = [
            {name: 500.0 if name != models.NAMES[at % 6] else at + 0.25 for name in models.NAMES} for at in range(300)
        ]
        assert_matches(
            engine, models.deep_tree(), [*rows, dict.fromkeys(models.NAMES, 500.0), *models.uniform_rows(20)]
        )

    def test_20_000_leaves(self, engine):
        assert_matches(engine, models.wide_tree(20_000), models.uniform_rows(100))

    def test_1_200_trees(self, engine):
        assert_matches(engine, models.boosted(1200, leaves=2), models.uniform_rows(30))

    @pytest.mark.parametrize(
        "model",
        [models.classifier(40), models.forest(4, 20), models.boosted(10, tuple("abcde"), "softmax")],
        ids=["tree", "forest", "boosted"],
    )
    def test_five_classes_with_probabilities(self, engine, model):
        assert_matches(engine, model, models.uniform_rows(50), proba=True)

    @pytest.mark.parametrize(("link", "classes"), [("sigmoid", ("a", "b")), ("softmax", ("a", "b", "c")), ("exp", ())])
    def test_huge_scores_do_not_overflow(self, engine, link, classes):
        model = models.boosted(6, classes, link, size=900.0)
        rows = [row for row in models.uniform_rows(60) if engine.holds({"": answer(model, row).prediction})]
        assert_matches(engine, model, rows, proba=bool(classes))

    def test_categories_compare_exactly_whatever_the_collation(self, engine):
        root = Leaf("other")
        for text in NEAR_TWINS:
            root = models.fork("place", Categories.of([text]), Leaf(text), root)
        model = models.build([Tree(root)], tuple(sorted([*NEAR_TWINS, "other"])), None, (Feature("place", "category"),))
        rows = [{"place": text} for text in [*NEAR_TWINS, "NORTH", "north  ", " ", None]]
        for form in {"view", "column"} & {*self.forms}:
            assert_matches(engine, model, rows, form=form, keep=(), table=None if form == "column" else TABLE)

    def test_names_stay_names(self, engine):
        root = Leaf(-1.0)
        for at, name in enumerate(AWKWARD_TEXTS):
            root = models.fork(name, Numbers.above(2.5), Leaf(float(at)), root)
        model = models.build([Tree(root)], features=tuple(Feature(name, "number") for name in AWKWARD_TEXTS))
        assert_matches(engine, model, [{name: 3.0 * (name == on) for name in AWKWARD_TEXTS} for on in AWKWARD_TEXTS])

    def test_numbers_in_columns_of_every_type(self, score):
        model = treec.parse(FEVER)
        expected = ["well", "fever", "unknown"]
        assert score(model, "integer", [37, 38, None]) == expected
        assert score(model, "decimal", ["37.29", "37.30", None]) == expected
        assert score(model, "double", [37.299999999999997 - 1e-14, 37.3, nan if self.has_nan else None]) == expected
        assert score(model, "integer", [37, 38, None], column_types={"*": "integer"}) == expected

    def test_a_declared_32_bit_column_gives_the_typed_numbers_answer(self, score):
        model, stored = treec.parse(FEVER), [37.29999542236328, 37.29999923706055]
        assert score(model, "single", stored) == ["well", "well"]
        assert score(model, "single", stored, column_types={"temperature": "float32"}) == ["well", "fever"]

    def test_numbers_in_a_declared_text_column(self, score):
        texts = ["37.3", " 4e1 ", "9", "", "?", "NA", "abc", "38 degrees"]
        expected = ["fever", "fever", "well", "unknown", "unknown", "unknown", None, None]
        assert score(treec.parse(FEVER), "text", texts, column_types={"temperature": "text"}) == expected

    @pytest.mark.parametrize("kind", ["whole cut", "equality", "flag", "code", "ensemble"])
    def test_numbers_in_an_undeclared_text_column_never_get_a_wrong_answer(self, score, kind):
        model = {
            "whole cut": stump(Feature("x", "number"), Numbers.above(37.0)),
            "equality": stump(Feature("x", "number"), Numbers.of([9.0, 37.0])),
            "flag": stump(Feature("x", "number"), Numbers.at_most(0.5)),
            "code": stump(Feature("x", "code"), Categories.of([9, 100])),
            "ensemble": summed(stump(Feature("x", "number"), Numbers.above(37.0))),
        }[kind]
        for texts in (["100", "9", "37.4", "9.0", "0.4", None], ["abc", "38 degrees", "9,5", "", "NA"]):
            try:
                given = score(model, "text", texts)
            except CodeError:
                continue
            for text, prediction in zip(texts, given, strict=True):
                assert prediction is None or prediction == predict_text(model, text), text

    def test_a_number_in_a_boolean_column(self, score):
        model = stump(Feature("flag", "number"), Numbers.above(0.5000000298023224))
        assert score(model, "boolean", [True, False, None]) == ["in", "out", "out"]
        assert score(model, "double", [0.6, 0.5, None]) == ["in", "out", "out"]

    def test_a_boolean_in_columns_of_every_type(self, score):
        feature = Feature("flag", "boolean")
        model = stump(feature, feature.values_of([True]))
        assert score(model, "boolean", [True, False, None]) == ["in", "out", "out"]
        assert score(model, "integer", [1, 0, None, 2]) == ["in", "out", "out", None]
        assert score(model, "text", ["Yes", " no", "", "maybe"]) == ["in", "out", "out", None]
        assert score(model, "text", ["1.0", " 0.0 ", "yes.0", ".0", "10"]) == ["in", "out", None, None, None]

    @pytest.mark.parametrize("column_types", [{}, {"flag": "decimal"}], ids=["undeclared", "declared"])
    @pytest.mark.parametrize("shape", [lambda model: model, summed], ids=["tree", "ensemble"])
    def test_a_boolean_in_a_decimal_column(self, score, shape, column_types):
        feature = Feature("flag", "boolean")
        for values in ([True], [False]):
            model = shape(stump(feature, feature.values_of(values)))
            expected = [predict_text(model, text) for text in ("true", "false", "")] + [None] * 4
            decimals = ["1.00", "0.00", None, "0.50", "1.05", "10.00", "-1.00"]
            assert score(model, "decimal", decimals, column_types=column_types) == expected

    def test_a_fraction_is_no_code(self, score):
        model = stump(Feature("zone", "code"), ~Categories.of([3, 4], missing=True))
        assert score(model, "double", [3.0, 5.0, 3.5, nan if self.has_nan else None]) == ["out", "in", None, "out"]

    def test_a_category_in_a_number_column(self, score):
        model = stump(Feature("zone", "category"), Categories.of(["2", "007"]))
        assert score(model, "double", [2.0, 7.0, 20.0, 2.5]) == ["in", "out", "out", "out"]
        assert score(model, "decimal", ["2.00", "7.00", "20.00", "2.50"]) == ["in", "out", "out", "out"]
        assert score(model, "text", ["2", "7", "007", "2.0"]) == ["in", "out", "in", "out"]

    def test_a_fraction_or_nan_in_a_categorys_number_column(self, score):
        model = stump(Feature("zone", "category"), Categories.of(["2.5", "10"], missing=True))
        assert score(model, "decimal", ["2.50", "10.00", "1.00", "2.05"]) == ["in", "in", "out", "out"]
        assert score(model, "double", [2.5, 1.0, nan if self.has_nan else None]) == ["in", "out", "in"]

    def test_a_listed_number_in_a_decimal_column(self, score):
        model = stump(Feature("x", "number"), Numbers.of([37.3, 9.0]))
        assert score(model, "decimal", ["37.30", "9.00", "37.00", "9.01"]) == ["in", "in", "out", "out"]

    @pytest.mark.parametrize("column_types", [{}, {"x": "decimal"}], ids=["undeclared", "declared"])
    @pytest.mark.parametrize("shape", [lambda model: model, summed], ids=["tree", "ensemble"])
    def test_a_long_decimal_on_a_threshold(self, score, shape, column_types):
        self.decimal = self.long_decimal
        rng = random.Random(0)
        numbers = sorted(rng.randrange(300_000) / 100 for _ in range(40))
        bands = (Numbers.at_least(low) & Numbers.at_most(high) for low, high in zip(*[iter(numbers)] * 2, strict=True))
        model = shape(stump(Feature("x", "number"), reduce(or_, bands)))
        texts = [*map(str, numbers), "-1"]
        assert score(model, "decimal", texts, column_types=column_types) == [predict_text(model, t) for t in texts]

    def test_integers_past_2_to_the_53_are_rounded_as_the_model_rounds_them(self, score):
        model = stump(Feature("big", "number"), Numbers.at_most(2.0**53))
        assert score(model, "integer", [2**53 + 1, 2**53 + 2]) == ["in", "out"]

    def test_a_test_for_infinity(self, engine):
        model = stump(Feature("x", "number"), Numbers.of([inf, -inf]))
        rows = [{"x": x} for x in (inf, -inf, 1.7976931348623157e308, -1.7976931348623157e308, 0.0, None)]
        assert_matches(engine, model, [row for row in rows if engine.holds(row)])

    def test_a_column_that_the_table_lacks_is_an_error(self, connect):
        model = stump(Feature("place", "category"), ~Categories.of(["north"]))
        with closing(connect()) as session:
            session.load(TABLE, {ROW: "integer"}, [[1]])
            with pytest.raises(CodeError, match="place"):
                session.execute(treec.compile(model, "sql", dialect=self.dialect, table=TABLE))

    def test_helper_columns_are_hidden_or_marked(self, connect):
        model = models.boosted(6, ("a", "b", "c"), "softmax")
        with closing(connect()) as session:
            session.load(TABLE, dict.fromkeys(models.NAMES, "double"), [[1.0] * 6])
            [cells] = session.execute(treec.compile(model, "sql", dialect=self.dialect, table=TABLE, proba=True))
        can_hide = self.dialect not in ("sqlite", "mysql")
        shown = [name for name in cells if can_hide or not name.startswith("_treec_")]
        assert shown == [*models.NAMES, "prediction", "p_a", "p_b", "p_c"]


class ServerSuite(EngineSuite):
    """Also `verify --database`, for an engine that has a URL."""

    list_tables = None

    @pytest.fixture
    def session(self, connect):
        with closing(connect()) as session:
            yield session

    def test_boundary_rows_run_on_the_server_and_leave_nothing(self, session):
        for seed in range(6):
            assert treec.verify(random_model(seed, awkward=True, ensemble=seed % 2), database=session.url)
        assert not session.execute(self.list_tables)

    @pytest.mark.parametrize("form", FORMS)
    def test_a_deployed_file_is_checked_without_being_deployed(self, session, tmp_path, form):
        model, path = treec.parse(FEVER), tmp_path / "model.sql"
        source = treec.compile(model, "sql", dialect=self.dialect, form=form, table="a.b", explain=True)
        session.load("patients", {"temperature": "double"}, [[37.35], [None]])
        for table in (None, "patients"):
            path.write_text(source)
            assert treec.verify(model, code=path, database=session.url, table=table)
            path.write_text(source.replace("37.3", "37.4"))
            assert treec.verify(model, code=path, database=session.url, table=table).mismatches
        assert len(session.execute(self.list_tables)) == 1

    def test_a_generated_column_reads_a_category_from_a_decimal_or_a_text(self, session):
        model = stump(Feature("zone", "category"), Categories.of(["2"]))
        for table, storage, expected in [("a", "DECIMAL(4, 2)", "in"), ("b", "VARCHAR(9)", "out")]:
            session.execute(f"CREATE TABLE {table} (zone {storage})")
            session.execute(f"INSERT INTO {table} VALUES ('2.00')")
            assert treec.verify(model, database=session.url, table=table)
            session.execute(treec.compile(model, "sql", dialect=self.dialect, form="column", table=table))
            assert session.execute(f"SELECT prediction FROM {table}") == [{"prediction": expected}]

    def test_the_users_table_fails_where_a_columns_type_changes_an_answer(self, session):
        model = treec.parse(FEVER)
        session.load("patients", {"temperature": "single"}, [[36.6], [37.3], [None]])
        where = {"database": session.url, "table": f"{session.database}.patients"}
        assert treec.verify(model, **where).results[0].first.row == {"temperature": 37.3}
        assert treec.verify(model, **where, column_types={"temperature": "float32"})
