"""The tree language as a target, so that any single tree can be edited by hand and compiled again."""

from dataclasses import replace

from treec.dsl.inputs import KINDS
from treec.emit.outline import expect_writable
from treec.emit.program import Program
from treec.emit.statements import Syntax, statements
from treec.emit.templates import fill
from treec.ir import (
    Condition,
    Feature,
    Leaf,
    Model,
    OptionError,
    Subtree,
    UnsupportedError,
)
from treec.ir.phrases import phrase, phrase_name, phrase_set, phrase_value, printable

SUFFIX = ".tree"
SYNTAX = Syntax("if {}:", "elif {}:", "else:")


def render(program: Program) -> str:
    model = program.model
    if model.ensemble is not None:
        raise UnsupportedError(f"a .tree file holds one tree, and this model is an ensemble of {len(model.trees):,}")
    if program.explain:
        raise OptionError("the option 'explain' does not apply to tree")
    if program.style is None and _is_hand_written(model):
        features, root = model.features, model.root
    else:
        # The total tree says for itself where there is no answer, so its inputs need refuse nothing.
        features = tuple(Feature(feature.name, feature.kind) for feature in model.features)
        root = replace(program, proba=bool(model.classes)).trees()[0].root
    expect_writable(root)
    return fill(
        "tree.jinja",
        description=[printable(line) for line in model.description.splitlines()],
        name=phrase_name(model.name),
        inputs=[(phrase_name(feature.name), _type_of(feature), feature.required) for feature in features],
        classes=phrase_set(model.classes) if model.classes else None,
        body=statements(root, SYNTAX, phrase, lambda leaf: [_return(model, leaf)]),
    )


def _is_hand_written(model: Model) -> bool:
    """Whether the model refuses to guess, and its tests are unknown just where the language would make them so."""
    unknowns = {feature.name: feature.unknown_values for feature in model.features}

    def reads_back(test: Condition) -> bool:
        if not test.values.has_present or not (~test.values).has_present:
            return not test.unknown
        return (test.unknown or None) == (unknowns[test.feature] or None)

    return any(unknowns.values()) and all(map(reads_back, model.conditions))


def _type_of(feature: Feature) -> str:
    return (
        phrase_set(feature.levels) if feature.closed else next(w for w, kind in KINDS.items() if kind == feature.kind)
    )


def _return(model: Model, leaf: Subtree) -> str:
    assert isinstance(leaf, Leaf)
    line = f"return {phrase_value(leaf.value)}"
    if leaf.value is None or leaf.scores in (None, model.scores_of(Leaf(leaf.value))):
        return line
    pairs = zip(model.classes, leaf.scores or (), strict=True)
    return f"{line} with {{{', '.join(f'{phrase_value(label)}: {phrase_value(score)}' for label, score in pairs)}}}"
