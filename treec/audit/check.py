"""`check`: what is wrong with a model's rules, and whether the properties asked for hold on every row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from msgspec.structs import replace

from treec.audit.circuit import Budget, Circuit, OutOfTime
from treec.audit.faults import gaps, rows_that_matter, unreachable_branches
from treec.audit.findings import BUDGET_SECONDS, Finding, phrase_example
from treec.audit.notes import meanings, notes
from treec.audit.proofs import break_monotony, break_requirement, is_vacuous
from treec.audit.properties import Monotony, Requirement, read_monotony, read_requirement
from treec.audit.rowsets import Rows, Visit, visits
from treec.audit.search import search_monotony, search_requirement
from treec.ir import Model, Node, conditions_in
from treec.ir.phrases import counted, phrase_name
from treec.ir.validate import expect_models

STRUCTURE = "there is no gap and every branch can be reached"
NOTE_WORK_A_SECOND = 200_000
"""Notes prove nothing, so they get a small share of the budget."""


@dataclass
class Check:
    """The result. `str()` gives it as the command prints it."""

    model: Model = field(repr=False)
    findings: list[Finding] = field(default_factory=list)
    proved: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    """What was neither proved nor refuted, each with the reason."""
    has_all_notes: bool = True
    shown: set[str] = field(default_factory=set, repr=False)
    """The inputs that examples are printed with."""

    @property
    def status(self) -> Literal["passed", "failed", "undecided"]:
        if any(finding.is_fault for finding in self.findings):
            return "failed"
        return "undecided" if self.undecided else "passed"

    def __bool__(self) -> bool:
        return self.status == "passed"

    @property
    def summary(self) -> str:
        faults = sum(finding.is_fault for finding in self.findings)
        lines = [f"proved: {claim}" for claim in self.proved] + [f"undecided: {claim}" for claim in self.undecided]
        if not self.has_all_notes:
            lines.append("There may be more notes; --budget allows a longer look.")
        if self.model.ensemble:
            lines.append(
                "This is an ensemble: each tree is checked alone, and their joint answer is searched, not proved."
            )
        return "\n".join([*lines, f"{counted(faults, 'fault')}, {counted(len(self.findings) - faults, 'note')}"])

    def as_json(self) -> dict[str, object]:
        method = "search" if self.model.ensemble else "proof"
        claims = {"proved": self.proved, "undecided": self.undecided}
        return {"findings": self.findings, "status": self.status, "method": method, **claims, "summary": self.summary}

    def example_text(self, finding: Finding) -> str:
        return "" if finding.example is None else phrase_example(finding.example, self.shown)

    def __str__(self) -> str:
        lines = []
        for finding in self.findings:
            place = f"line {finding.line}: " if finding.line else ""
            lines.append(f"{place}{finding.kind if finding.is_fault else 'note'}: {finding.message}")
            if finding.example is not None:
                lines.append(f"    for example: {self.example_text(finding)}")
        return "\n".join([*lines, self.summary])


def check(
    model: Model,
    require: str | Iterable[str] = (),
    monotone: str | Iterable[str] = (),
    *,
    budget: float = BUDGET_SECONDS,
) -> Check:
    """Find gaps, unreachable branches and doubtful tests, and prove or refute each property.

    `require` is like `age < 18 => "decline"`, and `monotone` like `income:up`. What is not settled within `budget`
    seconds is left undecided.
    """
    expect_models(model)
    clock, result = Budget(budget), Check(model, shown={feature.name for feature in model.inputs})
    requirements = [read_requirement(text, model) for text in _listed(require)]
    monotonies = [read_monotony(text, model) for text in _listed(monotone)]
    result.shown.update(test.feature for requirement in requirements for test in conditions_in(requirement.given))
    claims: list[Requirement | Monotony] = [*requirements, *monotonies]
    for claim in claims:
        try:
            if isinstance(claim, Requirement) and is_vacuous(model, claim, clock):
                message = f"'{claim.text}' holds only because no row passes its test"
                result.findings.append(Finding("no_effect", None, None, message))
                result.proved.append(claim.text)
            else:
                (_search if model.ensemble else _prove)(claim, result, clock)
        except OutOfTime:
            result.undecided.append(f"{claim.text} ({clock.excuse})")
    _check_trees(result, clock)
    result.findings += _unused_inputs(model)
    result.findings.sort(key=lambda finding: (not finding.is_fault, finding.line or 0))
    return result


def _listed(texts: str | Iterable[str] | None) -> Iterable[str]:
    return [texts] if isinstance(texts, str) else texts or ()


def _prove(claim: Requirement | Monotony, result: Check, clock: Budget) -> None:
    if isinstance(claim, Requirement):
        violation = break_requirement(result.model, claim, clock)
    else:
        violation = break_monotony(result.model, claim, clock)
    if violation:
        result.findings.append(violation)
    else:
        result.proved.append(claim.text)


def _search(claim: Requirement | Monotony, result: Check, clock: Budget) -> None:
    clock.spend()
    if isinstance(claim, Requirement):
        violation, tried = search_requirement(result.model, claim)
    else:
        violation, tried = search_monotony(result.model, claim)
    if violation:
        result.findings.append(violation)
    else:
        result.undecided.append(
            f"{claim.text} (searched {counted(tried, 'row')} and none breaks it, which is no proof)"
        )


def _check_trees(result: Check, clock: Budget) -> None:
    """Faults first, so that the notes cannot use up their time."""
    model, before = result.model, len(result.findings)
    nodes: list[tuple[Node, Visit]] = []
    try:
        for number, tree in enumerate(model.trees, 1):
            circuit = Circuit(model.features, rows_that_matter(tree.root, model.features), clock)
            for visit in visits(tree.root, Rows.everything(circuit)):
                if isinstance(node := visit.subtree, Node):
                    nodes += [] if model.ensemble else [(node, visit)]
                    for search in (unreachable_branches, gaps):
                        result.findings.extend(_placed(found, number, model) for found in search(node, visit))
    except OutOfTime:
        result.undecided.append(f"whether {STRUCTURE} ({clock.excuse})")
        return
    if len(result.findings) == before:
        result.proved.insert(0, f"in each tree, {STRUCTURE}" if model.ensemble else STRUCTURE)
    if nodes:
        _add_notes(result, nodes, circuit)


def _add_notes(result: Check, nodes: list[tuple[Node, Visit]], circuit: Circuit) -> None:
    meaning = meanings(result.model.root)
    circuit.ration(NOTE_WORK_A_SECOND * circuit.budget.seconds)
    for search in (search for node, visit in nodes for search in notes(node, visit, meaning)):
        try:
            result.findings.extend(search)
        except OutOfTime:
            result.has_all_notes = False


def _placed(finding: Finding, tree: int, model: Model) -> Finding:
    return replace(finding, message=f"in tree {tree}, {finding.message}") if model.ensemble else finding


def _unused_inputs(model: Model) -> Iterator[Finding]:
    used = set(model.inputs)
    for feature in model.features:
        if feature not in used:
            message = f"no test uses the input {phrase_name(feature.name)}"
            yield Finding("unused_input", model.input_lines.get(feature.name), None, message)
