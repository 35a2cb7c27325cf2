from math import inf, nextafter

from hypothesis import example, given
from hypothesis import strategies as st

from treec.importers.columns import Column
from treec.importers.inputs import Input
from treec.importers.rounding import LARGEST_SINGLE, last_single_within, single
from treec.ir import Numbers

limits = st.floats(allow_nan=False, allow_infinity=False)
amounts = limits.filter(bool)


@given(limits | st.floats(width=32, allow_nan=False, allow_infinity=False))
@example(-1.0)
@example(nextafter(1, 0))
@example(LARGEST_SINGLE)
@example(-LARGEST_SINGLE)
def test_the_last_double_that_rounds_within_a_limit(limit):
    last = last_single_within(limit)
    assert single(last) <= limit < single(nextafter(last, inf))


@given(limits, amounts, amounts, limits)
@example(-53.7, 12.1, 1.0, 0.25)
@example(-1e9, 3.0, -0.1, 0.0)
def test_folded_arithmetic_is_exact_to_the_last_bit(term, divisor, factor, limit):
    column = Column.of(Input("x")).plus(term).over(divisor).times(factor).rounded_to_single()
    sources = column.sources_of(Numbers.at_most(limit))
    for x in (-inf, 0.0, inf, *sources.cuts, *(nextafter(cut, inf) for cut in sources.cuts)):
        assert (x in sources) == (single((x + term) / divisor * factor) <= limit)
