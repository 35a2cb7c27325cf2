import pytest

from tests.sql.suite import EngineSuite
from treec.engines.sessions import SqliteSession


@pytest.fixture
def connect():
    return SqliteSession


class TestSqlite(EngineSuite):
    dialect = "sqlite"
    seeds = range(60)
    forms = ("expression", "select", "view", "column", "dbt")
