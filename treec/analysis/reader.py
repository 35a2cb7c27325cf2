"""From a problem file's text to a `Problem` in which every name is defined and nothing is circular."""

import re
from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from lark import Token

from treec.analysis.expressions import Expression
from treec.analysis.problem import Arm, Distribution, Prior, Problem, Step, Test
from treec.dsl.syntax import error_at, leading_comment, parse_text, text_of
from treec.ir import ModelError, did_you_mean

Entry = TypeVar("Entry")

KEYWORDS = ("decision", "chance", "payoff", "cost", "gain", "let", "prior", "test", "subtree")


def read_problem(text: str) -> Problem:
    title, *statements = _parse(text).children
    keyword, *name = title.children
    problem = Problem(_label(name[0]) if name else Problem.name, leading_comment(text))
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
                _add(problem.parameters, _label(first), Expression(rest[0]), first)
            case "prior":
                _add(problem.priors, _label(first), Prior(first, _distribution(rest[0])), first)
            case "test":
                _add(problem.tests, _label(first), _test(first, rest[0], rest[1:]), first)
            case "subtree":
                _add(subtrees, _label(first), rest[0], first)
            case _:
                roots.append(statement)
    if len(roots) != 1:
        cause = "a problem has one tree; name the others with 'subtree NAME:'"
        raise error_at(roots[1].children[0], cause) if roots else error_at(keyword, "there is no decision to solve")
    problem.steps = _steps(roots[0], subtrees)
    _check(problem)
    return problem


def _parse(text: str) -> Any:
    try:
        return parse_text(text, "problem.lark")
    except ModelError as error:
        # A misspelt keyword reads as a subtree's name, so the error is at the word after it.
        place = re.match(r"line (\d+), column (\d+): expected the end of the line", str(error))
        before = re.split(r"\r\n?|\n", text)[int(place[1]) - 1][: int(place[2]) - 1].split(":")[-1] if place else ""
        raise ModelError(
            f"{error}{did_you_mean(before.strip(), KEYWORDS) if before.strip().isalpha() else ''}"
        ) from None


def read_expression(text: str) -> Expression:
    parsed: Any = parse_text(text.strip(), "problem.lark", "lone_expression")
    return Expression(parsed.children[0])


def in_order(needs: Mapping[str, Iterable[Token]], noun: str) -> list[str]:
    """The names, each after those that it needs."""
    uses = {name: {_label(token): token for token in tokens} for name, tokens in needs.items()}
    for used in uses.values():
        _require(used.values(), uses, noun)
    try:
        return list(TopologicalSorter(uses).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise error_at(uses[cycle[0]][cycle[1]], f"the {noun} {cycle[0]!r} is circular: {' -> '.join(cycle)}") from None


def _require(tokens: Iterable[Token], known: Collection[str], noun: str) -> None:
    for token in tokens:
        if _label(token) not in known:
            hint = "; 'rest' can only be a whole probability" if token == "rest" else did_you_mean(_label(token), known)
            raise error_at(token, f"there is no {noun} {_label(token)!r}{hint}")


def _label(token: Token) -> str:
    if not (text := str(token) if token.type == "UNSIGNED" else text_of(token)):
        raise error_at(token, "a name cannot be empty")
    return text


def _add(entries: dict[str, Entry], name: str, entry: Entry, token: Token) -> None:
    if name in entries:
        raise error_at(token, f"{name!r} is given twice")
    entries[name] = entry


def _distribution(parsed: Any) -> Distribution:
    shares: Distribution = {}
    for label, share in (pair.children for pair in parsed.children):
        _add(shares, _label(label), Expression(share), label)
    return shares


def _test(name: Token, about: Token, rows: list[Any]) -> Test:
    likelihoods: dict[str, Distribution] = {}
    for given, shares in (row.children for row in rows):
        _add(likelihoods, _label(given), _distribution(shares), given)
    return Test(name, _label(about), likelihoods)


def _steps(root: Any, subtrees: dict[str, Any]) -> list[Step]:
    """Those that the root leads to, from the ends up."""
    needs = {name: [use.children[0] for use in body.find_data("use")] for name, body in subtrees.items()}
    _require((use.children[0] for use in root.find_data("use")), subtrees, "subtree")
    built: dict[int, Step] = {}
    for body in [*(subtrees[name] for name in in_order(needs, "subtree")), root]:
        for part in body.iter_subtrees():
            if part.data == "use":
                built[id(part)] = built[id(subtrees[_label(part.children[0])])]
            elif part.data == "end":
                built[id(part)] = Step(part.children[0], "end", terms=_terms([part]))
            elif part.data == "fork":
                built[id(part)] = _fork(part, built)
    used = {built[id(root)]}
    steps = list(dict.fromkeys(built.values()))
    for step in reversed(steps):
        if step in used:
            used.update(arm.target for arm in step.arms)
    return [step for step in steps if step in used]


def _fork(parsed: Any, built: dict[int, Step]) -> Step:
    keyword, name, *parts = parsed.children
    arms: dict[str, Arm] = {}
    for label, *terms, target in (part.children for part in parts):
        _add(arms, _label(label), Arm(label, _label(label), _terms(terms), built[id(target)]), label)
    return Step(keyword, "chance" if keyword == "chance" else "decision", _label(name), list(arms.values()))


def _terms(parsed: list[Any]) -> dict[str, Expression]:
    terms: dict[str, Expression] = {}
    for keyword, expression in (term.children for term in parsed):
        _add(terms, str(keyword), Expression(expression), keyword)
    return terms


def _check(problem: Problem) -> None:
    shares = [share for prior in problem.priors.values() for share in prior.shares.values()]
    amounts = [problem.tolerance] if problem.tolerance else []
    for name, test in problem.tests.items():
        _check_test(name, test, problem)
        shares += [share for row in test.likelihoods.values() for share in row.values()]
    for step in problem.steps:
        _check_arms(step, problem)
        for terms in (step.terms, *(arm.terms for arm in step.arms)):
            for word, expression in terms.items():
                (shares if word == "probability" else amounts).append(expression)
    for expression in amounts + [share for share in shares if not share.is_rest]:
        _require(expression.names, problem.parameters, "parameter")


def _check_test(name: str, test: Test, problem: Problem) -> None:
    if name in problem.priors:
        raise error_at(test.token, f"{name!r} is both a prior and a test")
    if test.about not in problem.priors:
        raise error_at(test.token, f"there is no prior {test.about!r}{did_you_mean(test.about, problem.priors)}")
    _require_same(test.token, test.likelihoods, problem.priors[test.about].shares, test.about)
    for row in test.likelihoods.values():
        _require_same(next(iter(row.values())).token, row, next(iter(test.likelihoods.values())), name)


def _check_arms(step: Step, problem: Problem) -> None:
    prior = problem.prior_of(step)
    for arm in step.arms:
        if "probability" in arm.terms and (prior or step.kind == "decision"):
            cause = f"{step.name!r} is declared above" if prior else "an option is chosen"
            raise error_at(arm.token, f"{cause}, so {arm.label!r} takes no probability")
        if "probability" not in arm.terms and step.kind == "chance" and not prior:
            hint = did_you_mean(step.name, [*problem.priors, *problem.tests])
            raise error_at(arm.token, f"{arm.label!r} needs a probability, as {step.name!r} is no prior or test{hint}")
    if prior:
        test = problem.tests.get(step.name)
        outcomes = next(iter(test.likelihoods.values())) if test else problem.priors[prior].shares
        _require_same(step.token, [arm.label for arm in step.arms], outcomes, step.name)


def _require_same(token: Token, given: Collection[str], outcomes: Collection[str], name: str) -> None:
    for label in given:
        if label not in outcomes:
            raise error_at(token, f"{label!r} is not an outcome of {name!r}{did_you_mean(label, outcomes)}")
    for label in outcomes:
        if label not in given:
            raise error_at(token, f"{label!r}, an outcome of {name!r}, is left out here")
