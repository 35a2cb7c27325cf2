"""The properties that `check` can be asked for, as the user writes them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from treec.audit.findings import Finding, as_example
from treec.dsl.reader import read_guard
from treec.ir import (
    NO_ANSWER,
    Feature,
    Guard,
    Label,
    Leaf,
    Model,
    Node,
    OptionError,
    Row,
    TreecError,
    answer,
    did_you_mean,
    format_value,
    route,
    truth,
    when_true,
)
from treec.ir.phrases import phrase_name, phrase_value

QUOTED = r'"(?:[^"\\]|\\.)*"|`(?:[^`\\]|\\.)*`'
ANSWER = "prediction"


class Requirement(NamedTuple):
    """Every row on which `given` holds gets an answer on which `then` holds."""

    text: str
    given: Guard
    then: Guard
    answer: Feature

    def allows(self, prediction: Label | None) -> bool:
        return bool(truth(self.then, {ANSWER: self.answer.read(prediction)}))

    def violation(self, model: Model, row: Row) -> Finding:
        message = f"'{self.text}' fails: the answer is {phrase_value(answer(model, row).prediction)}"
        return Finding("violation", _line(model, row), as_example(row), message)


class Monotony(NamedTuple):
    """Raising one input, with the others fixed, never moves the answer against the direction."""

    text: str
    feature: Feature
    rising: bool
    ranks: Mapping[Label, int]
    """Empty if the answers are in their own order. A class that is left out ranks below the rest."""

    def height(self, prediction: Label) -> float:
        """A number that must not fall."""
        rank = self.ranks.get(prediction, -1) if self.ranks else float(prediction)
        return rank if self.rising else -rank

    def violation(self, model: Model, low: Row, high: Row) -> Finding:
        name = self.feature.name
        before, after = (phrase_value(answer(model, row).prediction) for row in (low, high))
        step = f"{phrase_name(name)} goes from {phrase_value(low[name])} to {phrase_value(high[name])}"
        message = f"'{self.text}' fails: as {step}, the answer goes from {before} to {after}"
        return Finding("violation", _line(model, high), as_example(low), message, as_example(high))


def _line(model: Model, row: Row) -> int | None:
    """That of the row's leaf or, if no branch takes it, of the choice where it stops."""
    if model.ensemble:
        return None
    *above, end = route(model.root, row)
    if end is NO_ANSWER and above and isinstance(node := above[-1], Node):
        return node.branches[0].line
    return end.line if isinstance(end, Leaf) else None


def read_requirement(text: str, model: Model) -> Requirement:
    """`TEST => ANSWER`, where ANSWER is a value, `not` a value, or a comparison such as `>= 10` or `in {a, b}`."""
    arrows = [found for found in re.finditer(f"{QUOTED}|(=>)", text) if found[1]]
    if len(arrows) != 1:
        raise OptionError(f"""require {text!r}: write a test, one => and an answer, as in: age < 18 => "decline\"""")
    given, then = text[: arrows[0].start()].strip() or "true", text[arrows[0].end() :].strip()
    feature = _answer_feature(model)
    with _errors_of(text):
        return Requirement(
            text.strip(),
            when_true(read_guard(given, model.features)),
            read_guard(_answer_test(then), [feature]),
            feature,
        )


def _answer_feature(model: Model) -> Feature:
    """The prediction as an input, so that the tree language can test it."""
    if model.classes and isinstance(model.classes[0], str):
        return Feature(ANSWER, "category", tuple(map(str, model.classes)), closed=True)
    return Feature(ANSWER, "boolean" if model.classes and isinstance(model.classes[0], bool) else "number")


def _answer_test(text: str) -> str:
    if re.search(rf"\b{ANSWER}\b", re.sub(QUOTED, "", text)):
        return text
    if re.match(r"[<>=!]|(not\s+)?in\b", text):
        return f"{ANSWER} {text}".replace("== nothing", "is missing").replace("!= nothing", "is not missing")
    negated = re.match(r"not\b\s*", text)
    return _answer_test(f"!= {text[negated.end() :]}" if negated else f"== {text}")


@contextmanager
def _errors_of(text: str) -> Iterator[None]:
    try:
        yield
    except TreecError as error:
        cause = re.sub(r"^line \d+(, column \d+)?: |; declare it with 'input' above the tree", "", str(error))
        raise OptionError(f"require {text!r}: {cause}") from None


def read_monotony(text: str, model: Model) -> Monotony:
    """`INPUT:up` or `INPUT:down`. Classes that are texts need their order too: `income:up:decline<review<approve`."""
    found = re.fullmatch(r"(.+?)\s*:\s*(up|down)\s*(?::(.+))?", text.strip(), re.DOTALL | re.IGNORECASE)
    if not found:
        raise OptionError(f"monotone {text!r}: write an input and a direction, as in income:up or debt:down")
    features = {feature.name: feature for feature in model.features}
    name = found[1] if found[1] in features else found[1].strip("`")
    if name not in features:
        raise OptionError(f"monotone {text!r}: there is no input {name!r}{did_you_mean(name, features)}")
    if features[name].kind not in ("number", "boolean"):
        raise OptionError(f"monotone {text!r}: {name!r} is a category, so its values have no order")
    if not found[3] and model.classes and isinstance(model.classes[0], str):
        order = "<".join(map(str, model.classes))
        raise OptionError(f"monotone {text!r}: texts have no order; list them from the lowest, as in '{text}:{order}'")
    return Monotony(text.strip(), features[name], found[2].lower() == "up", _ranks(text, found[3], model))


def _ranks(text: str, order: str | None, model: Model) -> dict[Label, int]:
    classes = {format_value(label): label for label in model.classes}
    written = re.findall(rf"\s*({QUOTED}|[^<]+)\s*<?", order or "")
    names = [order] if order in classes else [name.strip().strip('"') for name in written]
    for name in names:
        if name not in classes:
            raise OptionError(f"monotone {text!r}: {name!r} is not one of the classes{did_you_mean(name, classes)}")
    return {classes[name]: rank for rank, name in enumerate(names)}
