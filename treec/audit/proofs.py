"""Proving a property of a single tree, or finding the rows that break it."""

from math import inf

from msgspec.structs import replace

from treec.audit.circuit import FALSE, Budget, Circuit
from treec.audit.findings import Finding
from treec.audit.properties import Monotony, Requirement
from treec.audit.rewriting import change_tree, conditions_of
from treec.audit.rowsets import Rows, untaken, valid_values, visits
from treec.ir import Booleans, Condition, Leaf, Model, Numbers, Subtree, ValueSet, bottom_up
from treec.passes.graph import decision_graph, sides


def is_vacuous(model: Model, requirement: Requirement, budget: Budget) -> bool:
    """Whether no row passes the requirement's test."""
    return not Rows.everything(Circuit(model.features, valid_values(model.features), budget)).where(requirement.given)


def break_requirement(model: Model, requirement: Requirement, budget: Budget) -> Finding | None:
    circuit = Circuit(model.features, valid_values(model.features), budget)
    suspects: list[Rows] = []
    for visit in visits(model.root, Rows.everything(circuit).where(requirement.given)):
        if isinstance(visit.subtree, Leaf):
            suspects += [] if requirement.allows(visit.subtree.value) else [visit.rows]
        elif not requirement.allows(None):
            suspects += untaken(visit)
    if not suspects:
        return None
    row = (next((rows for rows in suspects if rows.is_box), None) or Rows.union(suspects)).example()
    return None if row is None else requirement.violation(model, row)


def break_monotony(model: Model, monotony: Monotony, budget: Budget) -> Finding | None:
    """Run the tree twice, on rows that differ only in a twin of the input which is at least as high."""
    if _is_ordered_at_each_test(model.root, monotony):
        return None
    name = monotony.feature.name
    twin = max((feature.name for feature in model.features), key=len) + "'"
    present = monotony.feature.all_values.with_missing(False)
    domain = valid_values(model.features) | {name: present, twin: present}
    circuit = Circuit([*model.features, replace(monotony.feature, name=twin)], domain, budget)
    for lower in _lower_parts(model.root, name):
        circuit.forbid([circuit.holds(Condition(twin, lower)), -circuit.holds(Condition(name, lower))])
    raised = change_tree(model.root, lambda test: replace(test, feature=twin) if test.feature == name else test)
    before, after = (_rows_by_height(root, monotony, circuit) for root in (model.root, raised))
    falls, lower_after = [], FALSE
    for height in sorted(before.keys() | after.keys()):
        falls.append(circuit.all([circuit.any(before.get(height, ())), lower_after]))
        lower_after = circuit.any([lower_after, *after.get(height, ())])
    low = Rows(circuit, {}, circuit.any(falls)).example()
    if low is None:
        return None
    higher = low.pop(twin)
    return monotony.violation(model, low, low | {name: higher})


def _is_ordered_at_each_test(root: Subtree, monotony: Monotony) -> bool:
    """A quick proof that fits trees learned under the constraint: no answer below a threshold tops one above it."""
    ranges: dict[Subtree, tuple[float, float]] = {}
    for node in bottom_up(decision_graph(root)):
        if isinstance(node, Leaf):
            ranges[node] = (inf, -inf) if node.value is None else (height := monotony.height(node.value), height)
            continue
        test, yes, no = sides(node)
        assert isinstance(test, Condition)
        if test.feature == monotony.feature.name:
            if not isinstance(test.values, Numbers) or len(test.values.cuts) > 1:
                return False
            below, above = (yes, no) if test.values.lowest else (no, yes)
            if test.values.cuts and ranges[below][1] > ranges[above][0]:
                return False
        ranges[node] = min(ranges[yes][0], ranges[no][0]), max(ranges[yes][1], ranges[no][1])
    return True


def _lower_parts(root: Subtree, name: str) -> list[ValueSet]:
    """The values up to each place at which the tree's answer may change."""
    tests = [test for test in conditions_of(root) if test.feature == name]
    sets = [values for test in tests for values in (test.values, test.unknown)]
    if any(isinstance(values, Booleans) for values in sets):
        return [Booleans.of([False])]
    cuts = {cut for values in sets if isinstance(values, Numbers) for cut in values.cuts}
    return [Numbers.at_most(cut) for cut in sorted(cuts)]


def _rows_by_height(root: Subtree, monotony: Monotony, circuit: Circuit) -> dict[float, list[int]]:
    literals: dict[float, list[int]] = {}
    for visit in visits(root, Rows.everything(circuit)):
        if isinstance(visit.subtree, Leaf) and visit.subtree.value is not None:
            literals.setdefault(monotony.height(visit.subtree.value), []).append(visit.rows.literal)
    return literals
