"""The SQL target's options, checked, and the header line that records them."""

import json
import re
from collections.abc import Mapping
from typing import Literal, get_args

import msgspec

from treec.emit.targets.sql.dialect import Dialect
from treec.emit.targets.sql.dialects import find_dialect
from treec.ir import Feature, Model, OptionError, did_you_mean
from treec.ir.phrases import printable

Form = Literal["expression", "select", "view", "function", "column", "dbt"]
FORMS: tuple[Form, ...] = get_args(Form)
QUERY_FORMS = ("select", "view", "dbt")
FORM_ALIASES: dict[str, Form] = {
    **{form: form for form in FORMS},
    **{"expr": "expression", "case": "expression", "query": "select", "macro": "function", "udf": "function"},
    **{"generated": "column", "generated-column": "column", "computed-column": "column", "dbt-model": "dbt"},
}

Storage = Literal["double", "single", "integer", "decimal", "boolean", "text"]
"""What a declared type says about a column."""
TYPE_NAMES: dict[Storage, str] = {
    "double": "double|double precision|float8|float64|number|real|float",
    "single": "float32|float4|single",
    "integer": "integer|int|bigint|smallint|tinyint|mediumint|hugeint|long|short|byte"
    "|int2|int4|int8|int16|int32|int64|uint8|uint16|uint32|uint64|utinyint|usmallint|uinteger|ubigint"
    "|serial|smallserial|bigserial",
    "decimal": "decimal|numeric|bignumeric|decimal32|decimal64|decimal128|decimal256",
    "boolean": "boolean|bool|bit",
    "text": "text|varchar|nvarchar|char|nchar|string|character|character varying|bpchar|citext|varbinary"
    "|fixedstring|tinytext|mediumtext|longtext|enum|enum8|enum16",
}
SINGLE_BITS = 24
"""The largest precision of `float(n)` that is stored in 32 bits."""
EVERY_NUMBER = "*"
HEADER_LABEL = "Options: "
NAME_PART = r'"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|\[([^]]+)\]|([^."`[][^.]*)'


class Options(msgspec.Struct, frozen=True, omit_defaults=True):
    dialect: str
    form: Form
    table: str | None = None
    keep: tuple[str, ...] = ()
    name: str | None = None
    output_name: str = "prediction"
    columns: dict[str, str] = {}
    """By feature."""
    column_types: dict[str, Storage] = {}
    """By feature."""

    @property
    def sql(self) -> Dialect:
        return find_dialect(self.dialect)

    def column_of(self, feature: Feature) -> str:
        return self.columns.get(feature.name) or self.sql.existing(feature.name)

    def name_parts(self, dotted: str) -> list[str]:
        """The parts of `schema.name`. One that holds a dot is given in quotes."""
        if not re.fullmatch(rf"(?:{NAME_PART})(?:\.(?:{NAME_PART}))*", dotted, re.DOTALL):
            raise OptionError(f'{dotted!r} is not a name such as patients, clinic.patients or "a.b".patients')
        return [
            double.replace('""', '"') or back.replace("``", "`") or square or self.sql.existing(bare)
            for double, back, square, bare in re.findall(rf"(?:{NAME_PART})(?:\.|\Z)", dotted)
        ]

    def qualified(self, dotted: str) -> str:
        return ".".join(map(self.sql.quote, self.name_parts(dotted)))

    @property
    def header_line(self) -> str:
        return HEADER_LABEL + printable(json.dumps(msgspec.to_builtins(self), ensure_ascii=False))


def read_options(source: str) -> Options | None:
    """The options that some SQL was compiled with, if it still has its header."""
    found = re.search(rf"^-- {HEADER_LABEL}(.*)", source, re.MULTILINE)
    try:
        return msgspec.json.decode(found[1], type=Options) if found else None
    except msgspec.DecodeError:
        return None


def find_form(name: str) -> Form:
    if form := FORM_ALIASES.get(re.sub("[ _]", "-", name.lower())):
        return form
    raise OptionError(f"there is no form {name!r}; choose from {', '.join(FORMS)}{did_you_mean(name, FORMS)}")


def check_columns(model: Model, columns: Mapping[str, str]) -> dict[str, str]:
    names = [feature.name for feature in model.features]
    for name, column in columns.items():
        if name not in names:
            raise OptionError(f"the model has no feature {name!r} to give a column{did_you_mean(name, names)}")
        if not column:
            raise OptionError(f"the column for {name!r} has an empty name")
    return dict(columns)


def check_types(
    model: Model, dialect: Dialect, columns: Mapping[str, str], declared: Mapping[str, str]
) -> dict[str, Storage]:
    """Types may be declared by a feature's name, by its column's, or with `*` for every number."""
    features = {column: name for name, column in columns.items()} | {f.name: f.name for f in model.features}
    types: dict[str, Storage] = {}
    if EVERY_NUMBER in declared and EVERY_NUMBER not in features:
        declared = dict(declared)
        storage = _storage(dialect, declared.pop(EVERY_NUMBER))
        types = {feature.name: storage for feature in model.inputs if feature.kind == "number"}
    for name, type_name in declared.items():
        if name not in features:
            raise OptionError(f"the model has no feature {name!r} to give a type{did_you_mean(name, features)}")
        types[features[name]] = _storage(dialect, type_name)
    return types


def _storage(dialect: Dialect, type_name: str) -> Storage:
    written = type_name.strip().lower()
    while wrapped := re.fullmatch(r"(?:nullable|lowcardinality)\((.*)\)", written):
        written = wrapped[1]
    if (bits := re.fullmatch(r"float\s*\((\d+)\)", written)) and dialect.singles:
        return "single" if int(bits[1]) <= SINGLE_BITS else "double"
    name = re.sub(r"\s*\(.*\)| unsigned\b| zerofill$", "", written)
    known = {each: storage for storage, names in TYPE_NAMES.items() for each in names.split("|")}
    if name not in known:
        raise OptionError(
            f"there is no column type {type_name!r}; choose from double, float32, integer, decimal, boolean and text"
            + did_you_mean(name, known)
        )
    return "single" if name in dialect.singles else known[name]


def check_form(options: Options) -> None:
    """Refuse what the form lacks, or would silently ignore."""
    form, dialect = options.form, options.sql
    if form in QUERY_FORMS and options.table is None:
        raise OptionError(f"the {form} form needs the table to read: give --table NAME")
    if options.keep and form not in QUERY_FORMS:
        raise OptionError(f"--keep applies to select, view and dbt, not to the {form} form; give --table NAME")
    if options.name is not None and form not in ("view", "function"):
        raise OptionError("--name names a view or a function; to name the prediction's column, give --output-name")
    if not options.output_name:
        raise OptionError("the output's name is empty")
    if (form == "function" and not dialect.function) or (form == "column" and not dialect.generated):
        what = "functions" if form == "function" else "generated columns"
        raise OptionError(f"{dialect.title} has no {what} written in SQL; use --as view with --table NAME")
    if form == "column" and options.table is not None and not dialect.add_column:
        raise OptionError(
            f"{dialect.title} cannot add a generated column to a table that exists; "
            "leave out --table for a definition to put in CREATE TABLE, or use --as view"
        )
