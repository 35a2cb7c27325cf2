"""Every decimal is read as Python's correctly rounding parser reads it."""

import math
import random
import struct
import subprocess
import sys
from decimal import Context, Decimal

import pytest

import treec
from tests.shell.interpreters import ALL, answers, run
from tests.support import need_program
from treec.ir import Branch, Categories, Condition, Ensemble, Feature, Leaf, Node, Numbers, Tree, answer, format_value

EXACT = Context(prec=2000)
EDGES = [0.0, 5e-324, 1e-310, sys.float_info.min, 1e-35, 5e-7, 0.1, 1.0, 37.3, 999999999.9999995, 2.0**53, 1e23, 1e300]
SPELLINGS = [
    *("inf", "-Infinity", "+INF", "1e400", "-1e400", "1e-400", "-1e-400", "1e99999999999999999999", "0e999999999999"),
    *("1e-99999999999999999999", "010", "-010", "00.10", ".1", "-.1", "1.", "+1", "1E0", "10e-001", "1e+023", "-0"),
    *("-0.0", "9" * 5000, "0." + "0" * 5000 + "1", "0." + "0" * 400 + "1e401", "1" + "0" * 400 + "e-400", " 1 "),
    *("", "?", "NA", "n/a", "NaN"),
]


def staircase(cuts, ensemble):
    """Gives the number of cuts below x, or -1 if it is missing."""

    def subtree(low, high):
        if low == high:
            return Leaf(float(low))
        middle = (low + high) // 2
        below = Branch(Condition("x", Numbers.at_most(cuts[middle])), subtree(low, middle))
        return Node((below,), subtree(middle + 1, high))

    root = Node((Branch(Condition("x", Numbers.of([], missing=True)), Leaf(-1.0)),), subtree(0, len(cuts)))
    return treec.Model((Feature("x", "number"),), (Tree(root),), ensemble=Ensemble((0.0,)) if ensemble else None)


def spellings_near(cut):
    """The cut, the next double, and decimals on and about the point where rounding turns from one to the other."""
    following = math.nextafter(cut, math.inf)
    upper, lower = (
        Decimal(x) if math.isfinite(x) else Decimal(int(math.copysign(1, x)) * 2**1024) for x in (following, cut)
    )
    half = EXACT.divide(EXACT.add(lower, upper), 2)
    beside = [
        step(half, Context(prec=digits)) for digits in (17, 25, 900) for step in (Decimal.next_minus, Decimal.next_plus)
    ]
    return [repr(cut), repr(following), f"{cut:.18e}", f"{half:f}", f"{beside[0]:f}", *map(str, [half, *beside])]


@pytest.mark.parametrize("name", [*ALL, "bash --posix"])
@pytest.mark.parametrize("ensemble", [False, True])
def test_decimals_beside_every_kind_of_threshold(name, ensemble):
    """In POSIX mode, Bash 5.2's printf has no long double, as on Apple's processors."""
    rng = random.Random(name)
    drawn = [x for x in struct.unpack("8d", rng.randbytes(64)) if math.isfinite(x)]
    drawn += [round(rng.uniform(0, 100), digits) for digits in (0, 2, 6, 7, 15)]
    points = [sign * x for x in (*EDGES, *drawn, sys.float_info.max) for sign in (1, -1)]
    cuts = sorted({cut + 0.0 for x in points for cut in (x, math.nextafter(x, -math.inf))})
    model = staircase(cuts, ensemble)
    texts = [*SPELLINGS, *(text for cut in cuts for text in spellings_near(cut))]
    expected = [format_value(answer(model, {"x": model.features[0].read(text)}).prediction) for text in texts]
    printed = answers(name, model, "".join(f"{text},0\n" for text in ["x", *texts]))
    assert [(text[:40], a, b) for text, a, b in zip(texts, printed, expected, strict=True) if a != b] == []


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("listed", [[math.inf], [-math.inf], [0.0, math.inf]])
def test_infinity_is_a_value_and_is_not_missing(name, listed):
    for values in (Numbers.of(listed), ~Numbers.of(listed, missing=True)):
        model = treec.Model(
            (Feature("x", "number"),), (Tree(Node((Branch(Condition("x", values), Leaf(1.0)),), Leaf(0.0))),)
        )
        expected = [str(int(value in values)) for value in (math.inf, -math.inf, 0.0, None)]
        assert answers(name, model, "x\ninf\n-inf\n0\nNA\n") == expected


@pytest.mark.parametrize("name", ALL)
def test_what_is_not_a_number_is_refused(name):
    model = staircase([1.0], ensemble=False)
    for text in ["abc", "-", ".", "-.", "1.2.3", "1-", "--1", "1e", "e1", "0x10", "1_000", "1 2", "٣", "-nan", "1,5"]:
        for arguments, stdin in [([f"x={text}"], ""), ([], f'x\n"{text}"\n' if "," in text else f"x\n{text}\n")]:
            status, _, errors = run(name, model, *arguments, stdin=stdin)
            assert status == 2
            assert f"'x' must be a number, not '{text}'" in errors


@pytest.mark.parametrize("name", ALL)
def test_codes_are_whole_numbers_however_written(name):
    codes = [0, 12, -3, 2**53, 10**20]
    branches = tuple(Branch(Condition("c", Categories.of([code])), Leaf(float(at))) for at, code in enumerate(codes))
    model = treec.Model((Feature("c", "code"),), (Tree(Node(branches, Leaf(9.0))),))
    texts = {"-0": 0, "0.0": 0, "1e-999": 0, "12.0": 1, " 012": 1, "1.2e1": 1, "12.00000000000000000001": 1}
    texts |= {"-3.00": 2, "9007199254740993": 3, "1e20": 4, "120": 9, "NA": 9}
    assert answers(name, model, "\n".join(["c", *texts])) == [str(leaf) for leaf in texts.values()]
    for text in ("12.5", "inf", "1e999", "5e-324", "twelve"):
        status, _, errors = run(name, model, f"c={text}")
        assert status == 2
        assert f"'c' must be a whole number, not '{text}'" in errors


@pytest.fixture(scope="module")
def turkish(tmp_path_factory):
    """It has a decimal comma, and the lower case of its I is not i."""
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run([need_program("localedef"), "-i", "tr_TR", "-f", "UTF-8", folder / "tr_TR.UTF-8"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": "tr_TR.UTF-8"}


@pytest.mark.parametrize("name", ALL)
def test_the_locale_changes_nothing(name, turkish):
    root = Node((Branch(Condition("income", Numbers.at_most(1.5)), Leaf(0.25)),), Leaf(0.75))
    model = treec.Model((Feature("income", "number"),), (Tree(root),), ensemble=Ensemble((1.0,)))
    assert answers(name, model, "\ufeffINCOME\n1.5\n1.6\n-INF\n", env=turkish) == ["1.25", "1.75", "1.25"]
