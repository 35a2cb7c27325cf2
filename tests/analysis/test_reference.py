"""The published problems, both as the examples write them and with every conditional probability written out."""

import json
from fractions import Fraction

import pytest

import treec
from tests.support import EXAMPLES, need_reference

FILES = {"oil_wildcatter": "wildcatter", "party_exponential_utility": "party", "shale_gas_branch_costs": "shale_gas"}
PARAMETERS = {"test cost": "test_cost", "probability of sun": "p_sun"}


def published(name):
    return next(p for p in json.loads(need_reference("decisions.json").read_text())["problems"] if p["id"] == name)


def written_out(node, indent=""):
    if node["type"] == "end":
        return f"{indent}payoff {node['value']}\n"
    text = f'{indent}{node["type"]} "{node["name"]}":\n'
    for branch in node["branches"]:
        probability = f" probability {branch['p']}" if "p" in branch else ""
        text += f'{indent} "{branch["label"]}"{probability} gain {branch["payoff"]}:\n'
        text += written_out(branch["node"], indent + "  ")
    return text


def figure(given):
    if isinstance(given, dict):
        return Fraction(given["exact"]) if "exact" in given else figure(given["decimal"])
    return pytest.approx(given, abs=1e-9)


@pytest.mark.parametrize("as_example", [True, False])
@pytest.mark.parametrize("name", FILES)
def test_values_policies_and_information(name, as_example):
    problem = published(name)
    tolerance = "risk tolerance 50 / ln(2)\n" * ("risk_tolerance" in problem)
    source = EXAMPLES / f"{FILES[name]}.tree" if as_example else f"problem p\n{tolerance}{written_out(problem['tree'])}"
    solution = treec.solve(source)
    assert solution.value == figure(problem.get("expected_value") or problem["certainty_equivalent"])
    assert solution.options == {option: figure(value) for option, value in problem["root_options"].items()}
    assert {" / ".join(d.after) or "(root)": d.best[0] for d in solution.decisions} == problem["optimal_policy"]
    (perfect,), evpi = solution.information.perfect, problem["evpi"]
    assert perfect.over_policy == figure(evpi["over_optimal_policy"])
    if "risk_profile" in problem:
        assert solution.risk_profile() == {
            Fraction(end["value"]): Fraction(end["p"]) for end in problem["risk_profile"]
        }
        assert perfect.value == figure(evpi["value_with_perfect_information"])
        assert perfect.over_untested == figure(evpi["over_best_without_test"])
        # A test is worth the cost at which it stops being taken.
        assert [sample.gain for sample in solution.information.sample] == [figure(problem["thresholds"][0]["value"])]


@pytest.mark.parametrize("name", FILES)
def test_thresholds(name):
    expected = published(name)["thresholds"]
    sweep = treec.solve(EXAMPLES / f"{FILES[name]}.tree").sensitivity(PARAMETERS[expected[0]["parameter"]])
    found = [(threshold.value, threshold.below, threshold.above) for threshold in sweep.thresholds]
    assert found == [(figure(each["value"]), each["below"], each["above"]) for each in expected]


def test_the_party_without_aversion_to_risk():
    expected = published("party_exponential_utility")["risk_neutral"]
    solution = treec.solve(EXAMPLES / "party.tree", risk_neutral=True)
    assert (solution.choice, solution.exact) == (
        expected["optimal_policy"]["(root)"],
        figure(expected["expected_value"]),
    )
    assert solution.information.perfect[0].over_policy == figure(expected["evpi"])
    assert solution.sensitivity("p_sun").thresholds[0].value == figure(expected["threshold"]["value"])
