import json
import random
from functools import partial
from itertools import combinations

import pytest

import treec
from tests.audit.small_trees import (
    ROWS,
    VALUES,
    is_valid,
    long_list,
    pigeonholes,
    prediction,
    small_test,
    small_text,
    small_tree,
)
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES, run_treec
from treec.dsl.reader import read_guard
from treec.ir import (
    NO_ANSWER,
    Branch,
    Condition,
    Ensemble,
    Feature,
    Leaf,
    Model,
    Node,
    Numbers,
    Tree,
    answer,
    route,
    truth,
)

LOAN = """\
input age: number
input income: number optional
if age < 18: return "decline"
elif income >= 50: return "approve"
else: return "review"
"""


def found(text, **options):
    return [(finding.kind, finding.line) for finding in treec.check(treec.parse(text), **options).findings]


def brute_force(model):
    """The lines of the choices with a gap, and of the outermost branches that no row takes."""
    visited, gaps = set(), set()
    for row in ROWS:
        path = route(model.root, row)
        visited.update(path)
        if path[-1] is NO_ANSWER and is_valid(model, row):
            gaps.add(path[-2].branches[0].line)
    arms = [
        (line, child)
        for node in visited
        if isinstance(node, Node)
        for line, child in zip([*(b.line for b in node.branches), node.otherwise_line], node.children, strict=False)
    ]
    return gaps, {line for line, child in arms if child not in visited}


@pytest.mark.parametrize(
    ("write", "count"), [(partial(small_text, guard_depth=0), 150), (small_text, 150), (long_list, 30)]
)
def test_gaps_and_unreachable_branches_are_those_of_brute_force(write, count):
    for seed in range(count):
        model = treec.parse(write(seed))
        findings = treec.check(model).findings
        lines = [{finding.line for finding in findings if finding.kind == kind} for kind in ("gap", "unreachable")]
        assert tuple(lines) == brute_force(model), seed
        for gap in (finding for finding in findings if finding.kind == "gap"):
            *_, node, end = route(model.root, gap.example)
            assert (end, node.branches[0].line, is_valid(model, gap.example)) == (NO_ANSWER, gap.line, True)


def test_notes_are_true():
    seen = set()
    for seed in range(150):
        model = small_tree(seed)
        paths = [(row, route(model.root, row)) for row in ROWS]
        places = {b.line: (n, at) for _, path in paths for n in path[:-1] for at, b in enumerate(n.branches)}
        for note in treec.check(model).findings:
            if note.is_fault or note.kind == "unused_input":
                continue
            node, at = places[note.line]
            passed = node.branches[:at]
            asked = [row for row, path in paths if node in path and all(truth(b.guard, row) is False for b in passed)]
            quoted = note.message.split("'")[1]
            seen.add(claim := note.message.split("'")[2].split(":")[0].split(" y ")[0].strip())
            if claim in ("is always true here", "is never true here"):
                assert {truth(read_guard(quoted, model.features), row) for row in asked} - {None} == {"always" in claim}
            elif claim == "changes nothing":
                without = Node(node.branches[at + 1 :], node.otherwise)
                taken = [row for row in asked if truth(node.branches[at].guard, row) and is_valid(model, row)]
                assert all(route(without, row)[-1].value == route(node, row)[-1].value for row in taken), seed
            elif note.kind == "missing_passes":
                assert node.branches[at].child in route(model.root, note.example)
                assert None in note.example.values()
    assert {"is always true here", "is never true here", "changes nothing", "lets a missing"} <= seen


def test_a_requirement_is_broken_exactly_when_brute_force_breaks_it():
    outcomes = set()
    for seed in range(200):
        rng, model = random.Random(seed), small_tree(seed)
        given = f"{small_test(rng)} and {small_test(rng)}"
        then, allowed = rng.choice(
            [("1", {1}), (">= 2", {2, 3}), ("not 3", {1, 2}), ("in {1, 3}", {1, 3}), ("nothing", {None})]
        )
        guard = read_guard(given, model.features)

        def breaks(row, model=model, guard=guard, allowed=allowed):
            return bool(is_valid(model, row) and truth(guard, row)) and prediction(model, row) not in allowed

        violations = [f for f in treec.check(model, require=f"{given} => {then}").findings if f.kind == "violation"]
        assert bool(violations) == any(map(breaks, ROWS)), seed
        assert all(breaks(violation.example) for violation in violations)
        outcomes.add(bool(violations))
    assert outcomes == {False, True}


@pytest.mark.parametrize(("name", "direction"), [("x", "up"), ("x", "down"), ("flag", "up")])
def test_monotony_is_broken_exactly_when_brute_force_breaks_it(name, direction):
    for seed in range(60):
        model = small_tree(seed)

        def falls(low, high, model=model):
            before, after = answer(model, low).prediction, answer(model, high).prediction
            return None not in (before, after) and (after < before if direction == "up" else after > before)

        starts = [row for row in ROWS if row[name] == VALUES[name][0] and is_valid(model, row)]
        steps = list(combinations(VALUES[name][:-1], 2))
        expected = any(falls(row | {name: low}, row | {name: high}) for row in starts for low, high in steps)
        violations = [f for f in treec.check(model, monotone=f"{name}:{direction}").findings if f.kind == "violation"]
        assert bool(violations) == expected, seed
        for violation in violations:
            low, high = violation.example, violation.other
            assert low[name] < high[name] and low | {name: high[name]} == high and falls(low, high)


def test_models_with_shared_subtrees_and_awkward_names_have_no_unreported_gap():
    for seed in range(150):
        model = random_model(seed, awkward=True)
        gaps = [finding.example for finding in treec.check(model).findings if finding.kind == "gap"]
        assert all(route(model.root, example)[-1] is NO_ANSWER for example in gaps)
        rows = [row for row in random_rows(model, seed) if is_valid(model, row)]
        assert gaps or not any(route(model.root, row)[-1] is NO_ANSWER for row in rows)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if x < 18: return 1\nelif x > 18: return 2", [("gap", 2)]),
        ("if x < 18: return 1\nelif x >= 18: return 2", [("always_true", 3)]),
        ("if x < 18: return 1\nelif x < 10: return 2\nelse: return 3", [("unreachable", 3)]),
        ("if x < 18: return 1\nelif x >= 18: return 2\nelse: return 3", [("unreachable", 4), ("always_true", 3)]),
        ("if x < 18: return 1\nelif x >= 18 and x < 65: return 2\nelse: return 3", [("always_true", 3)]),
        ("if x > 5 and x > 3: return 1\nelse: return 2", [("no_effect", 2)]),
        ("if x > 9: return 1\nelif x > 5: return 1\nelse: return 2", [("no_effect", 2)]),
        ("if x > 5: return 1\nelse: return 1", [("no_effect", 2)]),
        ("if not x > 5: return 1\nelse: return 2", []),
        ("if x is missing: return 1\nelse: return 2", []),
        ("if x > 5: return 1\nelse: return nothing", []),
        ("return 1", [("unused_input", 1)]),
    ],
)
def test_findings_and_their_lines(body, expected):
    assert found(f"input x: number\n{body}") == expected


def test_not_lets_a_missing_value_through_unless_that_is_spelled_out():
    tree = "input x: number optional\nif {}: return 1\nelse: return 2"
    (note,) = treec.check(treec.parse(tree.format("not x > 5"))).findings
    assert (note.kind, note.line, note.example) == ("missing_passes", 2, {"x": None})
    assert found(tree.format("x is missing or not x > 5")) == found(tree.format("not x > 5 and x is not missing")) == []


def test_examples_are_natural():
    text = "input age: number\ninput size: {small, large} optional\n"
    text += "if age < 18 and size == small: return 1\nelif age > 18: return 2"
    (gap,) = treec.check(treec.parse(text)).findings
    assert gap.example["size"] in ("small", "large") and gap.example["age"] in (17, 18)


def test_texts_are_monotone_in_the_order_given():
    model = treec.parse(LOAN)
    assert treec.check(model, monotone=["income:up:decline<review<approve", "age:up:approve", "age:down:decline"])
    assert not treec.check(model, monotone="income:up:review")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "age < 18"}, "one =>"),
        ({"require": 'agee < 18 => "decline"'}, "did you mean 'age'"),
        ({"require": 'age < 18 => "declin"'}, "did you mean 'decline'"),
        ({"require": "age < 18 =>"}, "expected"),
        ({"monotone": "income"}, "income:up"),
        ({"monotone": "incom:up"}, "did you mean 'income'"),
        ({"monotone": "income:up"}, "texts have no order"),
        ({"monotone": "income:up:aprove"}, "did you mean 'approve'"),
        ({"budget": 0}, "positive"),
    ],
)
def test_bad_options_say_what_is_wrong(options, message):
    with pytest.raises(treec.OptionError, match=message):
        treec.check(treec.parse(LOAN), **options)


def test_a_problem_too_hard_for_the_budget_is_undecided():
    assert ("unreachable", 4 + 1 + 40 + 1) in found(pigeonholes(4))
    result = treec.check(treec.parse(pigeonholes(13)), budget=0.7)
    assert (result.status, result.proved) == ("undecided", [])


def test_a_plainly_shadowed_rule_is_reported_after_one_that_is_too_hard():
    *rules, _ = pigeonholes(13).splitlines()
    more = ['elif p0 == h0: return "hard"', 'elif p1 == h1 and p2 == h1 and p3 == h2: return "shadowed"']
    result = treec.check(treec.parse("\n".join([*rules, *more])), budget=1)
    assert result.undecided and ("unreachable", len(rules) + 2) in [(f.kind, f.line) for f in result.findings]


def test_a_requirement_that_no_row_meets_gets_a_note():
    assert found(LOAN, require='age < 18 and age > 20 => "approve"') == [("no_effect", None)]


def test_a_violation_in_a_gap_has_the_line_of_the_choice():
    assert ("violation", 2) in found("input x: number\nif x < 1: return 1", require="x > 5 => 1")


def test_astronomically_many_paths():
    features = tuple(Feature(f"x{at}", "number") for at in range(100))
    even, odd = Leaf(0.0), Leaf(1.0)
    for feature in features:
        test = Condition(feature.name, Numbers.above(0))
        even, odd = Node((Branch(test, odd),), even), Node((Branch(test, even),), odd)
    result = treec.check(Model(features, (Tree(even),)), require=["=> <= 1", "x0 > 0 => 0"])
    assert [finding.kind for finding in result.findings] == ["violation"] and "=> <= 1" in result.proved


def test_an_ensemble_is_searched_and_never_proved():
    def step(name, cut, height):
        return Tree(Node((Branch(Condition(name, Numbers.above(cut)), Leaf(height)),), Leaf(0.0)))

    trees = (step("a", 1, 2.0), step("a", 5, -1.0), step("b", 0, 1.0))
    model = Model((Feature("a", "number"), Feature("b", "number")), trees, ensemble=Ensemble((0.0,)))
    held = treec.check(model, require="a > 1 => >= 1", monotone="b:up")
    assert held.status == "undecided" and len(held.undecided) == 2 and "searched, not proved" in str(held)
    low, fall = treec.check(model, require="a > 1 => >= 2", monotone="a:up").findings
    assert low.example["a"] > 5 and prediction(model, low.example) == 1
    assert fall.example["a"] <= 5 < fall.other["a"]


def test_the_command(tmp_path):
    (tmp_path / "loan.tree").write_text(LOAN)
    (tmp_path / "hard.tree").write_text(pigeonholes(13))
    assert run_treec("check", EXAMPLES / "quarantine.tree").returncode == 0
    assert run_treec("check", tmp_path / "loan.tree", "--require", 'age < 18 => "decline"').returncode == 0
    assert run_treec("check", tmp_path / "loan.tree", "--require", "age").returncode == 2
    broken = run_treec("check", tmp_path / "loan.tree", "--require", 'age <= 18 => "decline"', "--json")
    (violation,) = json.loads(broken.stdout)["findings"]
    assert (broken.returncode, violation["kind"], violation["example"]["age"]) == (1, "violation", 18)
    hard = run_treec("check", tmp_path / "hard.tree", "--budget", "0.5")
    assert hard.returncode == 3 and "undecided" in hard.stdout


def test_a_safeguard_that_an_importer_added_is_no_finding():
    missing = Condition("x", Numbers.of((), missing=True))
    inner = Node((Branch(missing, Leaf(None)), Branch(missing, Leaf(2.0))), Leaf(1.0))
    model = Model((Feature("x", "number"),), (Tree(Node((Branch(missing, Leaf(None)),), inner)),))
    assert [finding.kind for finding in treec.check(model).findings] == ["unreachable"]
