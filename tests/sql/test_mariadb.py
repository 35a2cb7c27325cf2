import pytest

from tests.sql.servers import find_program, mariadb
from tests.sql.suite import ServerSuite
from tests.support import need_module, unavailable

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
