"""From an ensemble's raw scores to its label, probabilities or number."""

from collections.abc import Sequence

from treec.emit.program import Program
from treec.emit.targets.sql.layout import call, case, enclose, grouped
from treec.emit.targets.sql.plan import Plan
from treec.ir import UnsupportedError
from treec.ir.meaning import LARGEST_EXPONENT

SAFE_EXPONENT = 700.0
"""Several engines raise an error, instead of giving infinity or 0, a little beyond this."""
MAX_ARGUMENTS = 100


def uses_raw_once(program: Program, reach: float) -> bool:
    """`reach` bounds the size of a scaled raw score."""
    ensemble = program.model.ensemble
    assert ensemble
    if program.raw:
        return True
    if program.model.classes:
        return len(ensemble.base) == 1 and not program.proba
    return ensemble.link in ("identity", "sigmoid") or (ensemble.link == "exp" and reach <= SAFE_EXPONENT)


def label(plan: Plan, raw: Sequence[str]) -> str:
    model = plan.program.model
    assert model.ensemble
    is_number = plan.program.columns[0].type == "number"
    labels = [plan.dialect.literal(float(each) if is_number else each) for each in model.classes]
    first_wins = model.ensemble.ties == "first"
    if len(labels) == 1:
        return labels[0]
    if len(labels) == 2:
        rival = raw[0] if len(raw) == 2 else "0"
        return case([(f"{raw[-1]} {'>' if first_wins else '>='} {rival}", labels[1])], labels[0])
    arms = list(zip(raw, labels, strict=True))[:: 1 if first_wins else -1]
    if not plan.in_steps:
        return case(arms[:-1], arms[-1][1], subject=_greatest(plan, raw))
    top = _top(plan, raw)
    return case([(f"{score} = {top}", name) for score, name in arms[:-1]], arms[-1][1])


def linked(plan: Plan, raw: Sequence[str], reach: float) -> list[str]:
    """The link's result: a number, or a probability for each class."""
    model, dialect = plan.program.model, plan.dialect
    assert model.ensemble
    one, scale = dialect.double(1.0), model.ensemble.scale

    def scaled(score: str) -> str:
        return score if scale == 1 else f"({dialect.double(scale)} * {score})"

    def exp(power: str, bound: float = reach, most: float = SAFE_EXPONENT) -> str:
        if bound > SAFE_EXPONENT:
            power = call(dialect.least, [power, dialect.double(most)])
            power = call(dialect.greatest, [power, dialect.double(-SAFE_EXPONENT)])
        return call("EXP", [power])

    scores = [scaled(score) for score in raw]
    match model.ensemble.link:
        case "identity":
            return scores
        case "signed_square":
            return [f"{score} * ABS({score})" for score in scores]
        case "sigmoid":
            results = [f"{one} / ({one} + {exp('-' + score)})" for score in scores]
            return results if len(raw) >= len(model.classes) else [f"{one} - {results[0]}", results[0]]
        case "exp" if reach <= SAFE_EXPONENT:
            return [exp(score) for score in scores]
        case "exp":
            largest, infinity = dialect.double(LARGEST_EXPONENT), dialect.infinity or "NULL"
            return [case([(f"{score} > {largest}", infinity)], exp(score, most=LARGEST_EXPONENT)) for score in scores]
    if len(raw) == 1:
        return [one]
    if not plan.in_steps:
        raise UnsupportedError(
            "these probabilities need helper columns, or else each would repeat every tree many times; "
            "give --table NAME, with --as select or --as view"
        )
    top = _top(plan, raw)
    powers = plan.step({f"power_{at}": exp(scaled(f"({s} - {top})"), 2 * reach) for at, s in enumerate(raw, 1)})
    terms = grouped(powers, dialect.max_terms, lambda group: enclose(" + ".join(group)))
    [total] = plan.step({"total": " + ".join(terms)})
    return [f"{power} / {total}" for power in powers]


def _top(plan: Plan, raw: Sequence[str]) -> str:
    return plan.helper("top") or plan.step({"top": _greatest(plan, raw)})[0]


def _greatest(plan: Plan, scores: Sequence[str]) -> str:
    def greatest(some: Sequence[str]) -> str:
        return call(plan.dialect.greatest, some) if len(some) > 1 else some[0]

    return greatest(grouped(scores, MAX_ARGUMENTS, greatest))
