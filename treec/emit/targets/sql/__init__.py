"""The SQL target: a CASE expression, or a statement that deploys one, in any of several dialects."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from treec.emit.program import Program
from treec.emit.targets.sql.dialect import Limit
from treec.emit.targets.sql.dialects import find_dialect
from treec.emit.targets.sql.forms import hide_from_jinja, write_form
from treec.emit.targets.sql.layout import finish
from treec.emit.targets.sql.options import Options, check_columns, check_form, check_types, find_form
from treec.emit.templates import fill
from treec.ir import UnsupportedError

SUFFIX = ".sql"
LARGE = 5_000
"""From this many bytes on, a dialect's `advice` matters."""


def render(
    program: Program,
    *,
    dialect: str = "sqlite",
    form: str | None = None,
    table: str | None = None,
    keep: Sequence[str] | str = (),
    name: str | None = None,
    output_name: str = "prediction",
    columns: Mapping[str, str] | None = None,
    column_types: Mapping[str, str] | None = None,
    as_: str | None = None,
) -> str:
    """`form`, or `as_` like the command line's `--as`, is `select` if there is a `table` and otherwise `expression`.

    `keep` lists the table's columns to give, `name` names a view or a function, and `columns` and `column_types` go
    by feature. `docs/dialects.md` has the details.
    """
    model, sql = program.model, find_dialect(dialect)
    mapping = check_columns(model, columns or {})
    options = Options(
        sql.name,
        find_form(form or as_ or ("expression" if table is None else "select")),
        table,
        (keep,) if isinstance(keep, str) else tuple(dict.fromkeys(keep)),
        name,
        output_name,
        mapping,
        check_types(model, sql, mapping, column_types or {}),
    )
    check_form(options)
    if table is not None:
        options.name_parts(table)
    options = replace(options, name=name or _default_name(program, options))
    source = _source(program, options)
    if limit := _limit_passed(source, options):
        raise UnsupportedError(_too_large(program, options, limit))
    return source


def _default_name(program: Program, options: Options) -> str | None:
    if options.form == "function":
        return '"' + options.sql.existing(program.model.name).replace('"', '""') + '"'
    if options.form != "view" or options.table is None:
        return None
    *schema, table = options.name_parts(options.table)
    parts = [*schema, table + options.sql.existing("_scored")]
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def _source(program: Program, options: Options) -> str:
    dialect, body = options.sql, write_form(program, options)
    is_guarded = any(f.name not in options.column_types and f.kind != "category" for f in program.model.inputs)
    notes = dialect.about_guards if is_guarded else ()
    advice = [dialect.advice] if dialect.advice and len(body) > LARGE and options.form != "function" else []
    header = [*program.header, "", *notes, *advice, options.header_line]
    if options.form == "dbt":
        header = [hide_from_jinja(line) for line in header]
    source = finish(fill("sql.jinja", header=header, setting=None, body=body))
    if _can_lift_limits(options) and any(limit.is_passed_by(source) for limit in dialect.limits):
        assert dialect.lift_limits
        setting = dialect.lift_limits.format(10 ** (len(str(len(source.encode()))) + 1))
        return finish(fill("sql.jinja", header=header, setting=setting, body=body))
    return source


def _can_lift_limits(options: Options) -> bool:
    """Only a whole script has room for a statement before the model's own."""
    return options.sql.lift_limits is not None and options.form in ("select", "view")


def _limit_passed(source: str, options: Options) -> Limit | None:
    limits = [options.sql.form_limits.get(options.form), *(() if _can_lift_limits(options) else options.sql.limits)]
    return next((limit for limit in limits if limit and limit.is_passed_by(source)), None)


def _too_large(program: Program, options: Options, limit: Limit) -> str:
    query = replace(options, form="select", table=options.table or "t", name=None)
    fits = options.form != "select" and not _limit_passed(_source(program, query), query)
    remedy = "--as select with --table NAME fits" if fits else "no form fits; use a smaller model, or --to python"
    return (
        f"the model is too large for the {options.form} form in {options.sql.title}, "
        f"where the limit is {limit.size:,} {limit.unit}; {remedy}"
    )
