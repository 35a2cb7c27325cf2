"""Numbers made from trees, and the arithmetic by which a model chain turns them into probabilities."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from treec.importers.assembly import Predictor
from treec.importers.pmml.document import Element
from treec.importers.pmml.expressions import constant
from treec.importers.pmml.targets import Classes
from treec.importers.pmml.trees import first_of
from treec.ir import ALWAYS, Ensemble, Guard, Leaf, Tree

MAX_TREES = 200_000
ZERO = Leaf(0.0)


class Sum(NamedTuple):
    """`link((base + tree + tree + ...) / divisor)`"""

    trees: Sequence[Tree] = ()
    base: float = 0.0
    divisor: float = 1.0
    link: Literal["identity", "exp", "1 + exp", "sigmoid"] = "identity"

    @property
    def is_single_tree(self) -> bool:
        return len(self.trees) == 1 and self.trees[0].weight == 1 and self[1:] == Sum()[1:]

    def times(self, factor: float) -> "Sum":
        trees = [Tree(tree.root, tree.weight * factor) for tree in self.trees]
        return self._replace(trees=trees, base=self.base * factor + 0.0)

    def undivided(self) -> "Sum":
        return self if self.divisor == 1 else self.times(1 / self.divisor)._replace(divisor=1.0)


Outputs = Mapping[str, Sum | Element]
"""The output fields of a chain's earlier segments. One that cannot be translated is its element."""


def add(element: Element, terms: Sequence[tuple[float, Sum]], intercept: float = 0.0) -> Sum:
    if len(terms) == 1 and terms[0][0] == 1 and intercept == 0:
        return terms[0][1]
    if any(term.link != "identity" for _, term in terms):
        raise element.unsupported("that calculates with an exponential or a probability")
    if sum(len(term.trees) for _, term in terms) > MAX_TREES:
        raise element.unsupported(f"that adds up more than {MAX_TREES:,} trees")
    scaled = [term.undivided().times(factor) for factor, term in terms]
    return Sum([tree for term in scaled for tree in term.trees], intercept + sum(term.base for term in scaled))


def only_where(element: Element, guard: Guard, total: Sum) -> Sum:
    """The number on the rows that pass the guard, and 0 on the others."""
    if guard == ALWAYS:
        return total
    if total.link != "identity":
        raise element.unsupported("that adds an exponential or a probability on only some rows")
    trees = [Tree(Leaf(total.base)), *total.trees] if total.base else total.trees
    return Sum([tree.with_root(first_of([(guard, tree.root)], ZERO)) for tree in trees], 0.0, total.divisor)


def _output_named(user: Element, name: str, outputs: Outputs) -> Sum:
    found = outputs.get(name)
    if found is None:
        raise user.unsupported(f"on {name!r}, which is not an earlier segment's number,")
    if isinstance(found, Element):
        raise found.unsupported(f"{name!r}, which a later segment uses,")
    return found


def calculate(element: Element, outputs: Outputs) -> Sum:
    if element.get("mapMissingTo") is not None or element.get("defaultValue") is not None:
        raise element.unsupported("that replaces a missing prediction")
    if element.tag == "FieldRef":
        return _output_named(element, element["field"], outputs)
    if element.tag == "Constant" and isinstance(value := constant(element).value, int | float):
        return Sum(base=float(value))
    if element.tag != "Apply":
        raise element.unsupported("on a prediction")
    function = element["function"]
    match function, [calculate(child, outputs) for child in element.children]:
        case "exp", [Sum(link="identity") as power] if power.trees:
            return power._replace(link="exp")
        case "+", [Sum([], 1.0), Sum(link="exp") as power] | [Sum(link="exp") as power, Sum([], 1.0)]:
            return power._replace(link="1 + exp")
        case "/", [Sum([], 1.0), Sum(link="1 + exp") as power]:
            return power.times(-1)._replace(link="sigmoid")
        case "+" | "-", [left, right]:
            return add(element, [(1.0, left), (1.0 if function == "+" else -1.0, right)])
        case "*", [Sum([], factor), term] | [term, Sum([], factor)]:
            return add(element, [(factor, term)])
        case "/", [term, Sum([], divisor)] if divisor:
            return add(element, [(1 / divisor, term)])
    raise element.unsupported(f'with function="{function}" on a prediction')


def _tables(model: Element, outputs: Outputs) -> list[Sum]:
    sums = []
    for table in model.all("RegressionTable"):
        terms = []
        for term in table.listed("NumericPredictor"):
            if term.number("exponent", 1) != 1:
                raise term.unsupported("with an exponent")
            terms.append((term.number("coefficient"), _output_named(term, term["name"], outputs)))
        sums.append(add(table, terms, table.number("intercept")))
    return sums


def regress(model: Element, outputs: Outputs) -> Sum:
    method = model.choice("normalizationMethod", ("none", "exp", "logit", "softmax"), "none")
    model.one(("RegressionTable",), "<RegressionTable>")
    [total] = _tables(model, outputs)
    if method == "none":
        return total
    if total.link != "identity":
        raise model.unsupported("that applies a second link")
    return total._replace(link="exp" if method == "exp" else "sigmoid")


def classify(model: Element, outputs: Outputs, classes: Classes) -> Predictor:
    method = model.choice("normalizationMethod", ("none", "logit", "softmax", "simplemax"), "none")
    labels = [classes.label(table, table["targetCategory"]) for table in model.all("RegressionTable")]
    if len(labels) < 2 or tuple(sorted(labels)) != classes.sorted:
        raise model.invalid("needs one <RegressionTable> for each class")
    sums = _tables(model, outputs)
    links = {total.link for total in sums}
    two_sided = (method, sums[0].link) in (("none", "sigmoid"), ("logit", "identity"))
    if two_sided and len(sums) == 2 and not sums[1].trees:  # The second class gets the rest of the probability.
        total = sums[0] if labels[0] == classes.sorted[1] else sums[0].times(-1)
        ensemble = Ensemble((total.base,), total.divisor, "sigmoid", ties=classes.ties)
        return Predictor(total.trees, ensemble, classes.sorted)
    if (method, links) not in (("softmax", {"identity"}), ("simplemax", {"exp"})):
        raise model.unsupported(f'with normalizationMethod="{method}" on these {len(sums)} scores')
    ordered = [sums[labels.index(label)].undivided() for label in classes.sorted]
    trees = [Tree(tree.root, tree.weight, output) for output, total in enumerate(ordered) for tree in total.trees]
    ensemble = Ensemble(tuple(total.base for total in ordered), link="softmax", ties=classes.ties)
    return Predictor(trees, ensemble, classes.sorted)
