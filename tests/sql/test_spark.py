import pytest

from tests.sql.suite import EngineSuite
from tests.support import need_module, need_program
from treec.engines.sessions import SparkSession

need_module("pyspark")
need_program("java")


@pytest.fixture
def connect():
    return SparkSession


class TestSpark(EngineSuite):
    dialect = "spark"
    seeds = range(10)
    forms = ("expression", "select", "view", "function", "dbt")

    def create_as(self, session, query):
        session.execute(f"CREATE TEMPORARY VIEW _treec_rows AS {query}")
