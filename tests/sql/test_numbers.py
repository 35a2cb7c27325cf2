import random
import sqlite3
import struct
from math import inf, isfinite, nextafter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from treec.emit.targets.sql.numbers import single_cut, sqlite_double


def test_sqlite_reads_every_literal_exactly():
    rng = random.Random(0)
    numbers = [rng.uniform(-1, 1) * 10 ** rng.randint(-12, 12) for _ in range(30_000)]
    numbers += [round(rng.uniform(0, 1000), rng.randint(1, 9)) for _ in range(10_000)]
    numbers += filter(isfinite, struct.unpack("10000d", rng.randbytes(80_000)))
    numbers += [5e-324, -5e-324, nextafter(inf, 0), 2.0**63, 1e22]
    database = sqlite3.connect(":memory:")
    for start in range(0, len(numbers), 1000):
        some = tuple(numbers[start : start + 1000])
        assert database.execute(f"SELECT {', '.join(map(sqlite_double, some))}").fetchone() == some


def test_short_numbers_stay_short():
    assert all(
        float(text) != tenths / 10 or len(text) <= 5 for tenths in range(9999) for text in [sqlite_double(tenths / 10)]
    )
    assert [sqlite_double(number) for number in (2.45, 1e-7, 3.0)] == ["2.45", "1e-07", "3.0"]


@given(st.one_of(st.floats(allow_nan=False, allow_infinity=False), st.decimals(-99, 99, places=2).map(float)))
def test_a_32_bit_cut_parts_stored_values_as_the_cut_parts_typed_ones(cut):
    with np.errstate(over="ignore"):
        nearest = np.float32(cut)
        for single in (np.nextafter(nearest, np.float32(-inf)), nearest, np.nextafter(nearest, np.float32(inf))):
            assert (float(single) <= single_cut(cut)) == (float(str(single)) <= cut)
