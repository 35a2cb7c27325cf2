import pytest

from tests.sql.suite import EngineSuite
from tests.support import need_module
from treec.engines.sessions import ClickhouseSession

need_module("chdb")


@pytest.fixture
def connect():
    return ClickhouseSession


class TestClickhouse(EngineSuite):
    dialect = "clickhouse"
    decimal = "Nullable(Decimal(10, 2))"
