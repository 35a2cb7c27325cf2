"""From a problem file's text to a `Problem` in which every name is defined and nothing is circular."""

from typing import Any, TypeVar

from lark import Token

from treec.analysis.expressions import Expression
from treec.analysis.names import in_order, label_of, require_known
from treec.analysis.problem import Arm, Distribution, Prior, Problem, Step, Test
from treec.analysis.syntax import parse_problem
from treec.analysis.validate import validate
from treec.dsl.syntax import error_at, leading_comment, parse_text
from treec.notices import notice

Entry = TypeVar("Entry")


def read_problem(text: str) -> Problem:
    title, *statements = parse_problem(text).children
    keyword, *name = title.children
    problem = Problem(label_of(name[0]) if name else Problem.name, leading_comment(text))
    subtrees: dict[str, Any] = {}
    settings: dict[str, Token] = {}
    roots = []
    for statement in statements:
        first, *rest = statement.children
        match statement.data:
            case "objective":
                _add(settings, "maximise or minimise", first, first)
                problem.minimise = first.startswith("min")
            case "tolerance":
                problem.tolerance = Expression(first)
                _add(settings, "risk tolerance", problem.tolerance.token, problem.tolerance.token)
            case "let":
                if first == "rest":
                    raise error_at(first, "'rest' is the probability that is left over, and cannot name a parameter")
                _add(problem.parameters, label_of(first), Expression(rest[0]), first)
            case "prior":
                _add(problem.priors, label_of(first), Prior(first, _distribution(rest[0])), first)
            case "test":
                _add(problem.tests, label_of(first), _test(first, rest[0], rest[1:]), first)
            case "subtree":
                _add(subtrees, label_of(first), rest[0], first)
            case _:
                roots.append(statement)
    if len(roots) != 1:
        cause = "a problem has one tree; name the others with 'subtree NAME:'"
        raise error_at(roots[1].children[0], cause) if roots else error_at(keyword, "there is no decision to solve")
    problem.steps = _steps(roots[0], subtrees)
    validate(problem)
    return problem


def read_expression(text: str) -> Expression:
    parsed: Any = parse_text(text.strip(), "problem.lark", "lone_expression")
    return Expression(parsed.children[0])


def _add(entries: dict[str, Entry], name: str, entry: Entry, token: Token) -> None:
    if name in entries:
        raise error_at(token, f"{name!r} is given twice")
    entries[name] = entry


def _distribution(parsed: Any) -> Distribution:
    shares: Distribution = {}
    for label, share in (pair.children for pair in parsed.children):
        _add(shares, label_of(label), Expression(share), label)
    return shares


def _test(name: Token, about: Token, rows: list[Any]) -> Test:
    likelihoods: dict[str, Distribution] = {}
    for given, shares in (row.children for row in rows):
        _add(likelihoods, label_of(given), _distribution(shares), given)
    return Test(name, label_of(about), likelihoods)


def _steps(root: Any, subtrees: dict[str, Any]) -> list[Step]:
    """Those that the root leads to, from the ends up."""
    needs = {name: [use.children[0] for use in body.find_data("use")] for name, body in subtrees.items()}
    require_known((use.children[0] for use in root.find_data("use")), subtrees, "subtree")
    built: dict[int, Step] = {}
    for body in [*(subtrees[name] for name in in_order(needs, "subtree")), root]:
        for part in body.iter_subtrees():
            if part.data == "use":
                built[id(part)] = built[id(subtrees[label_of(part.children[0])])]
            elif part.data == "end":
                built[id(part)] = Step(part.children[0], "end", terms=_terms([part]))
            elif part.data == "fork":
                built[id(part)] = _fork(part, built)
    used = {built[id(root)]}
    steps = list(dict.fromkeys(built.values()))
    for step in reversed(steps):
        if step in used:
            used.update(arm.target for arm in step.arms)
    for name, body in subtrees.items():
        if built[id(body)] not in used:
            notice(f"line {built[id(body)].token.line}: the subtree {name!r} is never used")
    return [step for step in steps if step in used]


def _fork(parsed: Any, built: dict[int, Step]) -> Step:
    keyword, name, *parts = parsed.children
    arms: dict[str, Arm] = {}
    for label, *terms, target in (part.children for part in parts):
        _add(arms, label_of(label), Arm(label, label_of(label), _terms(terms), built[id(target)]), label)
    return Step(keyword, "chance" if keyword == "chance" else "decision", label_of(name), list(arms.values()))


def _terms(parsed: list[Any]) -> dict[str, Expression]:
    terms: dict[str, Expression] = {}
    for keyword, expression in (term.children for term in parsed):
        _add(terms, str(keyword), Expression(expression), keyword)
    return terms
