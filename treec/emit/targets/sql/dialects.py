"""Each dialect, as its differences from standard SQL. `docs/dialects.md` explains the traps behind them."""

from treec.emit.targets.sql.dialect import Dialect, Limit, Padding, Strays, exponent_double
from treec.emit.targets.sql.numbers import sqlite_double
from treec.ir import OptionError, did_you_mean, format_value
from treec.ir.features import NUMBER_PATTERN

BACKSLASHES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r"}
BACKTICK_BACKSLASHES = {"\\": "\\\\", "`": "\\`", "\n": "\\n", "\r": "\\r"}
NUMBER_REGEX = "'^ *" + NUMBER_PATTERN.replace("\\.", "[.]") + " *$'"
FINITE_REGEX = NUMBER_REGEX.replace("|inf|infinity", "")
IDLE_DIGITS = "([.][0-9]*[1-9])0+$|[.]0+$|^-?[Nn]a[Nn]$"
"""What to drop from a number's text, keeping the group."""


def _types(number: str, text: str, integer: str = "BIGINT", boolean: str = "BOOLEAN") -> dict[str, str]:
    return {"number": number, "text": text, "integer": integer, "boolean": boolean}


def _mysql_text(text: str, quoted: str) -> str:
    """What a backslash means depends on sql_mode, and what a byte means on the connection."""
    if "\\" in text or not all(ord(letter) <= 0xFFFF for letter in text):
        return _mysql_hex(text, quoted)
    return quoted if text.isascii() else f"_utf8mb4{quoted}"


def _mysql_hex(text: str, quoted: str) -> str:
    """MariaDB garbles `_utf8mb4'é'` when it stores a generated column's expression."""
    return quoted if text.isascii() and "\\" not in text else f"CONVERT(X'{text.encode().hex()}' USING utf8mb4)"


def _postgres_numeral(is_number: str) -> str:
    return f"CASE WHEN {is_number} THEN replace(trim_scale({{0}}::text::numeric)::text, 'NaN', '') ELSE {{0}}::text END"


SQLITE = Dialect(
    name="sqlite",
    title="SQLite",
    # An unknown "name" would be read as a string.
    quotes="``",
    name_escapes={"`": "``"},
    double=sqlite_double,
    infinity="9e999",
    booleans=("0", "1"),
    types=_types("REAL", "TEXT", "INTEGER", "INTEGER"),
    singles=(),
    typeless=True,
    parse="{0}",
    as_text="{0}",
    exact_text="{0} COLLATE BINARY",
    numeral="CAST(CASE WHEN typeof({0}) = 'real' AND {0} = round({0}) THEN CAST({0} AS INTEGER) ELSE {0} END AS TEXT)",
    greatest="max",
    least="min",
    fence="LIMIT -1 OFFSET 0",
    view="CREATE VIEW {name} AS",
    generated="{name} {type} GENERATED ALWAYS AS ({body}) VIRTUAL",
    max_nesting=13,
    about_guards=(
        "SQLite lets any column hold text. Comparing with a CAST reads '38' as a number, other text sorts above 9e999,",
        "and the first WHENs give NULL for a value of the wrong type. Declaring --column-type removes all this.",
    ),
    max_terms=800,
    max_columns=2000,
)

DUCKDB = Dialect(
    name="duckdb",
    title="DuckDB",
    infinity="'Infinity'::DOUBLE",
    types=_types("DOUBLE", "VARCHAR"),
    strays=Strays("isnan({0})", "NOT isnan({0})"),
    without_strays="nullif({0}::DOUBLE, 'NaN'::DOUBLE)",
    flag="{0}::DOUBLE",
    listed_number="{0}::DOUBLE",
    parse="TRY_CAST({0} AS DOUBLE)",
    as_text="{0}::VARCHAR",
    exact_text="{0} COLLATE C",
    numeral="if(typeof({0}) ~ 'DOUBLE|FLOAT|DECIMAL.*', "
    rf"regexp_replace({{0}}::VARCHAR, '{IDLE_DIGITS}', '\1'), {{0}}::VARCHAR)",
    padding=Padding(),
    lookup="[{items}][{index}]",
    hide="EXCLUDE",
    column_per_tree=True,
    groups_rows=True,
    function="CREATE OR REPLACE MACRO {name}({parameters}) AS{body};",
    parameter="{name}",
    add_column=None,
    max_terms=800,
)

POSTGRES = Dialect(
    name="postgres",
    title="PostgreSQL",
    ignores_case=False,
    name_bytes=63,
    # A plain backslash depends on standard_conforming_strings.
    text_literal=lambda text, quoted: "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted,
    # Without quotes, it is a numeric that the planner must convert, which doubles the time to plan.
    double=lambda number: f"'{format_value(number)}'::float8",
    infinity="'Infinity'::float8",
    types=_types("float8", "text", "bigint", "boolean"),
    singles=("real",),
    strays=Strays("{0} = 'NaN'::float8", "{0} <> 'NaN'::float8"),
    without_strays="NULLIF({0}::float8, 'NaN')",
    flag="CASE {0}::text WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {0}::text::float8 END",
    parse=f'CASE WHEN {{0}} COLLATE "C" ~* {NUMBER_REGEX} THEN {{0}}::float8 END',
    as_text="{0}::text",
    exact_text='{0} COLLATE "C"',
    numeral=_postgres_numeral("pg_typeof({0}) IN ('numeric', 'real', 'float8')"),
    padding=Padding(before_point="""split_part({0} COLLATE "C", '.', 1)"""),
    lookup="(ARRAY[{items}])[{index}]",
    lateral="CROSS JOIN LATERAL",
    fence="OFFSET 0",
    function="CREATE OR REPLACE FUNCTION {name}({parameters}) RETURNS {type}\n"
    "LANGUAGE sql IMMUTABLE PARALLEL SAFE SET jit = off AS {dollars}\nSELECT{body}\n{dollars};",
    max_parameters=100,
    generated="{name} {type} GENERATED ALWAYS AS ({body}) STORED",
    # pg_typeof is not allowed there. This '01' takes the column's type, and only a number drops the 0.
    in_generated={"numeral": _postgres_numeral("COALESCE(NULLIF({0}, {0}), '01')::text = '1'")},
    max_terms=2000,
    max_columns=1664,
    advice="Run SET jit = off; first: PostgreSQL's JIT can take far longer to compile this than to run it.",
)

MYSQL = Dialect(
    name="mysql",
    title="MySQL and MariaDB",
    quotes="``",
    name_escapes={"`": "``"},
    text_literal=_mysql_text,
    booleans=("0", "1"),
    types=_types("DOUBLE", "TEXT CHARACTER SET utf8mb4"),
    singles=("float",),
    # COALESCE gives an ENUM's text rather than its position, and a BIT's digits rather than its bytes.
    parse=f"CASE WHEN LOWER({{0}}) REGEXP {FINITE_REGEX} THEN COALESCE({{0}}) + 0e0 END",
    unexpected_text="CHARSET({0}) <> 'binary' "
    f"AND (LOWER({{0}}) NOT REGEXP {FINITE_REGEX} OR {{0}} + 0e0 <> COALESCE({{0}}) + 0e0)",
    as_text="CONVERT(COALESCE({0}) USING utf8mb4)",
    numeral="IF(CHARSET({0}) = 'binary' AND {0} LIKE '%.%0', CONVERT({0} + 0e0 USING utf8mb4), "
    "CONVERT(COALESCE({0}) USING utf8mb4))",
    padding=Padding("SUBSTRING_INDEX({0}, '.', 1)", "TRIM(TRAILING '0' FROM {0})"),
    # The two share no collation that heeds trailing spaces.
    exact_text="CAST({0} AS BINARY)",
    fence="LIMIT 18446744073709551615",
    function="CREATE FUNCTION {name}({parameters}) RETURNS {type} DETERMINISTIC NO SQL\nRETURN{body};",
    # As a number, an ENUM is its position. As text, a BIT is a byte.
    text_argument="IF(HEX({0}) IN ('00', '01'), ORD({0}), {0})",
    generated="{name} {type} GENERATED ALWAYS AS ({body}) VIRTUAL",
    in_generated={"text_literal": _mysql_hex},
    limits=(Limit(16_000_000),),
    form_limits={"column": Limit(50_000)},
)

SPARK = Dialect(
    name="spark",
    title="Spark SQL",
    quotes="``",
    name_escapes={"`": "``"},
    has_variables=True,
    text_escapes={**BACKSLASHES, "{": "\\u007B"},
    whole_literals=False,
    infinity="double('Infinity')",
    types=_types("DOUBLE", "STRING"),
    strays=Strays("isnan({0})", "NOT isnan({0})"),
    without_strays="nanvl(double({0}), NULL)",
    flag="double({0})",
    listed_number="double({0})",
    parse="try_cast({0} AS DOUBLE)",
    # With ANSI mode off, such text would be taken for missing.
    unexpected_text="typeof({0}) LIKE 'string%' AND try_cast({0} AS DOUBLE) IS NULL AND {0} IS NOT NULL",
    as_text="string({0})",
    exact_text="{0} COLLATE UTF8_BINARY",
    numeral=f"if(typeof({{0}}) LIKE 'string%', string({{0}}), regexp_replace(string({{0}}), '{IDLE_DIGITS}', '$1'))",
    padding=Padding(without_zeros="trim(TRAILING '0' FROM {0})"),
    lookup="element_at(array({items}), {index})",
    hide="EXCEPT",
    function="CREATE OR REPLACE FUNCTION {name}({parameters}) RETURNS {type}\nRETURN{body};",
    generated=None,
    max_terms=200,
    # Spark makes one Java method of a query, which the JVM does not compile once it passes 8,000 bytes. A lambda
    # beside the tree makes Spark write many small methods instead, and one around it makes Spark write none.
    large_trees=(
        (1500, "zip_with(array(0), array(0), (_treec_a, _treec_b) -> {0})[0]"),
        (100, "if(size(zip_with(array(), array(), (_treec_a, _treec_b) -> 0)) > 0, NULL, {0})"),
    ),
)

CLICKHOUSE = Dialect(
    name="clickhouse",
    title="ClickHouse",
    quotes="``",
    name_escapes=BACKTICK_BACKSLASHES,
    ignores_case=False,
    text_escapes=BACKSLASHES,
    infinity="inf",
    types=_types("Nullable(Float64)", "Nullable(String)", "Nullable(Int64)", "Nullable(Bool)"),
    strays=Strays("isNaN({0})", "NOT isNaN({0})", greatest=False),
    without_strays="if(isNaN({0}), NULL, {0})",
    # A long decimal converts to a neighbouring double, and an enum to its position.
    exact_number="if(toTypeName({0}) LIKE '%Decimal%', toFloat64(toString({0})), {0} + 0e0)",
    unexpected_text="toTypeName({0}) LIKE '%Enum%'",
    parse="toFloat64OrNull(trim(toString({0})))",
    as_text="toString({0})",
    numeral="if({0} <> {0}, '', toString({0}))",
    lookup="[{items}][{index}]",
    hide="EXCEPT",
    function="CREATE OR REPLACE FUNCTION {name} AS ({parameters}) ->{body};",
    parameter="{name}",
    generated="{name} {type} ALIAS ({body})",
    max_terms=100,
    limits=(Limit(262_000), Limit(40_000, "words")),
    lift_limits="SET max_query_size = {0}, max_ast_elements = {0}, max_expanded_ast_elements = {0};",
)

TSQL = Dialect(
    name="tsql",
    title="SQL Server",
    quotes="[]",
    name_escapes={"]": "]]"},
    text_literal=lambda _, quoted: f"N{quoted}",
    booleans=("0", "1"),
    types=_types("FLOAT", "NVARCHAR(MAX)", boolean="BIT"),
    singles=("real",),
    parse="TRY_CAST(NULLIF(TRIM({0}), N'') AS FLOAT)",
    unexpected_text="CAST({0} AS NVARCHAR(MAX)) = N''",
    as_text="CAST({0} AS NVARCHAR(MAX))",
    exact_text="CONCAT({0}, N'|') COLLATE Latin1_General_BIN2",
    text_end="|",
    first_row="TOP 1 * FROM {0}",
    view="CREATE OR ALTER VIEW {name} AS",
    function="CREATE OR ALTER FUNCTION {name}({parameters}) RETURNS {type} AS\nBEGIN RETURN{body}\nEND;",
    parameter_prefix="@",
    max_parameters=2100,
    batch_end="GO",
    generated="{name} AS ({body})",
    add_column="ADD",
    max_nesting=10,
    max_columns=4096,
)

BIGQUERY = Dialect(
    name="bigquery",
    title="BigQuery",
    quotes="``",
    name_escapes=BACKTICK_BACKSLASHES,
    text_escapes=BACKSLASHES,
    infinity="CAST('inf' AS FLOAT64)",
    types=_types("FLOAT64", "STRING", "INT64", "BOOL"),
    singles=(),
    strays=Strays("IS_NAN({0})", "NOT IS_NAN({0})", greatest=False),
    flag="CASE CAST({0} AS STRING) WHEN 'true' THEN 1 WHEN 'false' THEN 0 "
    "ELSE CAST(CAST({0} AS STRING) AS FLOAT64) END",
    parse="SAFE_CAST({0} AS FLOAT64)",
    as_text="CAST({0} AS STRING)",
    exact_text="COLLATE({0}, '')",
    hide="EXCEPT",
    function="CREATE OR REPLACE FUNCTION {name}({parameters}) RETURNS {type} AS ({body}\n);",
    max_parameters=256,
    generated=None,
    max_columns=10_000,
    limits=(Limit(1_000_000),),
    form_limits={"view": Limit(256_000)},
)

SNOWFLAKE = Dialect(
    name="snowflake",
    title="Snowflake",
    ignores_case=False,
    upper_case=True,
    # A function's body ends at the first $$.
    text_escapes={**BACKSLASHES, "$": "\\x24"},
    double=lambda number: f"{exponent_double(number)}::DOUBLE",
    infinity="'inf'::DOUBLE",
    types=_types("DOUBLE", "VARCHAR"),
    singles=(),
    strays=Strays("{0}::DOUBLE = 'NaN'::DOUBLE", "{0}::DOUBLE <> 'NaN'::DOUBLE"),
    without_strays="NULLIF({0}::DOUBLE, 'NaN'::DOUBLE)",
    flag="CASE {0}::VARCHAR WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {0}::VARCHAR::DOUBLE END",
    parse="TRY_TO_DOUBLE({0})",
    as_text="{0}::VARCHAR",
    exact_text="COLLATE({0}, '')",
    padding=Padding(),
    hide="EXCLUDE",
    function="CREATE OR REPLACE FUNCTION {name}({parameters}) RETURNS {type} AS $${body}\n$$;",
    max_parameters=500,
    generated="{name} {type} AS ({body})",
    limits=(Limit(1_000_000),),
)

DIALECTS = {
    dialect.name: dialect for dialect in (SQLITE, DUCKDB, POSTGRES, MYSQL, SPARK, CLICKHOUSE, TSQL, BIGQUERY, SNOWFLAKE)
}
ALIASES = {
    **{"postgresql": "postgres", "mariadb": "mysql", "sqlite3": "sqlite"},
    **{"mssql": "tsql", "sqlserver": "tsql", "databricks": "spark"},
}


def find_dialect(name: str) -> Dialect:
    if dialect := DIALECTS.get(ALIASES.get(name.lower(), name.lower())):
        return dialect
    raise OptionError(f"there is no dialect {name!r}; choose from {', '.join(DIALECTS)}{did_you_mean(name, DIALECTS)}")
