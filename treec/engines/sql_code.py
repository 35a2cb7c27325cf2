"""Taking apart a file of emitted SQL, which someone may have edited."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import Formatter
from typing import NamedTuple, Self

from treec.emit.targets.sql.forms import dbt_source
from treec.emit.targets.sql.options import QUERY_FORMS, Options, read_options
from treec.engines.engine import Cells, CodeError
from treec.ir import Feature, OptionError

ROW = "_treec_row"
TABLE = "_treec_rows"
ESCAPED_BRACE = "{{ '{' }}"


class Definition(NamedTuple):
    name: str
    column: str
    """The output that it gives. Both names are as SQL writes them."""
    body: str


@dataclass(frozen=True)
class SqlCode:
    source: str
    options: Options

    @classmethod
    def read(cls, source: str, dialect: str | None = None) -> Self:
        """Without its header, the code is taken for an expression in `dialect`."""
        if options := read_options(source.replace(ESCAPED_BRACE, "{")):
            return cls(source, options)
        if dialect is None:
            raise OptionError(
                "this SQL has lost treec's header, which says what dialect and form it is; put the header back or, "
                "for a bare expression, give --database URL"
            )
        return cls(source, Options(dialect, "expression"))

    def statements(self, table: str = TABLE) -> list[str]:
        """The statements with no comments before them, reading `table` instead of their own."""
        options, source = self.options, self.source
        if options.form == "dbt":
            source = source.replace(f"FROM {dbt_source(options)}", f"FROM {table}").replace(ESCAPED_BRACE, "{")
        elif options.table is not None:
            own = re.escape(options.qualified(options.table))
            source = re.sub(rf"(FROM|ALTER TABLE) {own}", lambda found: f"{found[1]} {table}", source)
        if options.name is not None:
            schema = options.name_parts(options.name)[:-1]
            prefix = re.escape("".join(f"{options.sql.quote(part)}." for part in schema))
            source = re.sub(rf"(VIEW|FUNCTION|MACRO) {prefix}", r"\1 ", source)
        pieces = (re.sub(r"\A(\s|--.*)*", "", piece).rstrip() for piece in self._split(source, ";"))
        return [piece for piece in pieces if piece]

    def query(self, beside: Sequence[str], table: str = TABLE) -> str:
        """The code's logic as one SELECT that deploys nothing, with some more columns beside its own."""
        options = self.options
        if options.form in QUERY_FORMS:
            last = "".join(self.statements(table)[-1:])
            *before, after = self._split(
                re.sub(r"\ACREATE .*? AS\n(?=WITH|SELECT)", "", last, flags=re.DOTALL), "\nFROM "
            )
            if len(before) != 1:
                raise CodeError(f"it is no longer laid out as treec writes a {options.form}")
            return before[0] + "".join(f"\n, {column}" for column in beside) + f"\nFROM {after}"
        if options.form == "expression":
            items = self._split(";".join(self.statements()), ",")
            results = items if len(items) > 1 else [f"{items[0]}\nAS {options.sql.quote(options.output_name)}"]
        else:
            results = [f"{made.body}\nAS {made.column}" for made in self.definitions()]
        return "SELECT " + "\n,".join([*beside, *results]) + f"\nFROM {table}"

    def definitions(self) -> list[Definition]:
        """The functions or generated columns that the code defines."""
        options, dialect = self.options, self.options.sql
        if options.form == "function":
            pattern, texts = dialect.function, self.statements()
        elif options.table is None:
            pattern, texts = dialect.generated, self._split(";".join(self.statements()), ",")
        else:
            pattern, texts = f"ALTER TABLE {TABLE} {dialect.add_column} {dialect.generated}", self.statements()
        matches = [self._match(pattern or "", text.strip()) for text in texts]
        if not matches or not all(matches):
            raise CodeError(f"it is no longer laid out as treec writes a {options.form}")
        return [Definition(found["name"], self._column_of(found["name"]), found["body"]) for found in matches if found]

    def _match(self, pattern: str, text: str) -> re.Match[str] | None:
        """Match a statement with the pattern that it was made from."""
        fields = {"name": rf"(?P<name>{self._quoted_name}|\w+)", "body": "(?P<body>.*)", "dollars": r"\$\w*\$"}
        regex = "".join(
            r"\s+".join(map(re.escape, re.split(r"\s+", literal))) + (fields.get(name, ".*?") if name else "")
            for literal, name, _, _ in Formatter().parse(pattern.removesuffix(";"))
        )
        return re.fullmatch(regex, text, re.DOTALL)

    def _column_of(self, quoted_name: str) -> str:
        """The output that a function or generated column stands for."""
        options = self.options
        if options.form != "function" or options.name is None:
            return quoted_name
        stem = options.sql.quote(options.name_parts(options.name)[-1])
        if quoted_name == stem:
            return options.sql.quote(options.output_name)
        return stem[0] + quoted_name[len(stem) :]

    @property
    def _quoted_name(self) -> str:
        opening, closing = map(re.escape, self.options.sql.quotes)
        escapes = self.options.sql.name_escapes
        inside = rf"[^{closing}\\]|\\." if "\\" in escapes else f"[^{closing}]|{closing * 2}"
        return f"{opening}(?:{inside})*+{closing}"

    def in_order(self, result: Sequence[Cells], features: Sequence[Feature]) -> list[Cells]:
        """The `answers` by row number or, where the code leaves that out, as they came."""
        if result and ROW in result[0]:
            result = sorted(result, key=lambda cells: int(str(cells[ROW])))
        return [self.answers(cells, features) for cells in result]

    def answers(self, cells: Cells, features: Sequence[Feature]) -> Cells:
        """The output's own columns, by the names that `verify` knows."""
        options = self.options
        inputs = set() if options.keep else {options.column_of(feature) for feature in features}
        found = {name: value for name, value in cells.items() if name not in inputs and name not in options.keep}
        if options.output_name in cells:
            found["prediction"] = cells[options.output_name]
        return found

    def _split(self, text: str, separator: str) -> list[str]:
        """Split where the separator is outside comments, quotes and brackets."""
        in_text = r"(?:[^'\\]|\\.)" if "\\" in self.options.sql.text_escapes else "[^']"
        tokens = rf"--[^\n]*|'{in_text}*+'|{self._quoted_name}|(\$\w*\$).*?\1|[][()]|{separator}"
        pieces, start, depth = [], 0, 0
        for token in re.finditer(tokens, text, re.DOTALL):
            depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
            if token[0] == separator and depth <= 0:
                pieces.append(text[start : token.start()])
                start = token.end()
        return [*pieces, text[start:]]
