"""The names in a problem file: what they say, that each is defined, and in what order they need each other."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from lark import Token

from treec.dsl.syntax import error_at, text_of
from treec.ir import did_you_mean


def in_order(needs: Mapping[str, Iterable[Token]], noun: str) -> list[str]:
    """The names, each after those that it needs."""
    uses = {name: {label_of(token): token for token in tokens} for name, tokens in needs.items()}
    for used in uses.values():
        require_known(used.values(), uses, noun)
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise error_at(uses[cycle[0]][cycle[1]], f"the {noun} {cycle[0]!r} is circular: {' -> '.join(cycle)}") from None


def require_known(tokens: Iterable[Token], known: Collection[str], noun: str) -> None:
    for token in tokens:
        if label_of(token) not in known:
            hint = (
                "; 'rest' can only be a whole probability" if token == "rest" else did_you_mean(label_of(token), known)
            )
            raise error_at(token, f"there is no {noun} {label_of(token)!r}{hint}")


def label_of(token: Token) -> str:
    if not (text := text_of(token) if token.type in ("TEXT", "BACKTICKED") else str(token)):
        raise error_at(token, "a name cannot be empty")
    return text
