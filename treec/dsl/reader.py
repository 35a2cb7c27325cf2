"""From a `.tree` file's text to a model."""

from collections.abc import Sequence
from typing import Any

from lark import ParseTree, Token, v_args
from lark.exceptions import VisitError
from lark.visitors import Transformer_NonRecursive

from treec.dsl.answers import Answers
from treec.dsl.inputs import Inputs
from treec.dsl.syntax import error_at, leading_comment, parse_text, text_of
from treec.ir import And, Branch, Feature, Guard, Model, ModelError, Node, Not, Or, Subtree, Tree
from treec.ir.guards import guard_depth
from treec.ir.limits import MAX_GUARD_DEPTH


def read_tree(text: str) -> Model:
    parsed: Any = parse_text(text, "tree.lark")
    title, declarations, body = parsed.children
    inputs, declared = Inputs(), None
    for declaration in declarations.children:
        if declaration.data == "input":
            name, kind, optional = declaration.children
            inputs.declare(name, kind if isinstance(kind, Token) else kind.children, optional is not None)
        else:
            keyword, listed = declaration.children
            if declared or not listed.children:
                raise error_at(
                    keyword, "the classes are declared twice" if declared else "the list of classes is empty"
                )
            declared = listed.children
    answers = Answers(declared, _returned(body))
    root = _build(body, inputs, answers)
    name = text_of(title.children[0]) if title else "model"
    features = tuple(inputs.features.values())
    return Model(
        features, (Tree(root),), answers.classes, name=name, description=leading_comment(text), input_lines=inputs.lines
    )


def read_guard(text: str, features: Sequence[Feature]) -> Guard:
    """One test, such as `age < 18 and not student`, on a model's features."""
    parsed = parse_text(text.strip(), "tree.lark", "lone_test")
    guard: Guard = _build(parsed, Inputs(features), Answers(None, ()))
    return guard


def _build(parsed: ParseTree, inputs: Inputs, answers: Answers) -> Any:
    try:
        return _Builder(inputs, answers).transform(parsed)
    except VisitError as error:
        raise error.orig_exc from None


def _returned(body: ParseTree) -> list[Any]:
    """Every answer that the text names, after `return` or among the probabilities."""
    return [
        part.children[1 if part.data == "leaf" else 0]
        for part in body.iter_subtrees_topdown()
        if part.data in ("leaf", "score")
    ]


def _within_limit(guard: Guard, line: int | None) -> Guard:
    if guard_depth(guard) > MAX_GUARD_DEPTH:
        raise ModelError(f"line {line}: this test nests more than {MAX_GUARD_DEPTH} deep, which is the limit")
    return guard


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, Subtree]):
    """Has a method for each rule of the grammar."""

    def __init__(self, inputs: Inputs, answers: Answers) -> None:
        super().__init__(visit_tokens=False)
        self._inputs, self._answers = inputs, answers

    def choice(self, *arms: Any) -> Node:
        line, otherwise = arms[-1] or (None, None)
        return Node(arms[:-1], otherwise, otherwise_line=line)

    def arm(self, keyword: Token, guard: Guard, child: Subtree) -> Branch:
        return Branch(_within_limit(guard, keyword.line), child, keyword.line)

    def lone_test(self, guard: Guard) -> Guard:
        return _within_limit(guard, 1)

    def otherwise(self, keyword: Token, child: Subtree) -> tuple[int | None, Subtree]:
        return keyword.line, child

    def leaf(self, *parts: Any) -> Subtree:
        return self._answers.leaf(*parts)

    def either(self, *parts: Guard) -> Guard:
        return Or(parts)

    def both(self, *parts: Guard) -> Guard:
        return And(parts)

    def negation(self, part: Guard) -> Guard:
        return part.part if isinstance(part, Not) else Not(part)

    def flag(self, *parts: Any) -> Guard:
        return self._inputs.flag(*parts)

    def comparison(self, *parts: Any) -> Guard:
        return self._inputs.comparison(*parts)

    def range(self, *parts: Any) -> Guard:
        return self._inputs.range(*parts)

    def membership(self, *parts: Any) -> Guard:
        return self._inputs.membership(*parts)

    def absence(self, *parts: Any) -> Guard:
        return self._inputs.absence(*parts)

    def set(self, *members: Any) -> tuple[Any, ...]:
        return members

    score = scores = set
