"""From a problem file's text to a parse tree, with advice on the slips that people make."""

import re
from typing import Any

from treec.dsl.syntax import parse_text
from treec.ir import ModelError, did_you_mean

NODE_WORDS = ("decision", "chance", "payoff", "cost", "gain")
DECLARATION_WORDS = ("let", "maximise", "minimise", "risk tolerance", "prior", "test", "subtree")
ADVICE = {
    r"\d[,_ ]\d{3}\b|[$€£¥]": "write a number with no separator or currency, as in 25000",
    r"^problem\b.*\b(?:max|min)imi[sz]e\b": "the goal goes on a line of its own",
    r"^(?:max|min)imi[sz]e\b": "the goal is that one word",
    r"^(?:problem|decision|chance|subtree) +\w+[ ?-]": "a name that is not one word goes in double quotes",
    r"^let\b.*=\s*(?:decision|chance)\b": "a part of the tree is named with 'subtree NAME:'",
    r":\s*[-+]?[\d.]+$": "an end is written as in: payoff 100",
    r"^[^\W\d]+(?:[ -](?!cost|gain|prob)[^\W\d]+)+\b.*:": "a label that is not one word goes in double quotes",
}
"""For a line that does not parse, by what it looks like."""


def parse_problem(text: str) -> Any:
    try:
        return parse_text(text, "problem.lark")
    except ModelError as error:
        place = re.match(r"line (\d+), column (\d+): (?:expected|unexpected)", str(error))
        if place is None or "did you mean" in str(error):
            raise
        line = [*re.split(r"\r\n?|\n", text), "", ""][int(place[1]) - 1]
        raise ModelError(f"{error}{_advice(line, int(place[2]), str(error))}") from None


def _advice(line: str, column: int, message: str) -> str:
    words = (*DECLARATION_WORDS, *NODE_WORDS)
    # An unknown keyword reads as a subtree's name, so the error is at the word after it.
    before = line[: column - 1].split(":")[-1].strip()
    if before.isalpha() and before not in words and "expected the end of the line" in message:
        listed = ", ".join(NODE_WORDS if line[:1].isspace() else words)
        return did_you_mean(before, words) or f"; {before!r} is no keyword, and those here are: {listed}"
    code = re.sub(r'"(?:[^"\\]|\\.)*"', '""', line).partition("#")[0].strip()
    return next((f"; {advice}" for pattern, advice in ADVICE.items() if re.search(pattern, code)), "")
