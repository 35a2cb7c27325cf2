"""From text to a parse tree, with errors that give the line, the column and the cause. Serves both grammars."""

import json
import re
from collections.abc import Iterator
from functools import cache

from lark import Lark, ParseTree, Token
from lark.exceptions import UnexpectedCharacters, UnexpectedToken
from lark.lark import PostLex

from treec.ir import ModelError, did_you_mean
from treec.ir.phrases import is_bare_name

MAX_BRACKETS = 200
CURLY_QUOTES = "“”„‟‘’‚«»「」＂"
THOUSANDS = re.compile(r"(?<![\w.])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?!\w)")
QUOTED_OR_COMMENT = re.compile(r""""(?:[^"\\\n]|\\.)*"|`(?:[^`\\\n]|\\.)*`|#.*""")
TOKEN_WORDS = {
    "NAME": "a name",
    "BACKTICKED": "a name",
    "TEXT": "quoted text",
    "NUMBER": "a number",
    "UNSIGNED": "a number",
    "COMPARATOR": "a comparison",
    "_NEWLINE": "the end of the line",
    "_INDENT": "an indented block",
    "_DEDENT": "the end of the block",
    "$END": "the end of the file",
}
CHARACTER_HINTS = {
    '"': "this text has no closing quote",
    "`": "this name has no closing backtick",
    "'": 'text goes in double quotes, as in "yes"',
    "=": "to compare, write ==",
    "&": "write 'and'",
    "|": "write 'or'",
    "!": "write 'not' or !=",
    "[": "a list goes in braces, as in {a, b}",
    "≥": "write >=",
    "≤": "write <=",
    "≠": "write !=",
    "\u2212": "write a minus sign as -",
    "\u2013": "write a minus sign as -",
    "\uff1a": "write a plain colon, :",
    "%": "write a percentage as a plain number, such as 0.05 or 5",
    "/": "there is no arithmetic in a test, and a comment starts with #",
}


def error_at(token: Token, cause: str) -> ModelError:
    return ModelError(f"line {token.line}, column {token.column}: {cause}")


def parse_text(text: str, grammar: str, start: str = "start") -> ParseTree:
    """Parse with one of the files in `grammar/`."""
    parser = _parser(grammar, start)
    source = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")) + "\n"
    try:
        tree = parser.parse(source)
    except UnexpectedCharacters as error:
        cause = CHARACTER_HINTS.get(error.char, f"unexpected {error.char!r}")
        raise ModelError(f"line {error.line}, column {error.column}: {cause}") from None
    except UnexpectedToken as error:
        raise _unexpected(error, parser) from None
    _refuse_thousands(source)
    return tree


def text_of(token: Token) -> str:
    """What a name or a quoted text says, without its quotes and escapes."""
    if token.type == "NAME":
        return str(token)
    inside = token[1:-1]
    if token.type == "BACKTICKED":
        inside = re.sub(r'\\.|"', lambda found: {"\\`": "`", '"': '\\"'}.get(found[0], found[0]), inside)
    try:
        text: str = json.loads(f'"{inside}"', strict=False)
        text.encode()
    except ValueError:
        raise error_at(token, rf"{token} has a bad escape; as in JSON, a backslash is written \\") from None
    return text


def leading_comment(text: str) -> str:
    """The comment lines that a file begins with, which describe it."""
    found = re.match(r"\s*((?:#[^\r\n]*(?:\r\n?|\n))*)", text.removeprefix("\ufeff"))
    return "\n".join(line[1:].strip() for line in found[1].splitlines()).strip() if found else ""


@cache
def _parser(grammar: str, start: str) -> Lark:
    return Lark.open_from_package("treec.grammar", grammar, parser="lalr", start=start, postlex=_Layout())


class _Layout(PostLex):
    """Turns indentation into block tokens, and joins lines inside brackets."""

    always_accept = ("_NEWLINE",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        blocks, brackets, previous = _Blocks(), list[Token](), ""
        for token in stream:
            if token.type == "NAME":
                _check_name(token)
            elif token in ("(", "{"):
                brackets.append(token)
                if len(brackets) > MAX_BRACKETS:
                    raise error_at(token, f"brackets nest more than {MAX_BRACKETS} deep, which is the limit")
            elif token in (")", "}"):
                del brackets[-1:]
            if token.type != "_NEWLINE":
                yield token
            elif not brackets:
                yield token
                yield from blocks.tokens(token, opens_block=previous == ":")
            previous = token
        if brackets:
            raise error_at(brackets[-1], f"this {brackets[-1]} is never closed")


class _Blocks:
    """The open blocks. A tab may be 4 or 8 columns wide, as long as only one of the two readings makes sense."""

    def __init__(self) -> None:
        self._indents = [""]
        self._tab_widths = [4, 8]

    def tokens(self, newline: Token, opens_block: bool) -> list[Token]:
        indent = newline.rpartition("\n")[2]
        place = Token("", "", line=newline.end_line, column=len(indent) + 1)
        changes = {tab: self._change(indent, tab) for tab in self._tab_widths}
        sensible = [tab for tab, change in changes.items() if change is not None and (change > 0) == opens_block]
        if len({changes[tab] for tab in sensible}) > 1:
            raise error_at(place, "tabs and spaces are mixed, so this line's block depends on the width of a tab")
        self._tab_widths = sensible or self._tab_widths
        change = changes[self._tab_widths[0]]
        if change is None:
            raise error_at(place, "this line is not indented like any block around it")
        self._indents[len(self._indents) + min(change, 0) :] = [indent] * change
        return [place.update("_INDENT" if change > 0 else "_DEDENT")] * abs(change)

    def _change(self, indent: str, tab: int) -> int | None:
        """1 if the line opens a block, minus the number of blocks that it ends, or `None` if it lines up with none."""
        width, ended = len(indent.expandtabs(tab)), 0
        while width < (open_width := len(self._indents[-1 - ended].expandtabs(tab))):
            ended += 1
        return -ended if width == open_width else None if ended else 1


def _refuse_thousands(source: str) -> None:
    """In a list, `1,000` parses as two numbers. Its zeros give it away, or the spaces after the list's other commas."""
    if not THOUSANDS.search(source):
        return
    code = QUOTED_OR_COMMENT.sub(lambda found: "_" * len(found[0]), source)
    for items in re.finditer(r"[^(){}]+", code):
        is_spaced = re.search(r",\s", items[0])
        for found in THOUSANDS.finditer(code, *items.span()):
            if is_spaced or ",0" in found[0]:
                before, number = code[: found.start()], found[0]
                place = Token("", "", line=before.count("\n") + 1, column=len(before) - before.rfind("\n"))
                remedy = f"write {number.replace(',', '')} for one number, or {number.replace(',', ', ')} for several"
                raise error_at(place, f"{number} is ambiguous; {remedy}")


def _check_name(token: Token) -> None:
    if not is_bare_name(token):
        raise error_at(token, _bad_name(token))


def _bad_name(name: str) -> str:
    if any(letter in CURLY_QUOTES for letter in name):
        return 'curly quotes do not make text; use straight ones, as in "yes"'
    odd = next(letter for letter in name if not is_bare_name(f"x{letter}") or letter == name[-1])
    return CHARACTER_HINTS.get(odd, f"unexpected {odd!r}; a name with such a character goes in backticks")


def _unexpected(error: UnexpectedToken, parser: Lark) -> ModelError:
    token, accepted = error.token, error.accepts or error.expected
    if token.type == "NAME" and not is_bare_name(token):
        return error_at(token, _bad_name(token))
    if token.type in ("IF", "RETURN") and accepted & {"_DEDENT", "$END"}:
        return error_at(token, "a block is one 'return' or one if/elif/else; put this under 'elif' or 'else'")
    if token.type == "IF" and accepted == {"COLON"}:
        return error_at(token, "'else if' is written 'elif'")
    if token == "," and "COMPARATOR" in accepted:
        return error_at(token, "unexpected ','; write a number as in 1200.5, and join tests with 'and' or 'or'")
    if token.type == "_INDENT":
        return error_at(token, "this line is indented, but the line before it opens no block")
    patterns = {terminal.name: terminal.pattern.value for terminal in parser.terminals}
    keywords = sorted(patterns[name] for name in accepted if name not in TOKEN_WORDS)
    *others, last = [*map(repr, keywords), *sorted({TOKEN_WORDS[name] for name in accepted if name in TOKEN_WORDS})]
    found = TOKEN_WORDS[token.type] if token.type[0] in "_$" else repr(str(token))
    wanted = f"{', '.join(others)} or {last}" if others else last
    hint = did_you_mean(token, keywords) if token.type == "NAME" else ""
    if token.line is None:
        return ModelError("line 1: the file is empty")
    return error_at(token, f"expected {wanted}, not {found}{hint}")
