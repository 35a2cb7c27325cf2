import re

import pytest

import treec
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES, run_treec
from tests.view.models import TRIAGE, counted_tree, full_tree
from treec.ir import answer, find_leaf
from treec.ir.phrases import phrase_value
from treec.passes.rules import explained

QUARANTINE = EXAMPLES / "quarantine.tree"


def test_a_learned_tree_shows_rows_shares_and_p_values():
    assert treec.show(counted_tree()).splitlines()[2:] == [
        'all rows  [100 rows; "no": 60%, "yes": 40%; p < 0.001]',
        '├─ x <= 2.5 or x is missing → "no"  [rule 1; 60 rows (60%); confidence 90%]',
        '└─ x > 2.5  [40 rows (40%); "no": 15%, "yes": 85%; p = 0.012]',
        '   ├─ y <= 7 → "no"  [rule 2; 10 rows (10%); confidence 60%]',
        '   └─ y > 7 or y is missing → "yes"  [rule 3; 30 rows (30%); confidence 100%]',
    ]


@pytest.mark.parametrize("merge", [False, True])
def test_the_marked_path_ends_in_the_models_answer_and_rule(merge):
    for seed in range(60):
        model = random_model(seed)
        for row in random_rows(model, seed, 6):
            last = [line for line in treec.show(model, row=row, depth=1, merge=merge).splitlines() if "◀" in line][-1]
            given = "nothing" if last.startswith("No branch") else re.search(r"→ (\S+)", last)[1]
            assert given == phrase_value(answer(model, row).prediction)
            if not merge:
                number = re.search(r"\[rule (\d+)", last)
                assert (number and int(number[1])) == find_leaf(explained(model), row).reason.rule


def test_depth_cuts_the_text():
    assert treec.show(full_tree(4), depth=1).count("→ … 8 leaves") == 2


def test_a_shared_subtree_is_written_once():
    assert len(treec.show(full_tree(60, shared=True)).splitlines()) < 130


def test_an_ensemble_is_shown_tree_by_tree():
    model = next(m for seed in range(99) if len((m := random_model(seed, ensemble=True)).trees) == 3)
    assert re.findall(r"# Tree (\d) of 3", treec.show(model)) == ["1", "2", "3"]
    assert re.findall(r"# Tree (\d) of 3", treec.show(model, tree=2)) == ["2"]


def test_a_row_needs_only_the_inputs_on_its_path():
    assert '"quarantine"  [rule 1]  ◀' in treec.show(treec.parse(TRIAGE), row={"temperature": "38", "contact": "no"})
    with pytest.raises(treec.DataError, match="tests 'region', which is not given"):
        treec.show(treec.parse(TRIAGE), row={"temperature": 36, "contact": False})


def test_a_row_is_typed_or_taken_from_the_data():
    assert '"go home"  [rule 2]  ◀' in run_treec("show", QUARANTINE, "--row", "temperature=36, contact=no").stdout
    done = run_treec("show", QUARANTINE, "--row", "2", "--data", "-", stdin="contact,temperature\nno,36\nyes,36\n")
    assert '"quarantine"  [rule 1; 1 row (50%)]  ◀' in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--row", "temprature=38"], "did you mean 'temperature'"),
        (["--row", "temperature=hot"], "'temperature' must be a number"),
        (["--row", "3"], "needs data"),
        (["-o", "tree.jpg"], "names no format"),
        (["--plot", "cp"], "has no CP table"),
        (["--plot", "confusion"], "needs data"),
    ],
)
def test_bad_input_gets_one_message(arguments, message, tmp_path):
    done = run_treec("show", QUARANTINE, *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not list(tmp_path.iterdir())
