"""A fit as a model."""

from collections.abc import Sequence
from functools import partial

from treec.ir import Ensemble, Label, Training, Tree
from treec.learners.encoding.columns import Column
from treec.learners.fitting.batches import Fit
from treec.learners.fitting.file_size import check_size
from treec.learners.options import Options, recorded
from treec.learners.results.nodes import Vocabulary, build_tree
from treec.model import Model


def assemble(
    fitted: Fit,
    columns: Sequence[Column],
    classes: tuple[Label, ...],
    options: Options,
    *,
    rows: int,
    name: str,
    target: str,
) -> Model:
    """The trees stay in arrays until their nodes are needed."""
    if options.prune == "none":
        check_size(sum(len(grove.forks) for grove, root in fitted.trees if root == 0), len(classes), options)
    vocabularies = [Vocabulary.of(column) for column in columns]
    is_forest, has_p_values = options.algorithm == "forest", options.algorithm in ("ctree", "chaid")
    output = None if is_forest and classes else 0
    trees = tuple(
        Tree(partial(build_tree, grove, root, vocabularies, classes, has_p_values), output=output)
        for grove, root in fitted.trees
    )
    return Model(
        features=tuple(column.feature for column in columns),
        trees=trees,
        classes=classes,
        ensemble=Ensemble((0.0,) * max(len(classes), 1), float(len(trees))) if is_forest else None,
        name=name,
        target=target,
        training=Training(options.algorithm, rows, recorded(options), fitted.cp_table, fitted.scores),
    )
