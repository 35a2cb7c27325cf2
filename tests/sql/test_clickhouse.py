from contextlib import closing

import pytest

import treec
from tests.sql.suite import EngineSuite, stump
from tests.support import need_module
from treec.engines.sessions import ClickhouseSession
from treec.ir import Feature, Numbers

need_module("chdb")


@pytest.fixture
def connect():
    return ClickhouseSession


class TestClickhouse(EngineSuite):
    dialect = "clickhouse"
    decimal = "Nullable(Decimal(10, 2))"
    long_decimal = "Nullable(Decimal(38, 18))"

    @pytest.mark.parametrize("column", ["Enum8('0' = 1, '1' = 2)", "Nullable(Enum16('0' = 1, '1' = 2))"])
    def test_an_enum_is_never_read_as_its_position(self, column):
        def predictions(**options):
            model = stump(Feature("x", "number"), Numbers.above(0.5))
            source = treec.compile(model, "sql", dialect="clickhouse", **options)
            with closing(ClickhouseSession()) as session:
                rows = session.execute(f"SELECT {source}\nAS given FROM values($$x {column}$$, '0', '1')")
            return [cells["given"] for cells in rows]

        assert predictions() == [None, None]
        assert predictions(column_types={"x": column}) == ["out", "in"]
