"""Trees of every shape give the model's answers, and read well."""

import shutil
import subprocess

import pytest

import treec
from tests.random_models import random_model
from tests.shell.interpreters import ALL, AWKS, answers, assert_exact, run
from tests.support import EXAMPLES, need_program
from treec.ir import And, Branch, Categories, Condition, Feature, Leaf, Node, Numbers, Or, Tree

OPTIONS = [{}, {"merge": True}, {"style": "rules"}, {"style": "rules", "merge": True}, {"explain": True}]
X_AND_Y = (Feature("x", "number"), Feature("y", "number"))


def model_of(root, features=X_AND_Y, classes=()):
    return treec.Model(tuple(features), (Tree(root),), classes)


def both(number):
    return And((Condition("x", Numbers.of([number])), Condition("y", Numbers.above(number))))


@pytest.mark.parametrize("name", ALL)
def test_random_trees(name):
    first = 100 * ALL.index(name)
    for seed in range(first, first + 20):
        assert_exact(name, random_model(seed, awkward=seed % 2), **OPTIONS[seed % 5])


@pytest.mark.parametrize("name", ALL)
def test_a_single_leaf(name):
    model = model_of(Leaf(2.5))
    assert answers(name, model, "a;b\n1,5;2\n3;4\n") == ["2.5", "2.5"]
    assert run(name, model, "x=1") == (0, "2.5\n", "")


@pytest.mark.parametrize("name", ALL)
def test_a_tree_300_deep(name):
    root = Leaf(0.0)
    for depth in range(1, 301):
        root = Node((Branch(Condition("xy"[depth % 2], Numbers.at_most(float(depth))), root),), Leaf(float(depth)))
    assert answers(name, model_of(root), "x,y\n0,0\n151,0\n999,999\n") == ["0", "150", "300"]


@pytest.mark.parametrize("name", ALL)
def test_5000_elifs(name):
    model = model_of(Node(tuple(Branch(both(float(arm)), Leaf(float(arm))) for arm in range(5000)), Leaf(-1.0)))
    arms = ["0", "49", "50", "51", "4999", "-1", "100"]
    assert answers(name, model, "x,y\n" + "".join(f"{arm},9999\n" for arm in arms)) == arms


@pytest.mark.parametrize("name", ALL)
def test_a_guard_with_thousands_of_ors(name):
    model = model_of(Node((Branch(Or(tuple(both(float(at)) for at in range(3000))), Leaf(1.0)),), Leaf(0.0)))
    assert answers(name, model, "x,y\n0,1\n2999,3000\n2999,1\n") == ["1", "1", "0"]


@pytest.mark.parametrize("name", ALL)
@pytest.mark.parametrize("pattern", ["city {}", "(a|b)'{}"])
def test_thousands_of_categories(name, pattern):
    levels = [pattern.format(at) for at in range(3000)]
    root = Node((Branch(Condition("c", Categories.of(levels[::2])), Leaf(1.0)),), Leaf(0.0))
    model = model_of(root, [Feature("c", "category", tuple(levels))])
    assert answers(name, model, "\n".join(["c", *levels[-2:], *levels[:2]])) == ["1", "0", "1", "0"]


@pytest.mark.parametrize("name", ALL)
def test_names_that_mean_something_to_the_interpreter(name):
    names = ["PATH", "IFS", "REPLY", "RANDOM", "UID", "LC_ALL", "BASH_COMPAT", "OPTIND", "answer", "is", "hex"]
    names += ["_line", "done", "FS", "NR", "length", "and", "a=b", "a"]
    branches = [Branch(Condition(feature, Numbers.above(0.0)), Leaf(float(at))) for at, feature in enumerate(names)]
    model = model_of(Node(tuple(branches), Leaf(-1.0)), [Feature(feature, "number") for feature in names])
    assert_exact(name, model)
    assert run(name, model, *(f"{feature}={int(feature == 'a=b')}" for feature in names)) == (0, "17\n", "")


@pytest.mark.parametrize("target", ["bash", "awk"])
def test_a_nul_is_refused(target):
    with pytest.raises(treec.UnsupportedError, match="NUL"):
        treec.compile(model_of(Leaf("a\0b"), classes=("a\0b",)), target)


def test_the_tree_is_at_the_top_with_only_the_plumbing_that_it_needs():
    source = treec.compile(treec.load(EXAMPLES / "quarantine.tree"), "bash")
    assert '    if is "$temperature" -ge 37.3 || [[ $contact == true ]]; then' in source.splitlines()[:30]
    assert not any(word in source for word in ("read_category", "read_code", "unseen", "combine_scores", "eval"))


def test_scripts_pass_shellcheck(tmp_path):
    for seed in range(14):
        model = random_model(seed, awkward=seed % 2, ensemble=seed % 3 == 0, depth=2)
        (tmp_path / f"{seed}.sh").write_bytes(treec.compile(model, "bash", proba=bool(model.classes)).encode())
    done = subprocess.run(
        [need_program("shellcheck"), *tmp_path.iterdir()], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout) == (0, "")


def test_bash_runs_no_other_program():
    model = treec.load(EXAMPLES / "quarantine.tree")
    assert answers("bash", model, 'temperature,contact\n"3.73e1",no\n', env={"PATH": "/nowhere"}) == ["quarantine"]


@pytest.mark.parametrize("launcher", [["sh"], ["bash"], []])
def test_the_awk_file_runs_as_a_script(tmp_path, launcher):
    (tmp_path / "awk").symlink_to(need_program(AWKS[0]))
    script = tmp_path / "model.awk"
    script.write_text(treec.compile(treec.load(EXAMPLES / "quarantine.tree"), "awk"))
    script.chmod(0o755)
    (tmp_path / "rows.csv").write_text("temperature,contact\n38,no\n")
    command = [*map(shutil.which, launcher), script]
    for arguments, expected in [
        (["rows.csv"], "prediction\nquarantine\n"),
        (["contact=0", "temperature=3"], "go home\n"),
    ]:
        printed = subprocess.check_output([*command, *arguments], cwd=tmp_path, env={"PATH": str(tmp_path)}, text=True)
        assert printed == expected
