"""Models that the tests of several views use."""

import random

import treec
from tests.support import EXAMPLES
from treec import Model
from treec.ir import And, Branch, Condition, Feature, Leaf, Node, Numbers, Stats, Tree

CANCER = EXAMPLES / "breast_cancer.csv"

TRIAGE = """\
tree triage
input temperature: number
input contact: boolean
input region: {north, south, "far east"}
input age: number optional

if temperature >= 37.3 or contact:
    return "quarantine"
elif region in {north, "far east"} and (age is missing or age >= 65):
    return "observe"
elif age < 18:
    return "go home"
"""

HOSTILE_LABEL = "</script><script>window.hacked=1</script>"
HOSTILE = f"""\
tree "<img src=x onerror=window.hacked=1>"
input 体温: number
input `=1+1 <b>$x^$`: text

if 体温 >= 37.3:
    return "隔离"
elif `=1+1 <b>$x^$` == "\\\\N &lt; a|b _x0041_":
    return "{HOSTILE_LABEL}"
else:
    return "=HYPERLINK(1)"
"""


def counted_tree():
    """100 rows: x <= 2.5 or missing is "no" (54 of 60), and the rest splits on y."""

    def leaf(label, no, yes):
        return Leaf(label, (no / (no + yes), yes / (no + yes)), Stats(no + yes, (no, yes)))

    def split(name, values, low, high, stats):
        return Node((Branch(Condition(name, values), low),), high, stats)

    right = split("y", Numbers.at_most(7.0), leaf("no", 6, 4), leaf("yes", 0, 30), Stats(40, (6, 34), p_value=0.0123))
    root = split("x", Numbers.at_most(2.5, True), leaf("no", 54, 6), right, Stats(100, (60, 40), p_value=1e-9))
    features = (Feature("x", "number"), Feature("y", "number"))
    return Model(features, (Tree(root),), ("no", "yes"), name="counted", target="label")


def long_chain(arms, seed=0):
    """Overlapping `elif a and b` arms, so many that rules cannot all stand alone."""
    rng = random.Random(seed)
    lines = ["input a: number", "input b: number optional", "input c: number"]
    for arm in range(arms):
        first, second = rng.sample("abc", 2)
        test = f"{first} == {rng.randrange(30)} and {second} >= {rng.randrange(30)}"
        lines.append(f'{"elif" if arm else "if"} {test}: return "{rng.choice("pqr")}"')
    return treec.parse("\n".join([*lines, 'else: return "q"\n']))


def full_tree(depth, shared=False):
    """Each level tests a feature of its own. If `shared`, both sides of a node are one subtree."""
    level = [Leaf(float(number)) for number in range(2 if shared else 2**depth)]
    for at in reversed(range(depth)):
        test = Condition(f"x{at}", Numbers.at_most(0.5))
        level = [Node((Branch(test, low),), high) for low, high in zip(level[::2], level[1::2], strict=True)]
        level *= 2 if shared else 1
    return Model(tuple(Feature(f"x{at}", "number") for at in range(depth)), (Tree(level[0]),))


def with_precondition(model, otherwise=None):
    """As an importer leaves a model whose source accepts only x from 0 and y up to 99."""
    accepted = And((Condition("x", Numbers.at_least(0.0)), Condition("y", Numbers.at_most(99.0))))
    root = Node((Branch(accepted, model.root),), otherwise)
    return Model(model.features, (Tree(root),), model.classes)
