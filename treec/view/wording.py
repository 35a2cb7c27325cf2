"""The words and rounded figures that every view shares."""

import re
from math import floor, log10

from treec.ir import Leaf, Model, Stats, Tree, format_value
from treec.ir.phrases import counted, phrase_name, phrase_value

OWN_WORDS = ("true", "false", "nothing", "no answer", "missing")
LINKS = {
    "identity": "the {}",
    "sigmoid": "the sigmoid of the {}",
    "softmax": "the softmax of the {}",
    "exp": "e to the power of the {}",
    "signed_square": "the square, with its sign, of the {}",
}


def rounded(number: float) -> str:
    """Four significant digits, or all the whole ones."""
    if not 1e-4 <= abs(number) < 1e15:
        return f"{number:.4g}"
    whole, _, fraction = f"{number:,.{max(0, 3 - floor(log10(abs(number))))}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0')}".rstrip(".")


def percent(share: float) -> str:
    """Never rounded to all or to none."""
    text = f"{100 * share:.1f}".removesuffix(".0")
    return f"{'<0.1' if text == '0' and share else '>99.9' if text == '100' and share < 1 else text}%"


def plain_value(value: object) -> str:
    """As in the tree language, except that plain words go without quotes."""
    is_plain = isinstance(value, str) and re.fullmatch(r"[^\W\d_]+(?:[ _-][^\W\d_]+)*", value)
    return str(value) if is_plain and str(value).lower() not in OWN_WORDS else phrase_value(value)


def p_value(stats: Stats | None) -> list[str]:
    if stats is None or stats.p_value is None:
        return []
    return ["p < 0.001" if stats.p_value < 0.001 else f"p = {stats.p_value:.3f}"]


def answer_phrase(model: Model, leaf: Leaf) -> str:
    """As in the tree language. A forest adds up its leaves' probabilities, so there they are part of the answer."""
    if model.ensemble is None or leaf.scores is None or leaf.value is None:
        return phrase_value(leaf.value)
    pairs = (f"{phrase_value(label)}: {format_value(p)}" for label, p in zip(model.classes, leaf.scores, strict=True))
    return f"{phrase_value(leaf.value)} with {{{', '.join(pairs)}}}"


def headline(model: Model) -> str:
    what = f"an ensemble of {counted(len(model.trees), 'tree')}" if model.ensemble else "a tree"
    return f"{phrase_name(model.name)}: {what}" + (
        f" that predicts {phrase_name(model.target)}" if model.target else ""
    )


def how_trees_combine(model: Model) -> list[str]:
    """All that it takes to work out an ensemble's answer from its trees'."""
    if (ensemble := model.ensemble) is None:
        return []
    several = len(ensemble.base) > 1
    starts = ", ".join(map(format_value, ensemble.base))
    adding = f"The score starts at {starts}, and each tree adds to it"
    if several:
        classes = ", ".join(map(phrase_value, model.classes))
        adding = f"The scores of {classes} start at {starts}, and each tree adds to them"
    dividing = f"; then divide by {format_value(ensemble.divisor)}" * (ensemble.divisor != 1)
    scaled = f"score{'s' * several}" + f" times {format_value(ensemble.scale)}" * (ensemble.scale != 1)
    linked = LINKS[ensemble.link].format(scaled)
    if several:
        result = f"The highest score wins (the {ensemble.ties}, in a tie). The probabilities are {linked}."
    elif model.classes:
        first, second = map(phrase_value, model.classes)
        winning = "above 0" if ensemble.ties == "first" else "0 or more"
        result = f"The answer is {second} if the score is {winning}, else {first}. Its probability is {linked}."
    else:
        result = f"The answer is {linked}."
    return [f"{adding}{dividing}.", result]


def tree_heading(model: Model, index: int) -> str:
    return f"Tree {index + 1} of {len(model.trees)}: adds {_what_is_added(model, model.trees[index])}"


def _what_is_added(model: Model, tree: Tree) -> str:
    times = f"{format_value(tree.weight)} times " * (tree.weight != 1)
    if tree.output is None:
        return f"{times}its probabilities to the scores"
    several = model.ensemble is not None and len(model.ensemble.base) > 1
    return f"{times}its number to the score" + (f" of {phrase_value(model.classes[tree.output])}" if several else "")
