"""Which engines a verification runs on."""

from collections.abc import Sequence
from pathlib import Path

from treec.emit.header import read_stamp
from treec.emit.targets import NAMES, find_target, target_for_file
from treec.engines.databases import engine_for_code, sql_engines
from treec.engines.engine import Engine
from treec.engines.scripts import PythonEngine, ScriptEngine
from treec.files import PathLike
from treec.ir import OptionError, did_you_mean

DEFAULT_DATABASES = ("sqlite", "duckdb")


def choose_engines(names: Sequence[str] | str, database: str | None) -> list[Engine]:
    """Those named, where `sql` stands for the default databases; or else those and every script's interpreter."""
    names = [names] if isinstance(names, str) else list(names)
    scripts = [name for name in NAMES if hasattr(find_target(name), "COMMAND")]
    known = {engine.name: engine for engine in (*map(_script_engine, scripts), *sql_engines())}
    if not names and database is None:
        names = ["python", "sql", *sorted(set(scripts) - {"python"}, reverse=True)]
    chosen = []
    for name in dict.fromkeys(each for given in names for each in (DEFAULT_DATABASES if given == "sql" else [given])):
        if name not in known:
            raise OptionError(f"there is no engine {name!r}; choose from {', '.join(known)}{did_you_mean(name, known)}")
        chosen.append(known[name])
    return chosen if database is None else [*chosen, _database_engine(database, None)]


def engine_for_file(path: PathLike, source: str, database: str | None) -> Engine:
    stamp = read_stamp(source)
    target = stamp.target if stamp else target_for_file(Path(path))
    if target == "sql":
        return engine_for_code(source) if database is None else _database_engine(database, source)
    if target is None or not hasattr(find_target(target), "COMMAND"):
        raise OptionError(f"{path}: this is not code that treec can run; to compare two models, use diff")
    if database is not None:
        raise OptionError(f"{path}: this is {target}, which a database cannot run")
    return _script_engine(target)


def _script_engine(target: str) -> Engine:
    return (PythonEngine if target == "python" else ScriptEngine)(target, target)


def _database_engine(url: str, source: str | None) -> Engine:
    from treec.engines.remote import database_engine

    return database_engine(url, source)
