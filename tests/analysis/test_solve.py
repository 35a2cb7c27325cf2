import json
import math
import random
import re
from fractions import Fraction
from itertools import product

import pytest

import treec
from benchmarks.audit import stages
from tests.support import EXAMPLES, need_module, run_treec
from treec.ir import answer
from treec.view.problem import show_problem

WILDCATTER = EXAMPLES / "wildcatter.tree"


def solve(text, **options):
    return treec.solve(f"problem p\n{text}\n", **options)


def random_tree(rng, depth, indent=""):
    """A problem's text, and the lottery of (probability, total) that each possible policy leads to."""
    if not depth or rng.random() < 0.15:
        payoff = rng.randint(-20, 20)
        return f"{indent}payoff {payoff}\n", [[(Fraction(1), payoff)]]
    kind, first = rng.choice(["decision", "chance"]), Fraction(rng.randint(0, 10), 10)
    text, arms = f'{indent}{kind} "node {rng.random()}":\n', []
    for label, share, written in (("a", first, float(first)), ("b", 1 - first, "rest")):
        gain = rng.randint(-5, 5)
        below, lotteries = random_tree(rng, depth - 1, indent + "  ")
        text += f"{indent} {label} {f'probability {written}' * (kind == 'chance')} gain {gain}:\n{below}"
        weight = share if kind == "chance" else 1
        arms.append([[(weight * p, total + gain) for p, total in lottery] for lottery in lotteries])
    return text, arms[0] + arms[1] if kind == "decision" else [a + b for a, b in product(*arms)]


@pytest.mark.parametrize("tolerance", [None, 15, -15])
def test_the_value_is_that_of_the_best_of_all_policies(tolerance):
    def worth(lottery):
        if tolerance is None:
            return sum(p * total for p, total in lottery)
        return -tolerance * math.log(sum(p * math.exp(-total / tolerance) for p, total in lottery))

    for seed in range(40):
        text, lotteries = random_tree(random.Random(seed), 4)
        text = f"risk tolerance {tolerance}\n" * bool(tolerance) + text
        solution, best = solve(text), max(map(worth, lotteries))
        assert solution.value == pytest.approx(best, abs=1e-9) and (tolerance or solution.exact == best)
        assert worth([(p, total) for total, p in solution.risk_profile().items()]) == pytest.approx(best, abs=1e-9)
        assert all(perfect.over_policy >= 0 for perfect in solution.information.perfect)
        # Minimising the same outcomes as costs is the mirror image.
        assert solve("minimise\n" + re.sub(r"payoff ", "payoff -", text)).value == pytest.approx(-best, abs=1e-9)


def test_arithmetic_is_exact_and_a_tie_is_a_tie():
    solution = solve("""
decision "Bet?":
    "bet":
        chance "Roll":
            "a" probability 0.1: payoff 0.3
            "b" probability 20%: payoff 0.3
            "c" probability 0.7: payoff 0.3
    "pass": payoff 0.1 + 0.2""")
    assert (solution.exact, solution.choice, solution.ties[0].best) == (Fraction(3, 10), "bet", ("bet", "pass"))
    assert '"bet" or "pass" (a tie)' in str(solution)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("2 + 3 * 4 - 1", 13),
        ("8 - 3 - 2", 3),
        ("-2 ^ 2 + 2 ** -1", -3.5),
        ("2 ^ 3 ^ 2", 512),
        ("max(1, 5, 3) / min(4, 2) + abs(-1)", 3.5),
        ("sqrt(16) + ln(exp(1)) + 1e2", 105),
        ("later + cost", 7),
        ("+".join(["1"] * 3000), 3000),
    ],
    ids=lambda given: str(given)[:30],
)
def test_expressions(expression, value):
    assert solve(f"let x = {expression}\nlet later = cost + 1\nlet cost = 3\npayoff x").value == value


@pytest.mark.parametrize(("objective", "value"), [("", 15), ("maximize", 15), ("minimise", 11), ("minimize", 11)])
def test_a_cost_is_subtracted_when_maximising_and_added_when_minimising(objective, value):
    assert solve(f'{objective}\ndecision "d":\n  "a" cost 5: payoff 20\n  "b" cost 1: payoff 10').value == value


CHANCE = 'chance "c":\n  "a" probability {}: payoff 1\n  "b" probability {}: payoff 2'
PRIOR = 'prior "c": {"a": 0.5, "b": rest}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CHANCE.format(0.5, 0.4), "line 2.* sum to 0.9, not 1"),
        (CHANCE.format("1/3", "0.66666666666666666"), "line 2.* sum to 14999"),
        (CHANCE.format(1.2, -0.2), "line 4.* negative"),
        (CHANCE.format(1.2, "rest"), "line 2.* negative rest"),
        (CHANCE.format("rest", "rest"), "line 4.* only one"),
        (CHANCE.format("rest / 2", 0.5), "line 3.* whole probability"),
        ("let price = 1\npayoff prise", "line 3.* did you mean 'price'"),
        ("let a = b\nlet b = a + 1\npayoff a", "line [23].* circular"),
        ("let a = a\npayoff 1", "line 2.* circular"),
        ("let a = 1\nlet a = 2\npayoff a", "line 3.* twice"),
        ("let a = 0\npayoff 1 / a", "line 3.* division by zero"),
        ("payoff 0 ^ -1", "line 2.* division by zero"),
        ("payoff ln(0)", "line 2.* not defined"),
        ("payoff (-8) ^ 0.5", "line 2.* not defined"),
        ("payoff exp(1000)", "line 2.* too large"),
        ("payoff 9 ^ 9 ^ 9 ^ 9", "line 2.* limit"),
        ("payoff 1.0001 ^ 99999999", "line 2.* limit"),
        ("payoff 1e999999999", "line 2.* too large"),
        ("let a0 = 1/3\n" + "".join(f"let a{n + 1} = a{n} * a{n}\n" for n in range(60)) + "payoff 1", "limit"),
        ("payoff open(1)", "line 2.* no function 'open'"),
        ("risk tolerance 0\npayoff 1", "line 2.* cannot be 0"),
        ('subtree s:\n  decision "d":\n    "a": s\ns', "line 4.* circular"),
        ('subtree drill: payoff 1\ndecision "d":\n  "a": dril', "line 4.* did you mean 'drill'"),
        ('decision "d":\n  "a": payoff 1\n  "a": payoff 2', "line 4.* twice"),
        ('decision "d":\n  "a" probability 1: payoff 1', "line 3.* takes no probability"),
        ('chance "c":\n  "a": payoff 1', "line 3.* needs a probability"),
        (PRIOR + 'chance "c":\n  "a": payoff 1', "line 3.* 'b'.* left out"),
        (PRIOR + 'test "t" of "c":\n  "a": {"x": 1}\npayoff 1', "line 3.* 'b'.* left out"),
        (PRIOR + 'test "t" of "c":\n  "a": {"x": 1}\n  "b": {"x": 0.5}\npayoff 1', "line 5.* sum to 0.5"),
        ('decison "d":\n  "a": payoff 1', "line 2.* did you mean 'decision'"),
        ('decision "d":\n  "a": payof 1', "line 3.* did you mean 'payoff'"),
        ("objective minimise\npayoff 1", "line 2.* no keyword.* minimise, risk tolerance"),
        ("minimise cost\npayoff 1", "line 2.* that one word"),
        ("payoff 25,000", "line 2.* no separator"),
        ("payoff $25", "line 2.* or currency"),
        ('decision "d":\n  "a": 5', "line 3.* as in: payoff"),
        ('decision "d":\n  walk away: payoff 5', "line 3.* double quotes"),
        ("payoff 1\npayoff 2", "line 3.* one tree"),
        ("let a = 1", "line 1.* no decision"),
    ],
    ids=lambda given: given[:30],
)
def test_a_mistake_gets_its_line(text, message):
    with pytest.raises(treec.ModelError, match=message):
        solve(text)


def test_a_damaged_file_gives_a_solution_or_one_of_our_errors():
    rng, words, outcomes = random.Random(0), re.split(r"( +|\n)", WILDCATTER.read_text()), set()
    for _ in range(500):
        damaged = list(words)
        damaged[rng.randrange(len(words))] = rng.choice([*words, "0", "1", "-1", "(", "rest", ""])
        try:
            solution = treec.solve("".join(damaged))
            outcomes.add(bool(str(solution) and solution.policy and solution.risk_profile()))
        except treec.TreecError:
            outcomes.add(False)
    assert outcomes == {False, True}


@pytest.mark.parametrize("label", ["test", "prior", "use", "risk", "gain", "chance", "minimise"])
def test_a_keyword_can_be_a_label(label):
    tests = f"prior c: {{a: 0.5, {label}: rest}}\ntest t of c:\n  a: {{x: 1}}\n  {label}: {{x: 1}}\n"
    assert solve(f"{tests}decision d:\n  wait: payoff 1\n  {label} cost 1: payoff 3").choice == label
    assert solve(f"decision d:\n  {label}: payoff 3\n  wait: payoff 1").choice == label


def test_what_is_never_used_gets_a_notice(caplog):
    solve("let a = 1\nlet b = a\nlet risk_tolerance = 5\nsubtree spare: payoff 2\npayoff b")
    assert caplog.messages == [
        "line 5: the subtree 'spare' is never used",
        "line 4: the parameter 'risk_tolerance' is never used",
    ]


def test_a_short_exact_number_prints_in_full():
    assert "a 1234567.891, b 1234567.892" in str(solve("decision d:\n  a: payoff 1234567.891\n  b: payoff 1234567.892"))


def test_overrides():
    assert treec.solve(WILDCATTER, test_cost=20).choice == "no test"
    assert treec.solve(WILDCATTER, {"test_cost": "25/2"}).ties
    assert treec.solve(WILDCATTER, set={"p_dry": 0.1}).parameters["p_dry"] == Fraction(1, 10)
    with pytest.raises(treec.OptionError, match="did you mean 'p_dry'"):
        treec.solve(WILDCATTER, pdry=0.1)
    with pytest.raises(treec.OptionError, match="p_dry cannot be 'high'"):
        treec.solve(WILDCATTER, p_dry="high")


def test_a_test_that_is_taken_twice_gives_two_independent_results():
    solution = solve("""
prior "Ill": {yes: 1/10, no: rest}
test "Scan" of "Ill":
    yes: {plus: 0.9, minus: rest}
    no: {plus: 0.2, minus: rest}
subtree treat:
    decision "Treat?":
        "wait": payoff 0
        "treat":
            chance "Ill":
                yes: payoff 1
                no: payoff -1
chance "Scan":
    minus: treat
    plus:
        chance "Scan":
            plus: treat
            minus: treat""")
    assert solution.exact == Fraction(81, 1000) - Fraction(36, 1000) and solution.choice is None
    assert answer(solution.policy, {"Scan": "plus", "Scan 2": "plus"}).prediction == "treat"
    assert answer(solution.policy, {"Scan": "plus", "Scan 2": None}).prediction is None


def test_an_event_that_an_option_changes_has_no_value_of_information():
    arm = '  {}:\n    chance "Cure":\n      yes probability {}: payoff 1\n      no probability rest: payoff 0\n'
    information = solve('decision "d":\n' + arm.format("drug", 0.6) + arm.format("none", 0.3)).information
    assert not information.perfect and "depend on the option" in information.omitted["Cure"]


def test_sensitivity_keeps_to_the_valid_part_of_a_range():
    sweep = solve("let p = 0.2\n" + CHANCE.format("2 * p", "rest")).sensitivity("p")
    assert (sweep.samples[0].at, sweep.samples[-1].at, sweep.thresholds) == (0, 0.5, [])


def test_a_narrow_stretch_between_two_policies_is_found():
    solution = solve('let x = 5\ndecision "d":\n  a: payoff 3 - x\n  b: payoff 0.001\n  c: payoff x - 3')
    found = [(t.value, t.below, t.above) for t in solution.sensitivity("x", 0, 1000).thresholds]
    assert found == [(Fraction("2.999"), "a", "b"), (Fraction("3.001"), "b", "c")]


@pytest.mark.parametrize("peak", ["0.5012", "0.002", "0.9985"])
@pytest.mark.parametrize("shape", ["0.001 - abs(x - {})", "1 - 1e6 * (x - {}) ^ 2"])
def test_a_policy_that_is_best_only_inside_one_step_is_found(peak, shape):
    solution = solve(f"let x = 0.2\ndecision d:\n  a: payoff 0\n  b: payoff {shape.format(peak)}")
    found = [(t.value - Fraction(peak), t.above) for t in solution.sensitivity("x").thresholds]
    assert found == [(Fraction("-0.001"), "b"), (Fraction("0.001"), "a")]


@pytest.mark.parametrize("rename", [False, True])
def test_a_shared_subtree_is_solved_once(rename):
    text = re.sub(r"Luck \d+", "Luck", stages(30)) if rename else stages(30)
    solution = treec.solve(text)
    assert solution.exact == 40 + 30 * Fraction(11, 10) and len(solution.decisions) == 30
    assert len(solution.risk_profile()) == 31 and len(solution.policy.features) == 29
    assert treec.diff(solution.policy, treec.parse(text)).equal


def test_nothing_recurses_on_depth():
    solution = treec.solve(stages(1500))
    assert solution.value == pytest.approx(1499 + 1499 * 1.1) and solution.policy.classes == ("go on", "stop")


def test_a_risk_profile_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("treec.analysis.risk.MAX_TOTALS", 100)
    with pytest.raises(treec.UnsupportedError, match="limit"):
        treec.solve(stages(30)).risk_profile()


def test_the_policy_is_a_model():
    policy = treec.load(WILDCATTER)
    actions = [answer(policy, {"Seismic": seen}).prediction for seen in (None, "closed", "open", "diffuse", "other")]
    assert actions == ["test", "drill", "drill", "walk away", None]
    assert treec.check(policy) and treec.diff(policy, treec.parse(treec.compile(policy, "tree"))).equal
    assert answer(treec.solve(WILDCATTER, test_cost=20).policy, {}).prediction == "no test, then drill"


def test_the_command(tmp_path):
    arguments = ["--json", "--risk", "--set", "drill_cost=105", "--vary", "test_cost=0:30", "--policy", "policy.json"]
    result = json.loads(run_treec("solve", WILDCATTER, *arguments, cwd=tmp_path).stdout)
    assert (result["value"], result["choice"], len(result["risk_profile"])) == (2.6, "test", 4)
    assert result["sensitivity"][0]["thresholds"][0]["exact"] == "63/5"
    (region,) = treec.diff(treec.load(WILDCATTER), treec.load(tmp_path / "policy.json")).regions
    assert (region.example, region.new) == ({"Seismic": "open"}, "walk away")
    failed = run_treec("solve", WILDCATTER, "--set", "p_dry=2")
    assert failed.returncode == 2 and "wildcatter.tree: line 8" in failed.stderr


def test_the_tree_is_drawn_with_its_values_and_best_branches():
    assert "* test (cost 10): () Seismic = 32.5" in show_problem(WILDCATTER, "text").decode()
    dot = show_problem(WILDCATTER, "dot").decode()
    assert [dot.count(f"shape={shape}") for shape in ("square", "circle", "triangle")] == [5, 5, 16]


def test_plots(tmp_path):
    need_module("matplotlib")
    run_treec("solve", WILDCATTER, "--vary", "test_cost", "--plot", "a.svg", "--tornado", "b.svg", cwd=tmp_path)
    assert ">12.5<" in (tmp_path / "a.svg").read_text() and "0 to 20" in (tmp_path / "b.svg").read_text()


def test_a_thousands_comma_does_not_split_an_argument(tmp_path):
    (tmp_path / "p.tree").write_text("problem p\ndecision D:\n    a: payoff min(1,000, 500)\n    b: payoff 100\n")
    with pytest.raises(treec.ModelError, match="line 3, column 19: 1,000 is ambiguous"):
        treec.solve(tmp_path / "p.tree")
