"""A solution as text and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from treec.analysis.decisions import Decision
from treec.analysis.information import Information
from treec.analysis.numbers import Number, format_number, short_fraction
from treec.analysis.sensitivity import Sensitivity
from treec.ir.phrases import phrase_value, printable

if TYPE_CHECKING:
    from treec.analysis.solution import Solution

Profile = Mapping[Number, Number]


def describe(solution: "Solution", risk: Profile | None = None, sweeps: Sequence[Sensitivity] = ()) -> str:
    value = solution.value if solution.exact is None else solution.exact
    lines = [f"{printable(solution.problem.name)}: {solution.measure} {_exactly(value)}"]
    if solution.decisions:
        lines += ["", "Best policy", *(line for decision in solution.decisions for line in _decision(decision))]
    if information := list(_information(solution.information)):
        lines += ["", "Value of information", *information]
    if risk is not None:
        rows = [("payoff", "probability"), *((format_number(payoff), format_number(p)) for payoff, p in risk.items())]
        width = max(len(payoff) for payoff, _ in rows)
        lines += ["", "Risk profile", *(f"  {payoff:>{width}}  {probability}" for payoff, probability in rows)]
    for sweep in sweeps:
        lines += ["", *_sensitivity(sweep, solution.measure)]
    return "\n".join(lines)


def _exactly(number: Number) -> str:
    """The decimal, with the fraction too if that is short and the decimal is rounded."""
    decimal, fraction = format_number(number), short_fraction(number)
    return f"{decimal} ({fraction})" if fraction and len(fraction) < 16 and float(decimal) != float(number) else decimal


def _place(after: Sequence[str], name: str) -> str:
    return printable(f"after {' / '.join(after)}, {name}" if after else name)


def _decision(decision: Decision) -> Iterator[str]:
    tie = " (a tie)" if len(decision.best) > 1 else ""
    yield f"  {_place(decision.after, decision.name)} -> {' or '.join(map(phrase_value, decision.best))}{tie}"
    values = (f"{printable(label)} {format_number(value)}" for label, value in decision.options.items())
    yield f"      {', '.join(values)}"


def _information(information: Information) -> Iterator[str]:
    for perfect in information.perfect:
        line = f"  perfect, about {printable(perfect.about)}: {format_number(perfect.over_policy)} over the best policy"
        if perfect.over_untested is not None:
            line += f", {format_number(perfect.over_untested)} over the best with no test"
        yield f"{line} ({format_number(perfect.value)} with it)"
    for sample in information.sample:
        line = f"  sample, from {printable(sample.test)}: {format_number(sample.gain)} over the best without it"
        terms = "if it were free" if sample.waived else "at the payoffs as written"
        yield f"{line} ({format_number(sample.value)} {terms}, {format_number(sample.untested)} without)"
    for name, cause in information.omitted.items():
        yield f"  not worked out for {printable(name)}: {cause}"


def _sensitivity(sweep: Sensitivity, measure: str) -> Iterator[str]:
    first, last = sweep.samples[0], sweep.samples[-1]
    span = f"from {format_number(first.at)} to {format_number(last.at)} (now {format_number(sweep.base)})"
    yield f"Sensitivity to {printable(sweep.parameter)}, {span}"
    yield f"  the {measure} goes from {format_number(first.value)} to {format_number(last.value)}"
    for each in sweep.thresholds:
        change = f"{phrase_value(each.below)} below, {phrase_value(each.above)} above"
        yield f"  at {_exactly(each.value)}: {_place(each.after, each.decision)} -> {change}"
    if not sweep.thresholds:
        yield "  the best policy stays the same"


def as_json(solution: "Solution", risk: Profile | None = None, sweeps: Sequence[Sensitivity] = ()) -> dict[str, object]:
    information = solution.information
    result: dict[str, object] = {
        "problem": solution.problem.name,
        "measure": solution.measure,
        "value": solution.value,
        "exact": None if solution.exact is None else short_fraction(solution.exact),
        "choice": solution.choice,
        "tie": bool(solution.ties),
        "options": _floats(solution.options),
        "policy": [
            {"after": d.after, "decision": d.name, "choice": d.best[0], "best": d.best, "options": _floats(d.options)}
            for d in solution.decisions
        ],
        "perfect_information": [_floats(each._asdict()) for each in information.perfect],
        "sample_information": [_floats(each._asdict()) for each in information.sample],
        "information_omitted": information.omitted,
        "parameters": _floats(solution.parameters),
    }
    if risk is not None:
        result["risk_profile"] = [{"value": float(payoff), "probability": float(p)} for payoff, p in risk.items()]
    if sweeps:
        result["sensitivity"] = [
            {
                "parameter": sweep.parameter,
                "range": [float(sweep.samples[end].at) for end in (0, -1)],
                "values": [float(sweep.samples[end].value) for end in (0, -1)],
                "thresholds": [_floats(t._asdict()) | {"exact": short_fraction(t.value)} for t in sweep.thresholds],
            }
            for sweep in sweeps
        ]
    return result


def _floats(entries: Mapping[str, object]) -> dict[str, object]:
    return {name: float(entry) if isinstance(entry, Number) else entry for name, entry in entries.items()}
