"""The main promise: on every target, in every style, the emitted code gives the model's answer on every row."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from tests.random_models import AWKWARD_TEXTS, random_model, random_rows
from tests.support import need_module, need_program
from treec.engines.scripts import PythonEngine
from treec.ir.phrases import phrase_name, phrase_value

SHAPES = {
    "nested": {"style": "nested"},
    "rules": {"style": "rules"},
    "nested, merged": {"style": "nested", "merge": True},
    "rules, merged": {"style": "rules", "merge": True},
}
TARGETS = ["python", "sql", "bash", "awk", "tree"]
every_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@pytest.fixture(autouse=True)
def engines():
    need_module("duckdb")
    need_program("bash")
    need_program("awk")


def assert_exact(model, data=None, **options):
    found = treec.verify(model, data, **options)
    assert found and not any(result.skipped for result in found.results), found


def deep_tree(depth):
    lines = ["input x: number optional", "input y: number optional"]
    lines += [f"{' ' * level}if {'xy'[level % 2]} > {level}:" for level in range(depth)]
    lines.append(f"{' ' * depth}return -1")
    lines += [f"{' ' * level}else: return {level}" for level in reversed(range(depth))]
    return treec.parse("\n".join(lines))


def elif_chain(tests):
    arms = [f'{"elif" if at else "if"} {test}: return "{"abc"[at % 3]}"' for at, test in enumerate(tests)]
    return treec.parse("\n".join(["input x: number", "input y: number", "input t: text", *arms, 'else: return "z"']))


def conjunctions(count):
    inputs = [f"input {name}{at}: number" for at in range(count) for name in "ab"]
    arms = [f"{'elif' if at else 'if'} a{at} > {at} and b{at} < 5: return {at}" for at in range(count)]
    return treec.parse("\n".join([*inputs, *arms, "else: return -1"]))


def awkward_tree():
    inputs = [f"input {phrase_name(text)}: text optional" for text in AWKWARD_TEXTS]
    arms = [
        f"{'elif' if at else 'if'} {phrase_name(text)} == {phrase_value(text)}: return {phrase_value(text)}"
        for at, text in enumerate(AWKWARD_TEXTS)
    ]
    return treec.parse("\n".join([f"tree {phrase_name(' '.join(AWKWARD_TEXTS))}", *inputs, *arms]))


EXTREMES = {
    "one leaf": lambda: treec.parse('return "always"'),
    "no answer at all": lambda: treec.parse("input x: number\nreturn nothing"),
    "300 deep": lambda: deep_tree(300),
    "5,000 elifs": lambda: elif_chain(f"x < {at}" if at % 5 else f't == "k{at}"' for at in range(5000)),
    "200 arms on two inputs": lambda: elif_chain(f"x > {200 - at} and y < {at}" for at in range(200)),
    "200 arms on their own inputs": lambda: conjunctions(200),
    "awkward text": awkward_tree,
}


@every_shape
@settings(max_examples=20)
@given(seed=st.integers(0, 10**6), awkward=st.booleans(), ensemble=st.sampled_from([False, False, True]))
def test_random_models_are_exact(shape, seed, awkward, ensemble):
    model = random_model(seed, awkward=awkward, ensemble=ensemble)
    assert_exact(model, random_rows(model, seed), **shape)


@every_shape
@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_trees_are_exact(name, shape, monkeypatch):
    monkeypatch.setattr("treec.audit.probes.MAX_VISITS", 150)
    assert_exact(EXTREMES[name](), proba=False, **shape)


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_reasons_are_exact(seed):
    assert_exact(random_model(seed, awkward=True), explain=True)


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6))
def test_raw_scores_are_exact(seed):
    assert_exact(random_model(seed, ensemble=True), raw=True)


@pytest.mark.parametrize("name", ["300 deep", "5,000 elifs", "awkward text"])
def test_python_3_8_runs_the_module(name, monkeypatch):
    monkeypatch.setattr("treec.audit.probes.MAX_VISITS", 150)
    old = PythonEngine("python 3.8", "python", command=[need_program("python3.8")])
    for model in (EXTREMES[name](), random_model(len(name), awkward=True, ensemble=True)):
        assert_exact(model, engines=[old])


@every_shape
@pytest.mark.parametrize("target", TARGETS)
def test_output_grows_in_proportion_to_the_arms(target, shape):
    small, large = (len(treec.compile(conjunctions(count), target, **shape)) for count in (100, 200))
    assert large < 2.3 * small


@pytest.mark.parametrize("style", ["nested", "rules"])
@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), target=st.sampled_from(TARGETS))
def test_merging_never_lengthens(style, seed, target):
    model = random_model(seed)
    assert len(treec.compile(model, target, style=style, merge=True)) <= len(treec.compile(model, target, style=style))


@pytest.mark.parametrize("target", TARGETS)
def test_merging_writes_a_shared_part_once(target):
    part = "\n{0}if z > 77.25: return 1\n{0}elif z > 55.25: return 2\n{0}else: return 3"
    inputs = "".join(f"input {name}: number optional\n" for name in "abcz")
    twice = f"if a > 1:\n if b > 1:{part.format('  ')}\n else: return 4\nelif c > 1:{part.format(' ')}\nelse: return 5"
    model = treec.parse(inputs + twice)
    plain, merged = (treec.compile(model, target, merge=merge).count("55.25") for merge in (False, True))
    assert plain == 2 * merged > 0
