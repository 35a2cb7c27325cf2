"""PostgreSQL and MariaDB in a temporary folder, reached only by a socket in it."""

import os
import pwd
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from treec.emit.targets.sql.dialects import MYSQL, POSTGRES
from treec.engines.sessions import Session, as_code_error, column_types, fetch_cells

START_SECONDS = 60
_numbers = count()


def find_program(name):
    """Debian keeps servers off the PATH of plain users."""
    folders = [*sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True), "/usr/sbin"]
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(map(str, folders)))


@contextmanager
def _folder():
    """A folder, and how to run a program that may write there. PostgreSQL will not run as root."""
    with TemporaryDirectory(prefix="treec-", dir="/tmp") as folder:  # A socket's path must be short.
        process = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            process |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        yield folder, process


@contextmanager
def _running(command, process, connect):
    server = subprocess.Popen(command, **process)
    try:
        deadline = time.monotonic() + START_SECONDS
        while True:
            try:
                connect().close()
                break
            except Exception:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
        yield server
    finally:
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()


class ServerSession(Session):
    """A database of its own, dropped at the end."""

    def __init__(self, folder):
        self.folder, self.database = folder, f"scratch_{next(_numbers)}"
        self.connection = self.connect(folder)
        self.execute(self.CREATE.format(self.database))
        self.execute(self.USE.format(self.database))

    def execute(self, statement):
        with as_code_error(self.connection.Error), self.connection.cursor() as cursor:
            cursor.execute(statement)
            return fetch_cells(cursor)

    def close(self):
        self.execute(self.DROP.format(self.database))
        self.connection.close()


class PostgresSession(ServerSession):
    dialect = POSTGRES
    types = column_types("float8", "real", "bigint", "boolean", "text COLLATE public.careless")
    CREATE, USE, DROP = "CREATE SCHEMA {}", "SET search_path = {}", "DROP SCHEMA {} CASCADE"

    @staticmethod
    def connect(folder):
        import psycopg

        return psycopg.connect(host=folder, user="treec", dbname="postgres", autocommit=True)

    @property
    def url(self):
        return f"postgresql://treec@/postgres?host={self.folder}&options=-csearch_path%3D{self.database}"

    def insert(self, table, columns, rows):
        with self.connection.cursor().copy(f"COPY {table} ({self.names(columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


class MariadbSession(ServerSession):
    dialect = MYSQL
    types = column_types("DOUBLE", "FLOAT", "BIGINT", "BOOLEAN", "VARCHAR(200)")
    CREATE, USE, DROP = "CREATE DATABASE {} COLLATE utf8mb4_general_ci", "USE {}", "DROP DATABASE {}"

    @staticmethod
    def connect(folder):
        import pymysql

        return pymysql.connect(unix_socket=f"{folder}/socket", user="root", autocommit=True)

    @property
    def url(self):
        return f"mysql://root@/{self.database}?unix_socket={self.folder}/socket"

    def insert(self, table, columns, rows):
        with self.connection.cursor() as cursor:
            for start in range(0, len(rows), 1000):
                listed = ", ".join(cursor.mogrify("%s", [tuple(row)]) for row in rows[start : start + 1000])
                cursor.execute(f"INSERT INTO {table} ({self.names(columns)}) VALUES {listed}")


@contextmanager
def postgres():
    """Gives a function that opens a session."""
    with _folder() as (folder, process):
        setup = [find_program("initdb"), "-D", "data", "-U", "treec", "-A", "trust", "-E", "UTF8", "--locale=C", "-N"]
        subprocess.run(setup, check=True, **process)
        command = [find_program("postgres"), "-D", "data", "-k", folder, "-h", "", "-F"]
        with _running(command, process, lambda: PostgresSession.connect(folder)):
            with PostgresSession.connect(folder) as connection:
                connection.execute(
                    "CREATE COLLATION careless (provider = icu, locale = 'und-u-ks-level1', deterministic = false)"
                )
            yield lambda: PostgresSession(folder)


@contextmanager
def mariadb():
    """Gives a function that opens a session."""
    with _folder() as (folder, process):
        common = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}", "--innodb-log-file-size=8M"]
        setup = [find_program("mariadb-install-db"), *common, "--auth-root-authentication-method=normal"]
        subprocess.run([*setup, "--skip-test-db"], check=True, **process)
        command = [find_program("mariadbd"), *common, f"--socket={folder}/socket", "--skip-networking"]
        with _running([*command, "--default-storage-engine=MyISAM"], process, lambda: MariadbSession.connect(folder)):
            yield lambda: MariadbSession(folder)
