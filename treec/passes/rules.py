"""Rules: the path to each leaf as one guard."""

from collections.abc import Container, Iterator
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from treec.ir import (
    NEVER,
    And,
    Categories,
    Condition,
    Guard,
    Label,
    Leaf,
    Model,
    Node,
    Numbers,
    Reason,
    Subtree,
    UnsupportedError,
    all_of,
    any_of,
    conditions_in,
    count_paths,
    when_false,
)
from treec.ir.boxes import Box, box_guard, chains, narrow, restrict, strongest, too_many_rules
from treec.ir.limits import MAX_RULES
from treec.ir.phrases import phrase, phrase_value
from treec.passes.total import UNANSWERED, totalize

MAX_RULE_SIZE = 200
"""Past this many boundaries and categories, a rule stops repeating that earlier branches were false, so that a list
of n branches does not take n squared words."""


class Rule(Struct, frozen=True):
    number: int | None
    """Counts the stored leaves from 1. `None` for a gap or an unknown test."""
    guard: Guard
    """Plain: no comparison holds for a missing value."""
    leaf: Leaf
    stands_alone: bool = True
    """If not, the guard describes the leaf's rows only among those that no earlier rule takes."""
    tree: int = 0

    @property
    def prediction(self) -> Label | None:
        return self.leaf.value

    def chains(self) -> list[Box]:
        """The guard as AND chains, with one condition a feature."""
        return list(chains(self.guard))

    def __str__(self) -> str:
        return f"{'if' if self.stands_alone else 'elif'} {phrase(self.guard)} then {phrase_value(self.prediction)}"

    def __repr__(self) -> str:
        return f"<Rule {self.number}: {self}>"


class Path(Struct):
    """What is known of a row on its way down."""

    box: Box
    choices: list[Guard]
    """What else holds, that a box cannot say."""
    stands_alone: bool = True

    def taking(self, guard: Guard) -> "Path":
        box = dict(self.box)
        return Path(box, strongest(narrow(box, restrict(guard, box)), self.choices), self.stands_alone)

    def passing(self, guard: Guard, keep_choices: bool) -> "Path | None":
        """The path of the rows on which the guard is false, or `None` where saying so costs too much."""
        if self.stands_alone:
            passed = self.taking(when_false(guard))
            adds_choices = any(choice != NEVER and choice not in self.choices for choice in passed.choices)
            if (keep_choices or not adds_choices) and passed.size() <= MAX_RULE_SIZE:
                return passed
        return None

    def size(self) -> int:
        sets = [*self.box.values(), *(test.values for choice in self.choices for test in conditions_in(choice))]
        return sum(
            len(s.cuts) if isinstance(s, Numbers) else len(s.listed) if isinstance(s, Categories) else 1 for s in sets
        )

    def guard(self) -> Guard:
        return all_of([box_guard(self.box), *(restrict(choice, self.box) for choice in self.choices)])


def trace_rules(root: Subtree, keep_choices: bool = True) -> Iterator[Rule]:
    """A rule for every path through the total tree, in order. The first whose guard holds gives the tree's answer.

    Without `keep_choices`, a rule does not say that an earlier `a and b` was false, which would double its chains.
    """
    if count_paths(root) > MAX_RULES:
        raise too_many_rules()
    numbers = count(1)
    stack = [(root, Path({}, []))]
    while stack:
        subtree, path = stack.pop()
        if isinstance(subtree, Leaf):
            yield Rule(None if subtree is UNANSWERED else next(numbers), path.guard(), subtree, path.stands_alone)
            continue
        total, below = totalize(subtree), []
        relying_on_order = replace(path, stands_alone=False)
        for branch in total.branches:
            below.append((branch.child, path.taking(branch.guard)))
            if len(total.branches) == 1 and isinstance(branch.guard, Condition):
                path = path.taking(when_false(branch.guard))
            else:
                path = path.passing(branch.guard, keep_choices) or relying_on_order
        stack += [(total.children[-1], path), *reversed(below)]


def decision_list(root: Subtree, keep_choices: bool = True) -> list[Rule]:
    """The numbered rules, with those for no answer that order makes necessary. A row that fits none has no answer."""
    kept, order_matters = [], False
    for rule in reversed(list(trace_rules(root, keep_choices))):
        if rule.number is not None or (order_matters and rule.guard != NEVER):
            kept.append(rule)
            order_matters |= not rule.stands_alone
    return kept[::-1]


def rules_of(model: Model) -> list[Rule]:
    """One rule for each stored leaf. An ensemble's rules are numbered within each tree."""
    return [
        replace(rule, tree=index)
        for index, tree in enumerate(model.trees)
        for rule in trace_rules(tree.root)
        if rule.number is not None
    ]


def explained(model: Model) -> Subtree:
    """The total tree, with nothing shared and a `Reason` on every leaf."""
    if model.ensemble is not None:
        raise UnsupportedError("only a single tree has a rule for each answer, and this model is an ensemble")
    rules = iter(rules_of(model))
    valid = {Condition(feature.name, ~feature.unknown_values) for feature in model.features}
    visited: list[Subtree] = []
    stack = [model.root]
    while stack:
        subtree = stack.pop()
        if isinstance(subtree, Node):
            subtree = totalize(subtree, _explained_refusal)
            stack += reversed(subtree.children)
        elif subtree.reason is None:
            rule = next(rules)
            subtree = replace(subtree, reason=_reason(rule, valid))
        visited.append(subtree)
    built: list[Subtree] = []
    for subtree in reversed(visited):
        built.append(
            subtree.with_children([built.pop() for _ in subtree.children]) if isinstance(subtree, Node) else subtree
        )
    return built[0]


def _reason(rule: Rule, valid: Container[Guard]) -> Reason:
    """That an input is `valid` is no reason for an answer, unless there is no other."""
    parts = rule.guard.parts if isinstance(rule.guard, And) else (rule.guard,)
    text = phrase(all_of([part for part in parts if part not in valid] or parts))
    return Reason(rule.number, text if rule.stands_alone else f"no earlier rule applies, and {text}")


def _explained_refusal(unknown: Guard | None) -> Leaf:
    if unknown is None:
        return Leaf(None, reason=Reason(None, "no answer: no branch takes this row"))
    cause = any_of(Condition(test.feature, test.unknown) for test in conditions_in(unknown) if test.unknown)
    return Leaf(None, reason=Reason(None, f"no answer: {phrase(cause)}"))
