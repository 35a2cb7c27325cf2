"""The dialects with no engine here: sqlglot parses them, and DuckDB runs the translation."""

from contextlib import closing
from dataclasses import dataclass

import pytest

import treec
from tests.random_models import random_model, random_rows
from tests.sql import models
from tests.sql.suite import assert_matches
from tests.support import need_module
from treec.engines.databases import SqlEngine, table_for
from treec.engines.sessions import DuckdbSession
from treec.engines.sql_code import TABLE, SqlCode

need_module("duckdb")
sqlglot = need_module("sqlglot")
exp = sqlglot.exp

DIALECTS = ("tsql", "bigquery", "snowflake")


def in_duckdb(node):
    """DuckDB has other names for the collation by code point, and T-SQL's FLOAT has 64 bits."""
    if isinstance(node, exp.Collate):
        return exp.Collate(this=node.this.transform(in_duckdb), expression=exp.var("C"))
    is_float = isinstance(node, exp.DataType) and node.is_type("float")
    return exp.DataType.build("double") if is_float else node


@dataclass
class Translated(SqlEngine):
    def run(self, source, features, rows):
        code = SqlCode.read(source)
        query = sqlglot.parse_one(source, self.name).transform(in_duckdb).sql("duckdb", comments=False)
        with closing(DuckdbSession()) as session:
            session.load(TABLE, *table_for(code.options, features, rows, ["null"]))
            return [code.in_order(session.execute(query), features)]


def case_nesting(tree):
    def depth(node):
        return 0 if node is None else 1 + depth(node.find_ancestor(exp.Case))

    return max(map(depth, tree.find_all(exp.Case)))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_translated_query_matches(dialect):
    engine = Translated(dialect, "sql", {"dialect": dialect, "table": TABLE})
    for seed in range(20):
        model = random_model(seed, awkward=seed % 4 == 0, ensemble=seed % 3 == 0, depth=2)
        rows = [row for row in random_rows(model, seed) if engine.holds(row)]
        assert_matches(engine, model, rows, proba=bool(model.classes))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("form", ["view", "function", "column"])
def test_each_form_parses(dialect, form):
    if (dialect, form) == ("bigquery", "column"):
        with pytest.raises(treec.OptionError):
            treec.compile(models.classifier(4), "sql", dialect=dialect, form=form)
        return
    source = treec.compile(models.classifier(4), "sql", dialect=dialect, form=form, table="clinic.patients")
    assert isinstance(sqlglot.parse(source, dialect)[0], exp.Alter if form == "column" else exp.Create)


@pytest.mark.parametrize(
    "model", [models.wide_tree(2048), models.boosted(1, ("a", "b"), "sigmoid", leaves=1024), models.deep_tree()]
)
def test_tsql_nests_at_most_10_cases(model):
    engine = Translated("tsql", "sql", {"dialect": "tsql", "table": TABLE})
    assert case_nesting(sqlglot.parse_one(treec.compile(model, "sql", **engine.options), "tsql")) <= 10
    assert_matches(engine, model, models.uniform_rows(200))
