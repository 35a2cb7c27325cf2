import pytest

import treec
from tests.sql.servers import find_program, mariadb
from tests.sql.suite import ServerSuite
from tests.support import EXAMPLES, need_module, unavailable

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
