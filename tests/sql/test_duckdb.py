import pytest

from tests.sql.suite import EngineSuite
from tests.support import need_module
from treec.engines.sessions import DuckdbSession

need_module("duckdb")


@pytest.fixture
def connect():
    return DuckdbSession


class TestDuckdb(EngineSuite):
    dialect = "duckdb"
