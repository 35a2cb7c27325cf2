import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES
from treec.ir import answer


@pytest.mark.parametrize("options", [{}, {"style": "rules"}, {"merge": True}, {"style": "rules", "merge": True}])
@settings(max_examples=150)
@given(seed=st.integers(0, 10**6), awkward=st.booleans())
def test_a_tree_written_out_has_the_same_labels_and_probabilities(options, seed, awkward):
    model = random_model(seed, awkward=awkward)
    again = treec.parse(treec.compile(model, "tree", **options))
    assert again.classes == model.classes
    assert [(f.name, f.kind) for f in again.features] == [(f.name, f.kind) for f in model.features]
    for row in random_rows(model, seed):
        assert answer(again, row) == answer(model, row)


def test_a_hand_written_tree_comes_back_as_it_was_written():
    path = EXAMPLES / "quarantine.tree"
    written = treec.compile(treec.load(path), "tree")
    assert written.replace('classes {"go home", "quarantine"}\n', "") == path.read_text()
