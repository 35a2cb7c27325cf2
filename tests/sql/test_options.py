import re
import sqlite3

import jinja2
import pytest

import treec
from tests.sql import models
from tests.sql.suite import FEVER, stump
from tests.support import EXAMPLES, run_treec
from treec.ir import And, Branch, Categories, Condition, Feature, Leaf, Node, Numbers, Or, Tree

QUARANTINE = EXAMPLES / "quarantine.tree"


def sql(model=None, **options):
    return treec.compile(model or treec.parse(FEVER), "sql", **options)


def test_the_command_names_keeps_and_maps_columns():
    done = run_treec(
        *("compile", QUARANTINE, "--to", "sql", "--table", 'main."a.b"', "--as", "view", "--name", "advice"),
        *("--keep", "id", "--output-name", "what to do", "--column", "temperature=temp C"),
        *("--column-type", "temp C=REAL", "--column-type", "contact=boolean"),
    )
    database = sqlite3.connect(":memory:")
    database.executescript(f'CREATE TABLE "a.b" AS SELECT 7 AS id, 38 AS "temp C", 0 AS contact; {done.stdout}')
    cursor = database.execute("SELECT * FROM advice")
    assert [column[0] for column in cursor.description] == ["id", "what to do"]
    assert cursor.fetchall() == [(7, "quarantine")]
    assert "CAST" not in done.stdout


@pytest.mark.parametrize(
    "model", [treec.parse(FEVER), models.boosted(5), models.boosted(5, ("a", "b"), "sigmoid"), models.forest(3, 4)]
)
def test_an_expression_can_be_pasted_into_a_query(model):
    columns = ", ".join(f"40 AS {feature.name}" for feature in model.features)
    [(got,)] = sqlite3.connect(":memory:").execute(f"SELECT {sql(model)} FROM (SELECT {columns})")
    assert got == treec.ir.answer(model, {feature.name: 40.0 for feature in model.features}).prediction


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "postgress"}, "did you mean 'postgres'"),
        ({"form": "veiw"}, "did you mean 'view'"),
        ({"form": "view"}, "give --table"),
        ({"keep": ["id"]}, "--keep applies to"),
        ({"name": "risk"}, "--output-name"),
        ({"form": "function"}, "SQLite has no functions.*--as view"),
        ({"form": "column", "dialect": "spark"}, "no generated columns"),
        ({"form": "column", "dialect": "duckdb", "table": "t"}, "leave out --table"),
        ({"table": "a..b"}, "is not a name"),
        ({"table": ""}, "is not a name"),
        ({"columns": {"temperatur": "t"}}, "did you mean 'temperature'"),
        ({"column_types": {"temp": "real"}}, "no feature 'temp'"),
        ({"column_types": {"temperature": "dubble"}}, "did you mean 'double'"),
        ({"table": "t", "output_name": "Temperature"}, "name of one of the table's columns"),
    ],
)
def test_bad_options_say_what_to_do(options, message):
    with pytest.raises(treec.TreecError, match=message):
        sql(**options)


def test_a_pair_without_a_value_is_bad_input():
    done = run_treec("compile", QUARANTINE, "--to", "sql", "--column-type", "real")
    assert done.returncode == 2
    assert "COLUMN=TYPE" in done.stderr


def test_other_spellings_of_forms_and_dialects():
    assert sql(dialect="PostgreSQL", as_="generated column") == sql(dialect="postgres", form="column")


def test_real_means_32_bits_only_where_the_dialect_says_so():
    declared = {"column_types": {"temperature": "real"}}
    assert "37.3" in sql(dialect="mysql", **declared).partition("CASE")[2]
    assert "37.3" not in sql(dialect="postgres", **declared).partition("CASE")[2]


@pytest.mark.parametrize(
    ("dialect", "written", "meant"),
    [
        ("postgres", "float(24)", "float32"),
        ("mysql", "FLOAT(53)", "double"),
        ("mysql", "int(11) unsigned", "integer"),
        ("mysql", "int(3) unsigned zerofill", "integer"),
        ("clickhouse", "LowCardinality(Nullable(String))", "text"),
        ("clickhouse", "Enum8('a)' = 1, 'b' = 2)", "text"),
        ("clickhouse", "Nullable(Float32)", "float32"),
        ("clickhouse", "Nullable(Decimal(9, 2))", "decimal"),
    ],
)
def test_a_type_may_be_written_as_the_database_shows_it(dialect, written, meant):
    assert sql(dialect=dialect, column_types={"*": written}) == sql(dialect=dialect, column_types={"*": meant})


@pytest.mark.parametrize(("dialect", "classes"), [("duckdb", ("A", "a")), ("postgres", ("x" * 60, "x" * 61))])
def test_one_classs_function_never_replaces_anothers(dialect, classes):
    with pytest.raises(treec.UnsupportedError, match="for one name"):
        sql(models.classifier(4, classes), dialect=dialect, form="function", proba=True)


def test_features_that_differ_only_in_case_need_a_mapping():
    features = (Feature("a", "number"), Feature("A", "number"))
    root = models.fork("a", Numbers.above(1.0), Leaf(1.0), models.fork("A", Numbers.above(1.0), Leaf(2.0), Leaf(3.0)))
    model = models.build([Tree(root)], features=features)
    with pytest.raises(treec.UnsupportedError, match="would read the same column"):
        sql(model)
    assert "`upper_a`" in sql(model, columns={"A": "upper_a"})
    assert '"A"' in sql(model, dialect="postgres")


@pytest.mark.parametrize(
    ("dialect", "form", "limit"),
    [("mysql", "column", "50,000"), ("clickhouse", "expression", "262,000"), ("bigquery", "view", "256,000")],
)
def test_a_model_too_large_is_refused_with_the_limit_and_a_form_that_fits(dialect, form, limit):
    model = models.wide_tree(4000)
    with pytest.raises(treec.UnsupportedError, match=f"{limit} bytes; --as select with --table NAME fits"):
        sql(model, dialect=dialect, form=form, table="t")
    assert sql(model, dialect=dialect, table="t")


@pytest.mark.parametrize(("dialect", "limit"), [("sqlite", "2,000"), ("postgres", "1,664")])
def test_a_query_with_too_many_columns_is_refused(dialect, limit):
    model = models.boosted(900, tuple(range(900)), "softmax", leaves=2)
    with pytest.raises(treec.UnsupportedError, match=f"{limit}; leave out --proba"):
        sql(model, dialect=dialect, table="t", proba=True)
    assert sql(model, dialect=dialect, table="t")


def test_postgres_functions_take_100_arguments():
    root = Leaf(0.0)
    for at in range(101):
        root = models.fork(f"x{at}", Numbers.above(1.0), Leaf(at + 1.0), root)
    model = models.build([Tree(root)], features=tuple(Feature(f"x{at}", "number") for at in range(101)))
    with pytest.raises(treec.UnsupportedError, match=r"at most 100 arguments.*--as view"):
        sql(model, dialect="postgres", form="function")


def test_a_test_too_deep_for_sqlite_is_refused_and_a_shallower_one_runs():
    def nested(depth):
        guard = Condition("x0", Numbers.above(1.0))
        for at in range(1, depth + 1):
            guard = (And if at % 2 else Or)((Condition(f"x{at}", Numbers.above(1.0)), guard))
        root = Node((Branch(guard, Leaf(1.0)),), Leaf(0.0))
        return models.build([Tree(root)], features=tuple(Feature(f"x{at}", "number") for at in range(depth + 1)))

    assert treec.verify(nested(20), targets=["sqlite"])
    with pytest.raises(treec.UnsupportedError, match="--style rules"):
        sql(nested(21))


def test_dbt_fills_in_the_table_and_nothing_of_the_users():
    model = stump(Feature("{{ a }}", "category"), Categories.of(["{% if %}", "{#", "{{{"]))
    macros = {"ref": lambda name: f"`{name}`", "source": lambda schema, name: f"`{schema}`.`{name}`"}
    for table in ("patients", "clinic.patients"):
        filled = jinja2.Template(sql(model, form="dbt", table=table), keep_trailing_newline=True).render(macros)
        assert filled == sql(model, table=table).replace('"select"', '"dbt"')


def test_a_name_cannot_end_a_postgres_function():
    model = stump(Feature("x", "category"), Categories.of(["$treec$"]))
    assert sql(model, dialect="postgres", form="function").endswith("$treec1$;\n")


def test_text_that_sql_cannot_hold_is_refused():
    with pytest.raises(treec.UnsupportedError, match="NUL"):
        sql(stump(Feature("x", "category"), Categories.of(["a\0b"])))


def test_output_is_linear_in_a_chain_of_compound_tests():
    def size(arms):
        inputs = "".join(f"input {name}{at}: number\n" for at in range(arms) for name in "ab")
        chain = "el".join(f"if a{at} > 1 and b{at} > 2:\n    return {at}\n" for at in range(arms))
        return len(re.findall("WHEN|AND|OR", sql(treec.parse(f"tree t\n{inputs}{chain}"))))

    assert size(200) <= 2.05 * size(100)


def test_a_graph_with_too_many_paths_is_refused_at_once():
    even, odd = Leaf(0.0), Leaf(1.0)
    for at in range(60):
        test = f"x{at}", Numbers.above(1.0)
        even, odd = models.fork(*test, odd, even), models.fork(*test, even, odd)
    with pytest.raises(treec.UnsupportedError, match="limit"):
        sql(models.build([Tree(even)], features=tuple(Feature(f"x{at}", "number") for at in range(60))))
