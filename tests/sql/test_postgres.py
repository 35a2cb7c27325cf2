import pytest

from tests.sql.servers import find_program, postgres
from tests.sql.suite import ServerSuite
from tests.support import need_module, unavailable

need_module("psycopg")
if not find_program("initdb"):
    unavailable("PostgreSQL is not installed")


@pytest.fixture(scope="module")
def connect():
    with postgres() as open_session:
        yield open_session


class TestPostgres(ServerSuite):
    dialect = "postgres"
    list_tables = "SELECT 1 FROM information_schema.tables WHERE table_schema = current_schema()"
