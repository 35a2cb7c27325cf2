"""The algebra of value sets, against membership one value at a time."""

import math
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.random_models import NUMBERS, random_values
from treec.ir import Condition, Feature, Numbers, truth
from treec.ir.boxes import restrict
from treec.ir.phrases import phrase
from treec.ir.samples import sample

DOMAINS = {
    Feature("x", "number"): [*NUMBERS, -math.inf, math.inf, None],
    Feature("x", "category", ("a", "b", "c", "d")): ["a", "b", "c", "d", "e", None],
    Feature("x", "boolean"): [False, True, None],
}
doubles = st.floats(allow_nan=False)


@settings(max_examples=400)
@given(feature=st.sampled_from(list(DOMAINS)), seed=st.integers(0, 10**6))
def test_sets_are_closed_under_and_or_and_not(feature, seed):
    rng = random.Random(seed)
    first, second = random_values(rng, feature), random_values(rng, feature)
    for value in DOMAINS[feature]:
        assert (value in first & second) == (value in first and value in second)
        assert (value in first | second) == (value in first or value in second)
        assert (value in ~first) == (value not in first)
        if value in second:
            assert truth(restrict(Condition("x", first), {"x": second}), {"x": value}) == (value in first)
    assert (first & second) | (first - second) == first
    assert bool(first & second) == any(value in first & second for value in DOMAINS[feature])


@settings(max_examples=400)
@given(limit=doubles, other=doubles)
def test_a_boundary_is_exact_for_every_double(limit, other):
    for value in (other, limit, math.nextafter(limit, -math.inf), math.nextafter(limit, math.inf)):
        assert (value in Numbers.at_most(limit)) == (value <= limit)
        assert (value in Numbers.below(limit)) == (value < limit)
        assert (value in Numbers.of([limit, other])) == (value in (limit, other))
    between = Numbers.above(limit) & Numbers.below(other)
    assert not between or sample(Feature("x", "number"), between) in between


def test_a_boundary_is_written_with_its_shortest_number():
    sets = [Numbers.below(37.3), Numbers.below(0.0), Numbers.above(-1e300), Numbers.at_least(18) & Numbers.below(65)]
    assert [phrase(Condition("x", values)) for values in sets] == ["x < 37.3", "x < 0", "x > -1e+300", "18 <= x < 65"]
