"""A merged graph's figures come from the leaves, and are compared here with rows that are run through it."""

import random
from collections import Counter
from itertools import chain, pairwise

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
