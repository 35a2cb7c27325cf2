"""Each promise that the tree language makes."""

import contextlib
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from tests.random_models import random_model
from treec.ir import answer
from treec.modelfile.fingerprint import fingerprint

INPUTS = """\
input x: number
input age: number optional
input flag: boolean
input region: {north, south, "far east"}
input zone: {1, 2} optional
input note: text optional
"""
ISOLATION = f"""{INPUTS}
if x >= 37.3 or flag:
    return "quarantine"
elif region in {{north, "far east"}} and (age is missing or age >= 65):
    if zone == 1:
        return "observe"
    else:
        return "call"
else:
    return "go home"
"""


def outcome(text, **values):
    model = treec.parse(text)
    return answer(model, {f.name: f.read(values.get(f.name)) for f in model.features}).prediction


@pytest.mark.parametrize(
    ("test", "row", "expected"),
    [
        ("x >= 37.3", {"x": 37.3}, True),
        ("x > 37.3", {"x": 37.3}, False),
        ("37.3 < x", {"x": 38}, True),
        ("18 <= x < 65", {"x": 18}, True),
        ("18 <= x < 65", {"x": 65}, False),
        ("65 > x >= -18", {"x": -18}, True),
        ("x in {1, 2.5}", {"x": 2.5}, True),
        ("x != 0", {"x": -0.0}, False),
        ("x > 1", {}, None),
        ("not x > 1", {}, None),
        ("x > 1 or flag", {"flag": True}, True),
        ("x > 1 or flag", {"flag": False}, None),
        ("x > 1 and flag", {"flag": False}, False),
        ("x > 1 and flag", {"flag": True}, None),
        ("x is missing", {}, True),
        ("x is not missing and x > 1", {}, False),
        ("age > 1", {}, False),
        ("age != 1", {}, False),
        ("age not in {1, 2}", {}, False),
        ("not age > 1", {}, True),
        ("not flag and x < 1 or x > 5", {"flag": True, "x": 6}, True),
        ("flag == no", {"flag": "FALSE"}, True),
        ("flag != true", {"flag": 1}, False),
        ("region != north", {"region": "south"}, True),
        ("region != north", {"region": "mars"}, None),
        ("north == region", {"region": "North"}, None),
        ("zone == 2", {"zone": "2.0"}, True),
        ("zone == 2", {}, False),
        ("zone == 2", {"zone": 3}, None),
        ('note == "a\\"b\\n\\u4f53"', {"note": 'a"b\n体'}, True),
        ('note != "a"', {"note": ""}, False),
        ('note == "NA"', {"note": "NA"}, True),
        ("(x > 1 or\n   flag)  # why\n", {"x": 2}, True),
    ],
)
def test_a_test_is_true_false_or_unknown(test, row, expected):
    head, _, comment = test.partition("  #")
    assert outcome(f"{INPUTS}if {head}:{comment and '#'}\n  return true\nelse: return false", **row) is expected


def test_an_unknown_test_ends_there_but_an_input_off_the_path_is_not_needed():
    assert outcome(ISOLATION, flag=False, region="south") is None
    assert outcome(ISOLATION, x=38) == "quarantine"


def test_a_gap_in_an_inner_block_does_not_fall_through():
    assert outcome(f"{INPUTS}if x > 1:\n  if x > 5: return 1\nelse: return 2", x=3) is None


def test_names_may_be_in_any_script_or_in_backticks():
    text = "input तापमान: number\ninput `a \\` b`: boolean\ninput Sepal.Length: number\n"
    text += "if तापमान > 1 and `a \\` b` and Sepal.Length < 2: return 1"
    assert outcome(text, **{"तापमान": 2, "a ` b": True, "Sepal.Length": 1}) == 1


def test_numbers_are_labels_only_when_declared():
    assert treec.parse("return 2").classes == ()
    model = treec.parse("classes {4, 2}\nreturn 2.0 with {2: 0.97, 4: 0.03}")
    assert model.classes == (2, 4)
    assert answer(model, {})[:2] == (2, (0.97, 0.03))


def test_there_is_one_rule_for_each_return():
    rules = treec.parse(ISOLATION).rules()
    assert [(rule.number, rule.prediction) for rule in rules] == list(
        enumerate(["quarantine", "observe", "call", "go home"], 1)
    )
    assert str(rules[0]) == 'if x >= 37.3 or flag then "quarantine"'


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace("    ", "\t", 1).encode(),
        lambda text: text.replace("        ", "\t").encode(),
        lambda text: text.replace("    ", "\xa0" * 4).encode(),
        lambda text: text.replace("\n", " \t\n\n  # note\n").encode(),
        lambda text: f"\n\n{text.rstrip()}".encode(),
    ],
)
def test_a_file_as_people_save_it_is_the_same_model(tmp_path, save):
    (tmp_path / "saved.tree").write_bytes(save(ISOLATION))
    assert fingerprint(treec.load(tmp_path / "saved.tree")) == fingerprint(treec.parse(ISOLATION))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("if agee > 1: return 1", "line 7, column 4: there is no input 'agee'; did you mean 'age'"),
        ("if region == nort: return 1", "line 7, column 14: .*did you mean 'north'"),
        ("if x > 1\n  return 1", "line 7, column 9: expected .*':'.*not the end of the line"),
        ("if x > 1:\nreturn 1", "line 8, column 1: expected an indented block"),
        ("if x > 1: retrun 1", "did you mean 'return'"),
        ("if x > 1: return 1\nelse if x > 0: return 2", "line 8.*'elif'"),
        ("if x = 1: return 1", "column 6: to compare, write =="),
        ("if x ≥ 1: return 1", "write >="),
        ("if note == 'a': return 1", "double quotes"),
        ("return “yes”", "line 7, column 8: curly quotes"),
        ("return “go home”", "line 7, column 8: curly quotes"),
        ('return "yes', "no closing quote"),
        ('return "a\\d"', "bad escape"),
        ('return "\\ud800"', "bad escape"),
        ("return yes", 'did you mean "yes"'),
        ('return ""', "return nothing"),
        ("if (x > 1: return 1", "line 7"),
        ("if x > 1: return 1\nreturn 2", "line 8.*'elif' or 'else'"),
        ("if x > 1:\n    return 1\n  else: return 2", "line 9.*not indented like"),
        ("if x > 1:\n    if x > 2:\n        if x > 3: return 1\n\telse: return 2", "line 10.*tab"),
        ('if x == "a": return 1', "'x' is a number, so it cannot be compared"),
        ("if region > 1: return 1", "> needs a number"),
        ("if note == 1: return 1", "'note' is text"),
        ("if zone == 1.5: return 1", "whole number"),
        ("if x: return 1", "not a boolean"),
        ("if x > age: return 1", "only with a constant"),
        ("if 1 < x > 2: return 1", "point the same way"),
        ("if x > 1e999: return 1", "too large"),
        ("if age == missing: return 1", "is missing"),
        ('if x > 1: return 1\nelse: return "a"', "line 8.*of one type"),
        ('classes {a, b}\nreturn "c"', "not one of the classes"),
        ('return "a" with {"a": 0.5, "b": 0.2}', "add up to 0.7"),
        ("return 2 with {2: 1}", "declare them"),
        ("input x: number\nreturn 1", "declared twice"),
        ("input y: numbr\nreturn 1", "did you mean 'number'"),
        ("", "expected .*'if'.*not the end of the file"),
        (f"if {'(' * 100_000}flag: return 1", "brackets nest more than 200"),
        (f"if {'flag and (flag or (' * 30}flag{'))' * 30}: return 1", "line 7: .*more than 50 deep"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_gets_its_place_and_cause(body, message):
    with pytest.raises(treec.ModelError, match=message):
        treec.parse(INPUTS + body)


@settings(max_examples=1500)
@given(seed=st.integers(0, 10**9))
def test_a_damaged_tree_is_a_model_or_one_of_our_errors(seed):
    rng = random.Random(seed)
    text = rng.choice([ISOLATION, treec.compile(random_model(seed % 50, awkward=True), "tree")])
    pieces = re.findall(r"\w+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        pieces[rng.randrange(len(pieces))] = rng.choice([rng.choice(pieces), "", "\0", "“", "9" * 5000, "-", "{}"])
    with contextlib.suppress(treec.TreecError):
        compile(treec.compile(treec.parse("".join(pieces)), "python"), "emitted", "exec")


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("if x > 1: return True", "write true"),
        ("if x > 1: return None", "write nothing"),
        ("if x > 1,5: return 1", "write a number as in 1200.5"),
        ("if x in {1,000,2,000}: return 1", "1,000 is ambiguous; write 1000 for one number, or 1, 000 for several"),
        ("if x in {7, 1,500}: return 1", "column 13: 1,500 is ambiguous"),
        ("if x > \u22121: return 1", "write a minus sign as -"),
        ("if x > 5%: return 1", "write a percentage as a plain number"),
        ("if x > 1: return 1 // why", "a comment starts with #"),
    ],
)
def test_habits_from_elsewhere_get_a_hint(line, hint):
    with pytest.raises(treec.ModelError, match=f"line 2, .*{hint}"):
        treec.parse(f"input x: number\n{line}\n")


def test_commas_that_cannot_be_thousands_separate_values():
    model = treec.parse(
        'input x: number\nif x in {100,200} or x in {1, 2}: return "1,000"  # 2,000, 3\nelse: return "a"'
    )
    assert [answer(model, {"x": x}).prediction for x in (100.0, 200.0, 100200.0)] == ["1,000", "1,000", "a"]


def test_a_code_that_a_double_cannot_hold_is_refused():
    with pytest.raises(treec.ModelError, match="too long for a code; declare 'k' as text"):
        treec.parse("input k: code\nif k == 900000000000207008: return 1")
