"""`RuleSetModel`: https://dmg.org/pmml/v4-4-1/RuleSet.html"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from treec.importers.pmml.document import Element
from treec.importers.pmml.predicates import PREDICATES, Predicate
from treec.importers.pmml.targets import Classes
from treec.importers.pmml.trees import first_of
from treec.ir import ALWAYS, NEVER, Guard, Label, Leaf, Subtree, all_of

RULES = ("SimpleRule", "CompoundRule")
MAX_TRIALS = 100_000
"""How many times a rule may be tried against the rules that fired before it, to work out `weightedSum`."""


class Rule(NamedTuple):
    guard: Guard
    label: Label
    weight: float


def read_rule_set(
    model: Element, predicate_of: Callable[[Element], Predicate], classes: Classes, nothing: Leaf
) -> Subtree:
    rule_set = model.one(("RuleSet",), "<RuleSet>")
    rule_set.allow((*RULES, "RuleSelectionMethod", "ScoreDistribution"))
    if not (methods := rule_set.all("RuleSelectionMethod")):
        raise rule_set.invalid("needs a <RuleSelectionMethod>")
    criterion = methods[0].choice("criterion", ("firstHit", "weightedMax", "weightedSum"))
    rules = list(_rules_in(rule_set, ALWAYS, predicate_of, classes))
    if (default := rule_set.get("defaultScore")) is not None:
        nothing = Leaf(classes.label(rule_set, default))
    if criterion == "weightedSum":
        return _weighted_sum(methods[0], rules, classes, nothing)
    if criterion == "weightedMax":
        rules.sort(key=lambda rule: -rule.weight)
    return first_of([(rule.guard, Leaf(rule.label)) for rule in rules], nothing)


def _rules_in(
    parent: Element, context: Guard, predicate_of: Callable[[Element], Predicate], classes: Classes
) -> Iterator[Rule]:
    for rule in parent.children:
        if rule.tag in RULES:
            rule.allow((*PREDICATES, "ScoreDistribution") if rule.tag == "SimpleRule" else (*PREDICATES, *RULES))
            guard = all_of([context, predicate_of(rule).true])
            if rule.tag == "SimpleRule":
                yield Rule(guard, classes.label(rule, rule["score"]), rule.number("weight", 1.0))
            else:
                yield from _rules_in(rule, guard, predicate_of, classes)


class _Fired(NamedTuple):
    """Some rules that fire together. Each later rule that can join them makes another."""

    guard: Guard
    totals: dict[Label, float]
    next_rule: int
    joined_by: list[tuple[Guard, int]]


def _weighted_sum(method: Element, rules: list[Rule], classes: Classes, nothing: Leaf) -> Subtree:
    """A leaf for each set of rules that can fire together. A tie goes to the class that the file lists first."""
    sets, trials = [_Fired(ALWAYS, {}, 0, [])], 0
    for fired in sets:
        trials += len(rules) - fired.next_rule
        if trials > MAX_TRIALS:
            raise method.unsupported('with criterion="weightedSum" and so many rules that overlap')
        for number, rule in enumerate(rules[fired.next_rule :], fired.next_rule):
            if (together := all_of([fired.guard, rule.guard])) != NEVER:
                totals = fired.totals | {rule.label: fired.totals.get(rule.label, 0.0) + rule.weight}
                is_implied = together == fired.guard
                fired.joined_by.append((ALWAYS if is_implied else rule.guard, len(sets)))
                sets.append(_Fired(together, totals, number + 1, []))
                if is_implied:
                    break
    built: dict[int, Subtree] = {}
    for index, fired in reversed(list(enumerate(sets))):
        winner = max(
            (c for c in classes.in_file_order if c in fired.totals), key=fired.totals.__getitem__, default=None
        )
        choices = [(guard, built.pop(larger)) for guard, larger in fired.joined_by]
        built[index] = first_of(choices, nothing if winner is None else Leaf(winner))
    return built[0]
