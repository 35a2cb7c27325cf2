"""A merged graph's figures come from the leaves, and are compared here with rows that are run through it."""

import random
from collections import Counter
from itertools import chain, pairwise

import treec
from tests.audit.small_trees import ROWS, small_tree
from treec.ir import Node, bottom_up, route
from treec.scoring.api import reading
from treec.view.merged import merged
from treec.view.recount import read_sample, recount


def test_each_node_and_edge_has_the_rows_that_pass_through_it():
    counted = 0
    for seed in range(80):
        model = small_tree(seed)
        answered = [row for row in ROWS if route(model.root, row)[-1].line]
        if not answered or not model.inputs:
            continue
        rows = random.Random(seed).choices(answered, k=60)
        model = recount(model, read_sample(model, rows, None, *reading()))
        tree, flows = merged(model, model.trees[0])
        paths = [route(tree.root, row) for row in rows]
        edges, visits = Counter(edge for path in paths for edge in pairwise(path)), Counter(chain(*paths))
        assert not flows or +Counter(flows) == edges, seed
        nodes = [node for node in bottom_up(tree.root) if isinstance(node, Node) and node.stats]
        assert all(node.stats.weight == visits[node] for node in nodes), seed
        counted += len(nodes) > 1
    assert counted > 20


def test_a_figure_is_not_passed_off_as_one_branch_or_as_all_unanswered_rows():
    text = "input x: number\ninput y: number\nif x < 0: return nothing\nelif x < 1: return 1\nelif y < 0: return 2\n"
    model = treec.parse(text + "elif y < 1: return 3\nelif x < 2: return 4\nelif y < 2: return 1")
    rows = [{"x": x, "y": y} for x, y in [(-1, 0), (0, 0), (5, 1), (5, 5)]]
    lines = treec.show(model, merge=True, data=rows).splitlines()
    assert [line.partition("→ 1")[2] for line in lines if "→ 1" in line] == ["  [2 rows (50%) in all]"] * 2
    assert not any("[" in line for line in lines if "→ nothing" in line)
