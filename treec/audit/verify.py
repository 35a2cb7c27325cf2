"""Verify: run emitted code in the real interpreter or database, and compare it with the model."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from treec.audit.comparison import Judge, Tally
from treec.audit.probes import probe_rows
from treec.emit.api import compile
from treec.emit.header import read_stamp
from treec.engines.choice import choose_engines, engine_for_file
from treec.engines.engine import Cells, CodeError, Engine
from treec.files import PathLike, read_text
from treec.ir import Answer, Model, OptionError, Row, UnsupportedError, answer, find_leaf
from treec.ir.phrases import counted, phrase_name, phrase_value
from treec.ir.validate import expect_models
from treec.modelfile.fingerprint import fingerprint
from treec.notices import notice, progress
from treec.passes.rules import explained
from treec.tables.options import NAMES, ReadOptions, reading


@dataclass(frozen=True, repr=False)
class Verification:
    """True if nothing was found wrong."""

    results: tuple[Tally, ...]
    stale: str | None = None
    """Set if the file that was run says that it was compiled from another model."""

    @property
    def mismatches(self) -> int:
        return sum(result.mismatches for result in self.results)

    @property
    def ok(self) -> bool:
        ran = any(result.rows for result in self.results)
        return ran and not (self.mismatches or self.stale or any(result.failure for result in self.results))

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        width = max(len(result.name) for result in self.results)
        lines = [f"{result.name:{width}}  {describe_tally(result)}" for result in self.results]
        return "\n".join([*lines, *filter(None, [self.stale])])


def verify(
    model: Model,
    data: object = None,
    *,
    targets: Sequence[str] = (),
    engines: Sequence[Engine] = (),
    code: PathLike | None = None,
    database: str | None = None,
    table: str | None = None,
    against: object = None,
    **options: Any,
) -> Verification:
    """Compare emitted code with the model, on rows made from the model and on `data`.

    `targets` names the engines to run, such as `"python"` or `"duckdb"`; `options` are those of `compile` and
    for reading `data`. `code` is a file to run instead of fresh code. `database` is a SQLAlchemy URL to run on, where
    `table` gives the rows.
    `against` is the estimator that the model was converted from, whose own answers are compared too.
    """
    expect_models(model)
    if table is not None and database is None:
        raise OptionError("table needs a database to find it in")
    if table is not None and data is not None:
        raise OptionError("give either data or a table, not both")
    if "to" in options:
        targets = options.pop("to")
    # With a table, `columns` maps features to its columns; otherwise it names those of `data`.
    for_data = {name: options.pop(name) for name in NAMES if table is None and options.get(name) is not None}
    source = None if code is None else read_text(code)
    stale = None if source is None else _staleness(model, source, code)
    if database is not None and table is not None:
        return Verification((_verify_table(model, database, table, source, options),), stale)
    if isinstance(for_data.get("columns"), Mapping) or options.get("column_types"):
        raise OptionError("column names and types are those of a table; give the database and the table too")
    rows = [*probe_rows(model, _constants_in(source or "")), *_data_rows(model, data, reading(**for_data)[0])]
    if code is not None and source is not None:
        stamp, engine = read_stamp(source), engine_for_file(code, source, database)
        trial = _Trial(model, [near for row in rows for near in engine.nearest(row)])
        return Verification((trial.run(engine, [source], raw=stamp is not None and stamp.raw),), stale)
    trial = _Trial(model, rows)
    engines = engines or choose_engines(targets, database)
    results = [] if against is None else [trial.compare_with_source(against, data)]
    with progress("Verifying", len(engines)) as advance:
        for engine in engines:
            results.append(trial.compile_and_run(engine, options))
            advance(1)
    if not any(result.rows or result.failure for result in results):
        raise UnsupportedError(f"nothing could be verified: {'; '.join(r.skipped or r.name for r in results)}")
    return Verification(tuple(results))


class _Trial:
    """Some rows, and the model's answers for them."""

    def __init__(self, model: Model, rows: Sequence[Row]) -> None:
        self.model, self.rows, self.judge = model, rows, Judge(model)
        self.answers = [answer(model, row) for row in rows]

    @cached_property
    def reasons(self) -> list[Cells]:
        root = explained(self.model)
        reasons = [find_leaf(root, row).reason for row in self.rows]
        return [{"rule": reason.rule, "reason": reason.text} for reason in reasons if reason]

    def compile_and_run(self, engine: Engine, options: dict[str, Any]) -> Tally:
        """Labels and probabilities come from differently simplified trees, so both are run unless one is asked for."""
        if absent := engine.why_absent():
            return Tally(engine.name, skipped=absent)
        raw = bool(options.get("raw"))
        choices = (
            [False, True] if self.model.classes and not raw and options.get("proba") is None else [options.get("proba")]
        )
        try:
            sources = [
                compile(self.model, engine.target, **{**options, "proba": bool(proba), **engine.options})
                for proba in choices
            ]
        except UnsupportedError as refusal:
            return Tally(engine.name, skipped=f"cannot be compiled: {refusal}")
        return self.run(engine, sources, raw)

    def run(self, engine: Engine, sources: Sequence[str], raw: bool) -> Tally:
        if absent := engine.why_absent():
            raise UnsupportedError(f"the code cannot be run: {absent}")
        held = [index for index, row in enumerate(self.rows) if engine.holds(row)]
        rows = [self.rows[index] for index in held]
        try:
            tables = [table for source in sources for table in engine.run(source, self.model.inputs, rows)]
        except CodeError as error:
            return Tally(engine.name, failure=str(error))
        if short := [table for table in tables if len(table) != len(rows)]:
            return Tally(engine.name, failure=f"it gave {len(short[0]):,} rows for {len(rows):,}")
        return self.score(Tally(engine.name), zip(held, zip(*tables, strict=True), strict=True), raw)

    def score(self, tally: Tally, outputs: Iterable[tuple[int, Sequence[Cells]]], raw: bool) -> Tally:
        for index, given in outputs:
            expected = self.judge.cells(self.answers[index], raw)
            if not self.model.ensemble and any("reason" in cells for cells in given):
                expected.update(self.reasons[index])
            if not all(expected.keys() & cells.keys() for cells in given):
                return Tally(tally.name, failure="its output has no column that the model gives")
            self.judge.record(tally, self.rows[index], self.answers[index], expected, given)
        return tally

    def compare_with_source(self, fitted: object, data: object) -> Tally:
        """The rows of `data` are the last of the trial's."""
        from treec.importers.source import frame_answers, source_answers, tolerance

        judge, tally = Judge(self.model, tolerance(fitted)), Tally(type(fitted).__name__)
        rows = [dict(row) for row in self.rows]
        as_given = frame_answers(fitted, self.model, data) or []
        asked = [*source_answers(fitted, self.model, rows[: len(rows) - len(as_given)]), *as_given]
        for row, ours, theirs in zip(rows, self.answers, asked, strict=True):
            if theirs is not None:
                judge.record(tally, row, ours, judge.cells(ours), [_given_cells(judge, theirs)])
        return tally if tally.rows else replace(tally, failure="it refused every row")


def _given_cells(judge: Judge, theirs: Answer) -> Cells:
    return judge.cells(theirs) if theirs.probabilities else {"prediction": theirs.prediction}


def _verify_table(model: Model, database: str, table: str, source: str | None, options: dict[str, Any]) -> Tally:
    from treec.engines.remote import table_answers

    stamp = read_stamp(source or "")
    raw = stamp.raw if stamp else bool(options.get("raw"))
    judge, tally = Judge(model), Tally(table)
    try:
        for row, cells in table_answers(model, database, table, source, **options):
            ours = answer(model, row)
            judge.record(tally, row, ours, judge.cells(ours, raw), [cells])
    except CodeError as error:
        return Tally(table, failure=str(error))
    if not tally.rows:
        raise UnsupportedError(f"nothing could be verified: the table {table} is empty")
    if tally.mismatches and source is None:
        notice("if a column has 32 bits or holds numbers as text, declare it, as in --column-type NAME=float32")
    return tally


def _data_rows(model: Model, data: object, read_options: ReadOptions) -> Sequence[Row]:
    if data is None:
        return ()
    from treec.tables.api import read_rows

    return read_rows(data, model.inputs, read_options)


def _staleness(model: Model, source: str, path: PathLike | None) -> str | None:
    stamp, current = read_stamp(source), fingerprint(model)
    if stamp is None or stamp.fingerprint == current:
        return None
    return f"{path} is stale: it was compiled from the model with hash {stamp.fingerprint}, and this one has {current}"


def _constants_in(source: str) -> list[object]:
    """A test that someone added to the file shows only on rows that hold its number or its text."""
    numbers = [float(found) for found in re.findall(r"(?<![\w.])-?[0-9]{1,20}(?:\.[0-9]+)?(?:e-?[0-9]{1,2})?", source)]
    texts = [found[1] for found in re.findall(r"""(["'])(\w[\w -]{0,40}?)(?<! )\1""", source)]
    return list(dict.fromkeys([*numbers, *texts]))


def describe_tally(result: Tally) -> str:
    if result.skipped or result.failure:
        return f"skipped: {result.skipped}" if result.skipped else f"FAILED: {result.failure}"
    text = f"{counted(result.rows, 'row')}, {counted(result.mismatches, 'mismatch', 'mismatches')}"
    if result.ties:
        text += f", {result.ties:,} tied within the tolerance"
    if first := result.first:
        row = ", ".join(f"{phrase_name(name)}={_show(value, 'missing')}" for name, value in first.row.items())
        text += f"\n  first bad row: {row}\n  {phrase_name(first.column)}: the model gives "
        text += f"{_show(first.expected, 'no answer')}, and {result.name} gave {_show(first.got, 'no answer')}"
    return text


def _show(value: object, absent: str) -> str:
    return absent if value is None or value == "" else phrase_value(value)
