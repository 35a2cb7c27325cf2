"""Checking that a problem's parts fit: its parameters are defined, and its chance nodes match its priors and tests."""

from collections.abc import Collection

from lark import Token

from treec.analysis.names import label_of, require_known
from treec.analysis.problem import Problem, Step, Test
from treec.dsl.syntax import error_at
from treec.ir import did_you_mean
from treec.notices import notice


def validate(problem: Problem) -> None:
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
    expressions = [*problem.parameters.values(), *amounts, *(share for share in shares if not share.is_rest)]
    names = [name for expression in expressions for name in expression.names]
    require_known(names, problem.parameters, "parameter")
    used = set(map(label_of, names))
    for name, expression in problem.parameters.items():
        if name not in used:
            notice(f"line {expression.token.line}: the parameter {name!r} is never used")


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
