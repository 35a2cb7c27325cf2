import pytest

import treec
from tests.sql.servers import find_program, mariadb
from tests.sql.suite import ServerSuite, stump
from tests.support import EXAMPLES, need_module, unavailable
from treec.ir import Feature

need_module("pymysql")
if not find_program("mariadbd"):
    unavailable("MariaDB is not installed")


@pytest.fixture(scope="module")
def connect():
    with mariadb() as open_session:
        yield open_session


class TestMariadb(ServerSuite):
    dialect = "mysql"
    has_nan = False
    list_tables = "SHOW TABLES"

    def test_bit_and_enum_columns(self, session):
        session.execute("CREATE TABLE t (temperature ENUM('38', '36'), contact BIT(1))")
        session.execute("INSERT INTO t VALUES ('38', 0), ('36', 1), ('36', 0)")

        def predictions(**options):
            source = treec.compile(
                treec.load(EXAMPLES / "quarantine.tree"), "sql", dialect="mysql", table="t", **options
            )
            return [cells["prediction"] for cells in session.execute(source)]

        assert predictions() == [None, None, None]
        assert predictions(column_types={"temperature": "enum"}) == ["quarantine", "quarantine", "go home"]

    @pytest.mark.parametrize(
        ("kind", "column", "values", "expected"),
        [
            ("boolean", "ENUM('no', 'yes')", "('no'), ('yes'), (NULL)", ["out", "in", "out"]),
            ("boolean", "BIT(1)", "(0), (1)", ["out", "in"]),
            ("boolean", "BOOLEAN", "(0), (1), (2), (-1)", ["out", "in", None, None]),
            ("boolean", "DECIMAL(3, 2)", "(0), (1), (0.6)", ["out", "in", None]),
            ("number", "ENUM('0', '1')", "('0'), ('1')", ["out", "in"]),
            ("number", "BIT(1)", "(0), (1)", ["out", "in"]),
            ("number", "DOUBLE", "(1.0000000000000002e0), (1)", ["out", "in"]),
            ("code", "ENUM('5', '1')", "('5'), ('1')", ["out", "in"]),
            ("code", "DECIMAL(3, 2)", "(5), (1), (1.2)", ["out", "in", None]),
        ],
    )
    def test_a_function_gets_the_value_that_the_column_shows(self, session, kind, column, values, expected):
        feature = Feature("x", kind)
        session.execute(f"CREATE TABLE t (x {column})")
        session.execute(f"INSERT INTO t VALUES {values}")
        model = stump(feature, feature.values_of([feature.read(1)]))
        session.execute(treec.compile(model, "sql", dialect="mysql", form="function", name="f"))
        assert [cells["given"] for cells in session.execute("SELECT f(x) AS given FROM t")] == expected
