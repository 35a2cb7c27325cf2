"""`verify --code` and `--database`, on the databases that are files."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

import treec
from tests.sql.suite import FEVER
from tests.support import EXAMPLES, need_module, need_program, run_treec

MODEL = treec.parse(FEVER)


def saved(tmp_path, text):
    (tmp_path / "model.sql").write_text(text)
    return tmp_path / "model.sql"


def database_with(tmp_path, script):
    with closing(sqlite3.connect(tmp_path / "my.db")) as connection:
        connection.executescript(script)
    return f"sqlite:///{tmp_path}/my.db"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"proba": True, "explain": True},
        {"table": "clinic.patients", "keep": ["id"], "output_name": "state", "columns": {"temperature": "t"}},
        {"table": "clinic.patients", "form": "view", "column_types": {"temperature": "double"}},
        {"table": "clinic.patients", "form": "dbt"},
        {"table": "patients", "form": "column", "proba": True},
        {"dialect": "duckdb", "form": "function", "name": "clinic.state", "proba": True},
    ],
)
def test_a_file_passes_until_it_is_edited(tmp_path, options):
    need_module("sqlalchemy")
    need_module(options.get("dialect", "sqlite3"))
    source = treec.compile(MODEL, "sql", **options)
    for database in (None, f"{options.get('dialect', 'sqlite')}://"):
        assert treec.verify(MODEL, code=saved(tmp_path, source), database=database)
        assert treec.verify(MODEL, code=saved(tmp_path, source.replace("37.3", "37.4")), database=database).mismatches
        assert not treec.verify(MODEL, code=saved(tmp_path, source.replace("WHEN", "WHN")), database=database)


def test_code_for_a_server_asks_for_one(tmp_path):
    need_module("sqlalchemy")
    code = saved(tmp_path, treec.compile(MODEL, "sql", dialect="postgres"))
    with pytest.raises(treec.TreecError, match="give --database"):
        treec.verify(MODEL, code=code)
    with pytest.raises(treec.TreecError, match="for PostgreSQL, and the database is SQLite"):
        treec.verify(MODEL, code=code, database="sqlite://")


def test_a_table_made_by_import_gives_the_right_answers(tmp_path):
    need_module("sqlalchemy")
    model = treec.learn(EXAMPLES / "breast_cancer.csv", target="class", ignore=["id"], prune="none")
    command = f".import --csv '{EXAMPLES / 'breast_cancer.csv'}' patients"
    subprocess.run([need_program("sqlite3"), tmp_path / "my.db", command], check=True)
    before = (tmp_path / "my.db").read_bytes()
    found = treec.verify(model, database=f"sqlite:///{tmp_path}/my.db", table="patients")
    assert (found.results[0].rows, found.mismatches) == (699, 0)
    assert (tmp_path / "my.db").read_bytes() == before


def test_other_text_in_a_sqlite_number_column_gets_no_answer():
    with closing(sqlite3.connect(":memory:")) as connection:
        for declared in ("TEXT", "REAL", ""):
            connection.execute(f"CREATE TABLE t{declared} (temperature {declared})")
            connection.execute(f"INSERT INTO t{declared} VALUES ('100'), ('9'), (''), ('abc'), ('38 C'), (x'00')")
            answers = connection.execute(f"SELECT {treec.compile(MODEL, 'sql')} FROM t{declared}")
            assert [answer for (answer,) in answers] == ["fever", "well", "unknown", None, None, None]


def test_a_32_bit_column_is_a_mismatch_until_it_is_declared(tmp_path):
    need_module("sqlalchemy")
    with need_module("duckdb").connect(tmp_path / "my.db") as connection:
        connection.execute("CREATE TABLE t AS SELECT 37.3::FLOAT AS temperature")
    where = {"database": f"duckdb:///{tmp_path}/my.db", "table": "t"}
    assert treec.verify(MODEL, **where).mismatches == 1
    assert treec.verify(MODEL, **where, column_types={"temperature": "float"})


def test_a_wrongly_declared_column_is_caught(tmp_path):
    need_module("sqlalchemy")
    url = database_with(tmp_path, "CREATE TABLE t (temperature REAL); INSERT INTO t VALUES (36), ('abc')")
    assert treec.verify(MODEL, database=url, table="t")
    found = treec.verify(MODEL, database=url, table="t", column_types={"temperature": "double"})
    assert "not 'abc', yet the SQL answers 'fever'" in found.results[0].failure


def test_a_missing_file_table_or_column_is_bad_input(tmp_path):
    need_module("sqlalchemy")
    url = database_with(tmp_path, "CREATE TABLE t AS SELECT 1 AS temperatur")
    for database, table, message in [
        (url + "x", "t", "there is no file"),
        (url, "u", "no such table"),
        (url, "t", "did you mean 'temperatur'"),
        ("oracle://", "t", "no SQL for 'oracle'"),
    ]:
        with pytest.raises(treec.TreecError, match=message):
            treec.verify(MODEL, database=database, table=table)
    assert [path.name for path in tmp_path.iterdir()] == ["my.db"]


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ann:s3cret@/db?host={folder}",
        "postgresql://ann@/db?host={folder}/s3cret&password=s3cret",
        "mysql://ann:s3cret@/db?unix_socket={folder}/s3cret",
        "postgresql://ann:pa@s3cret@/db?host={folder}",
        "postgresql+absent://ann:s3cret@/db?host={folder}",
        "ann:s3cret@db",
    ],
)
def test_a_password_is_never_printed(tmp_path, url):
    need_module("sqlalchemy")
    done = run_treec("verify", EXAMPLES / "quarantine.tree", "--database", url.format(folder=tmp_path))
    assert done.returncode == 2
    assert "s3cret" not in done.stdout + done.stderr
    assert "Traceback" not in done.stderr
