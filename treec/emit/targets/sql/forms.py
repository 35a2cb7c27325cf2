"""The statement that goes around the expressions: a query, a view, a function, a generated column or a dbt model."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from treec.emit.names import identifiers
from treec.emit.program import Program
from treec.emit.targets.sql.layout import BREAK, indent
from treec.emit.targets.sql.options import QUERY_FORMS, Options, Storage
from treec.emit.targets.sql.outputs import outputs
from treec.emit.targets.sql.plan import HELPER, Plan
from treec.emit.targets.sql.readings import suits_booleans
from treec.emit.templates import fill
from treec.ir import Feature, Model, UnsupportedError
from treec.ir.outputs import Column

PARAMETER_TYPES = {"number": "number", "code": "number", "category": "text", "boolean": "boolean"}
PARAMETER_STORAGE: dict[str, Storage] = {"number": "double", "text": "text", "boolean": "boolean"}


def write_form(program: Program, options: Options) -> str:
    columns = [
        column._replace(name=options.output_name) if column.name == "prediction" else column
        for column in program.columns
    ]
    _check_names(program.model.inputs, columns, options)
    if options.form in ("view", "function", "column"):
        _check_created_names(columns, options)
    if options.form == "function":
        return _functions(program, options, columns)
    dialect = replace(options.sql, **options.sql.in_generated) if options.form == "column" else options.sql
    quoted = {feature.name: dialect.quote(options.column_of(feature)) for feature in program.model.inputs}
    plan = Plan(program, dialect, quoted, options.column_types, in_steps=options.form in QUERY_FORMS)
    if options.form in ("select", "dbt"):  # A view is often asked for a few rows, which sorting would make slow.
        plan.group_rows()
    results = dict(zip(columns, outputs(plan), strict=True))
    if options.form == "column":
        return _generated_columns(options, results)
    named = [f"{expression} AS {dialect.output(column.name)}" for column, expression in results.items()]
    if options.form == "expression":
        return ",\n".join(named) if len(named) > 1 else results[columns[0]]
    _check_width(plan, options, named)
    query = _query(plan, options, named)
    if options.form == "view":
        assert options.name
        return f"{dialect.view.format(name=options.qualified(options.name))}\n{query};"
    return query


def dbt_source(options: Options) -> str:
    assert options.table
    parts = options.name_parts(options.table)[-2:]
    return f"{{{{ {'ref' if len(parts) == 1 else 'source'}({', '.join(map(repr, parts))}) }}}}"


def hide_from_jinja(text: str) -> str:
    """dbt fills in a model as a template, comments and strings included."""
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text)


def _parameter_type(feature: Feature, options: Options) -> str:
    declared = options.column_types.get(feature.name)
    if declared is None:
        return PARAMETER_TYPES[feature.kind]
    return declared if declared in ("text", "boolean", "integer") else "number"


def _flags_and_codes(model: Model) -> set[str]:
    """The inputs other than text that people keep in an ENUM. A number counts if it is cut as a flag is."""
    kinds = {feature.name: feature.kind for feature in model.inputs}
    measures = {t.feature for t in model.conditions if kinds[t.feature] == "number" and not suits_booleans(t.values)}
    return {name for name, kind in kinds.items() if kind != "category"} - measures


def _function_name(options: Options, column: Column) -> list[str]:
    """The prediction's function has the name itself, and each other one that name and the column's."""
    assert options.name
    *schema, name = options.name_parts(options.name)
    return [*schema, name if column.name == options.output_name else f"{name}_{column.name}"]


def _query(plan: Plan, options: Options, named: Sequence[str]) -> str:
    assert options.table
    dialect = options.sql
    escape: Callable[[str], str] = hide_from_jinja if options.form == "dbt" else str
    helpers = textwrap.wrap(", ".join(name for step in plan.steps for name in step), 100)
    return fill(
        "sql_query.jinja",
        dialect=dialect,
        table=dbt_source(options) if options.form == "dbt" else options.qualified(options.table),
        kept=[escape(dialect.quote(dialect.existing(column))) for column in options.keep],
        steps=[{name: escape(indent(f"{value} AS {name}", 2)) for name, value in step.items()} for step in plan.steps],
        is_grouped=plan.helper("order") is not None,
        helpers=indent(BREAK.join(helpers), 2),
        results=[escape(indent(result)) for result in named],
    ).removesuffix("\n")


def _functions(program: Program, options: Options, columns: Sequence[Column]) -> str:
    dialect, inputs = options.sql, program.model.inputs
    if len(inputs) > dialect.max_parameters:
        raise UnsupportedError(
            f"a function in {dialect.title} takes at most {dialect.max_parameters} arguments, and the model has "
            f"{len(inputs):,} inputs; --as view with --table NAME has no such limit"
        )
    names = {feature.name: dialect.quote(options.column_of(feature)) for feature in inputs}
    if dialect.parameter_prefix:
        plain = identifiers(names, (), ascii_only=True)
        names = {name: dialect.parameter_prefix + identifier for name, identifier in plain.items()}
    as_text = _flags_and_codes(program.model) - options.column_types.keys() if dialect.text_argument else set()
    types = {f.name: "text" if f.name in as_text else _parameter_type(f, options) for f in inputs}
    implied = {name: PARAMETER_STORAGE.get(kind, "integer") for name, kind in types.items()}
    storage = (implied if "{type}" in dialect.parameter else {}) | options.column_types
    parameters = ", ".join(
        dialect.parameter.format(name=names[name], type=dialect.types[types[name]]) for name in names
    )
    names |= {name: dialect.text_argument.format(names[name]) for name in as_text}
    assert dialect.function
    statements = [
        dialect.function.format(
            name=".".join(map(dialect.quote, _function_name(options, column))),
            parameters=parameters,
            type=dialect.types[column.type],
            body=indent(BREAK + body),
            dollars=next(tag for number in count() if (tag := f"$treec{number or ''}$") not in body),
        )
        for column, body in zip(columns, outputs(Plan(program, dialect, names, storage, in_steps=False)), strict=True)
    ]
    if any(statement.count("$$") > 2 for statement in statements if "$$" in dialect.function):
        raise UnsupportedError(f"a function in {dialect.title} cannot hold a name with $$ in it; use --as view")
    return f"\n{dialect.batch_end}\n".join(statements)


def _generated_columns(options: Options, results: dict[Column, str]) -> str:
    dialect = options.sql
    assert dialect.generated
    definitions = [
        dialect.generated.format(
            name=dialect.output(column.name), type=dialect.types[column.type], body=indent(BREAK + body) + BREAK
        )
        for column, body in results.items()
    ]
    if options.table is None:
        return ",\n".join(definitions)
    table = options.qualified(options.table)
    return "\n\n".join(f"ALTER TABLE {table} {dialect.add_column} {definition};" for definition in definitions)


def _check_names(inputs: Sequence[Feature], columns: Sequence[Column], options: Options) -> None:
    """Two features must not silently read one column, and no output may take a name that the result already has."""
    dialect, key = options.sql, options.sql.name_key
    owners: dict[str, str] = {}
    for feature in inputs:
        owner = owners.setdefault(key(options.column_of(feature)), feature.name)
        if owner != feature.name and not {owner, feature.name} <= options.columns.keys():
            raise UnsupportedError(
                f"in {dialect.title}, the features {owner!r} and {feature.name!r} would read the same column; "
                "give one of them another with --column FEATURE=COLUMN"
            )
    beside = set(map(key, options.keep or owners)) if options.form not in ("expression", "function") else set()
    for column in columns:
        if key(column.name) in beside:
            raise UnsupportedError(
                f"the output {column.name!r} has the name of one of the table's columns; "
                "rename the prediction with --output-name, or leave that column out with --keep"
            )


def _check_created_names(columns: Sequence[Column], options: Options) -> None:
    """Of two functions with one name, the second would silently replace the first."""
    taken: dict[str, str] = {}
    for column in columns:
        name = _function_name(options, column)[-1] if options.form == "function" else column.name
        if (other := taken.setdefault(options.sql.name_key(name), name)) != name:
            raise UnsupportedError(
                f"{options.sql.title} takes {other!r} and {name!r} for one name; --as select gives both outputs"
            )


def _check_width(plan: Plan, options: Options, results: Sequence[str]) -> None:
    """Counts the columns that the query is sure to need at once; the table may have more."""
    dialect, inputs = options.sql, len(plan.program.model.inputs)
    helpers = sum(map(len, plan.steps))
    shown = len(options.keep) or inputs + (0 if plan.hides_helpers else helpers)
    carried = len(set(re.findall(rf"{HELPER}\w+", "".join(results)))) if dialect.lateral else inputs + helpers
    width = max(shown + len(results), carried)
    if dialect.max_columns and width > dialect.max_columns:
        remedy = "leave out --proba" if plan.program.proba else "use --as expression"
        raise UnsupportedError(
            f"the query needs {width:,} columns, and the limit in {dialect.title} is {dialect.max_columns:,}; {remedy}"
        )
