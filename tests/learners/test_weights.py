"""What a row's weight means to each algorithm."""

import numpy as np
import pytest

import treec
from tests.learners.samples import mixed_table, outline, with_target

TABLE = with_target(mixed_table(), "two")
CATEGORIES = TABLE[["colour", "flag", "two"]]


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45", "ctree", "chaid"])
def test_weights_that_add_up_to_one_give_the_unweighted_tree(algorithm):
    options = {"algorithm": algorithm, "prune": "none"}
    shares = treec.learn(CATEGORIES, "two", weights=np.full(512, 1 / 512).tolist() + [0] * 88, **options)
    expected = outline(treec.learn(CATEGORIES[:512], "two", **options))[0]
    assert len(expected) > 3
    assert outline(shares)[0] == expected


@pytest.mark.parametrize("algorithm", ["c45", "ctree", "chaid"])
def test_a_table_of_frequencies_gives_the_tree_of_its_rows(algorithm):
    rows = TABLE.assign(x=(3 * TABLE["x"]).round())[["x", "flag", "two"]].dropna()
    frequencies = rows.value_counts().reset_index()
    expected = outline(treec.learn(rows, "two", algorithm=algorithm))
    assert len(expected[0]) > 3
    assert outline(treec.learn(frequencies, "two", algorithm=algorithm, weights="count")) == expected


def test_a_forest_does_not_depend_on_the_order_of_the_rows():
    forests = (treec.learn(rows, "two", algorithm="forest", trees=3) for rows in (TABLE, TABLE[::-1]))
    assert outline(next(forests)) == outline(next(forests))
