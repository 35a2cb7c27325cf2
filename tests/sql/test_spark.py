import pytest

import treec
from tests.sql import models
from tests.sql.suite import FEVER, EngineSuite, stump
from tests.support import need_module, need_program
from treec.engines.sessions import SparkSession, local_spark
from treec.ir import Feature, Numbers, answer

need_module("pyspark")
need_program("java")


@pytest.fixture
def connect():
    return SparkSession


class TestSpark(EngineSuite):
    dialect = "spark"
    seeds = range(0, 10, 2)
    forms = ("expression", "select", "view", "function", "dbt")

    def create_as(self, session, query):
        session.execute(f"CREATE TEMPORARY VIEW _treec_rows AS {query}")

    def test_undeclared_text_with_ansi_mode_off(self):
        session, texts = SparkSession(), ["37.4", "9.0", "20", "abc"]
        session.execute("SET spark.sql.ansi.enabled = false")
        session.load("t", {"x": "text"}, [[text] for text in texts])
        model = stump(Feature("x", "number"), Numbers.above(37.0) | Numbers.of([9.0, 11.0]))
        given = session.execute(treec.compile(model, "sql", dialect="spark", table="t"))
        assert [cells["prediction"] for cells in given] == ["in", "in", "out", None]


def test_predict_adds_native_columns_to_a_frame():
    model, rows = models.forest(3, 20), models.uniform_rows(30)
    frame = local_spark().createDataFrame(
        [tuple(row.values()) for row in rows], ", ".join(f"{n} double" for n in models.NAMES)
    )
    scored = model.predict(frame)
    assert scored.columns == [*models.NAMES, "prediction"]
    assert [row.prediction for row in scored.collect()] == [answer(model, row).prediction for row in rows]
    assert "Python" not in scored._jdf.queryExecution().executedPlan().toString()
    with pytest.raises(treec.DataError, match="no column 'temperature'"):
        treec.parse(FEVER).predict(frame)
