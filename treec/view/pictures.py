"""A tree, or a merged graph, as a diagram."""

from functools import cached_property
from importlib.util import find_spec
from itertools import accumulate

from treec.ir import And, Leaf, Model, Node, Row, Subtree, bottom_up
from treec.ir.nodes import count_uses
from treec.ir.phrases import counted, printable
from treec.view.cutting import cut
from treec.view.diagram import PALETTE, Diagram, Edge, Vertex, colour_of, tint
from treec.view.forks import Arm, Gap, arm_taken, count_rules, forks_of, precondition, regroup
from treec.view.labels import question_text, reply_text, short_number
from treec.view.merged import Flows
from treec.view.render import inline_svg, render_diagram
from treec.view.support import class_shares, describe_confidence, describe_rows, gives_classes, share_of_rows
from treec.view.wording import p_value, plain_value, rounded, tree_heading

DEFAULT_BOXES = 100
WIDEST_EDGE = 9


class Picture:
    """One of a model's trees, down to `depth` questions or else as deep as fits in `boxes`. A row's path goes on.

    `flows` are given for a merged graph.
    """

    def __init__(
        self,
        model: Model,
        index: int,
        depth: int | None = None,
        row: Row | None = None,
        boxes: int = DEFAULT_BOXES,
        flows: Flows | None = None,
    ) -> None:
        self.model, self.index, self.root = model, index, regroup(model.trees[index].root)
        self._rules, self._uses = count_rules(self.root), count_uses(bottom_up(self.root))
        self._flows = flows or {}
        # At the top of a merged graph, a test that looks like one may be a part of the rules.
        self._precondition = precondition(model.trees[index].root) if flows is None else None
        self._gives_classes = gives_classes(model)
        self._path = {} if row is None else _path_of(self.root, row)
        self.depth, opened = cut(self.root, depth, self._path, boxes)
        self._forks = forks_of(opened, model.features, {child for child, uses in self._uses.items() if uses > 1})
        arms = [(node, at, arm) for node, fork in self._forks.items() for at, arm in enumerate(fork.arms)]
        self._arms = {(node, at): arm for node, at, arm in arms if _is_worth_drawing(arm)}
        shown = dict.fromkeys([self.root, *(arm.child for arm in self._arms.values())])
        self._ids = {subtree: f"n{number}" for number, subtree in enumerate(shown)}

    @property
    def is_cut(self) -> bool:
        return any(isinstance(subtree, Node) and subtree not in self._forks for subtree in self._ids)

    def diagram(self, numbered: bool = True) -> Diagram:
        numbers = self._rule_numbers() if numbered else {}
        vertices = [self._vertex(subtree, numbers.get(subtree)) for subtree in self._ids]
        edges = [self._edge(node, at, arm) for (node, at), arm in self._arms.items()]
        for node, taken in self._path.items():
            if isinstance(node, Node) and taken is None:
                vertices.append(Vertex("unknown", ["no answer"], highlight=True, dashed=True))
                edges.append(Edge(self._ids[node], "unknown", "missing or\nnot listed", highlight=True))
        legend = [*map(plain_value, self.model.classes)] if any(vertex.shares for vertex in vertices) else []
        return Diagram(vertices, edges, tree_heading(self.model, self.index) if self.model.ensemble else "", legend)

    def parts_of_rule(self, number: int) -> list[str]:
        """The classes that the SVG gives to the boxes and edges on a rule's path, as far as it is drawn."""
        subtree, parts = self.root, [self._ids[self.root]]
        while isinstance(subtree, Node) and subtree in self._forks:
            at, children = 0, subtree.children
            while number > self._rules[children[at]]:
                number, at = number - self._rules[children[at]], at + 1
            parts += [self._edge_ids[subtree, at], self._ids[children[at]]]
            subtree = children[at]
        return parts

    @cached_property
    def _edge_ids(self) -> dict[tuple[Node, int], str]:
        return {key: f"edge{number}" for number, key in enumerate(self._arms)}

    def _rule_numbers(self) -> dict[Subtree, int]:
        """The first rule at or below each subtree to which only one path leads."""
        numbers = {self.root: 1}
        for node in self._forks:
            if node in numbers:
                firsts = accumulate((self._rules[child] for child in node.children), initial=numbers[node])
                numbers |= {child: n for child, n in zip(node.children, firsts, strict=False) if self._uses[child] == 1}
        return numbers

    def _vertex(self, subtree: Subtree, number: int | None) -> Vertex:
        model = self.model
        rows = describe_rows(model, subtree, self.root)
        shares = class_shares(model, subtree) if len(model.classes) <= len(PALETTE) else ()
        box = Vertex(self._ids[subtree], (), shares=shares, highlight=subtree in self._path)
        if isinstance(subtree, Leaf):
            rule = [f"rule {number}"] if number and not isinstance(subtree, Gap) else []
            lines = [self._answer_text(subtree), *rows, *describe_confidence(model, subtree), *rule]
            return box._replace(lines=lines, colour=self._colour(subtree), dashed=subtree.value is None)
        if not model.classes and subtree.stats and subtree.stats.value is not None and not model.ensemble:
            rows.append(f"value {rounded(subtree.stats.value)}")
        if (fork := self._forks.get(subtree)) is None:
            return box._replace(lines=[f"… {counted(self._rules[subtree], 'leaf', 'leaves')}", *rows], dashed=True)
        stand_ins = [f"if neither: by {printable(', '.join(fork.surrogates))}"] if fork.surrogates else []
        question = question_text(fork.question)
        if subtree is self.root and isinstance(self._precondition, And):
            question = f"{counted(len(self._precondition.parts), 'input')} within\nthe accepted values"
        return box._replace(lines=[question, *rows, *p_value(subtree.stats), *stand_ins])

    def _answer_text(self, leaf: Leaf) -> str:
        if leaf.value is None:
            return "no answer"
        if not self._gives_classes:
            return short_number(float(leaf.value))
        if self.model.target and not isinstance(leaf.value, str):
            return f"{printable(self.model.target)} = {plain_value(leaf.value)}"
        return plain_value(leaf.value)

    def _edge(self, node: Node, at: int, arm: Arm) -> Edge:
        # A shared child's rows came by several edges, so its own statistics do not say how many by each.
        share = share_of_rows(arm.child, self.root) if self._uses[arm.child] == 1 else None
        if (node, arm.child) in self._flows and self.root.stats:
            share = self._flows[node, arm.child] / self.root.stats.weight
        width = 1.2 if share is None else 0.8 + WIDEST_EDGE * min(share, 1)
        text = reply_text(self._forks[node].question, arm.reply)
        return Edge(self._ids[node], self._ids[arm.child], text, width, self._path.get(node) == at)

    def _colour(self, leaf: Leaf) -> str:
        if leaf.value is None:
            return tint(PALETTE[-1], 0.1)
        if self._gives_classes:
            return tint(colour_of(self.model.classes.index(leaf.value)), 0.22)
        low, high = self._range
        return tint(PALETTE[0], 0.06 + 0.34 * ((float(leaf.value) / 2 - low / 2) / (high / 2 - low / 2 or 1)))

    @cached_property
    def _range(self) -> tuple[float, float]:
        values = [float(leaf.value) for leaf in self._rules if isinstance(leaf, Leaf) and leaf.value is not None]
        return min(values), max(values)


def _path_of(root: Subtree, row: Row) -> dict[Subtree, int | None]:
    """The subtrees that the row visits, and the arm by which it leaves each."""
    path: dict[Subtree, int | None] = {}
    subtree = root
    while isinstance(subtree, Node) and (arm := arm_taken(subtree, row)) is not None:
        path[subtree], subtree = arm, subtree.children[arm]
    return {**path, subtree: None}


def _is_worth_drawing(arm: Arm) -> bool:
    """All but a gap that no value falls into."""
    return isinstance(arm.reply, bool) or bool(arm.reply) or not isinstance(arm.child, Gap)


def notebook_picture(model: Model) -> str | None:
    """The first tree as SVG, or `None` if the `pictures` extra is not installed."""
    return inline_svg(render_diagram(Picture(model, 0).diagram(), "svg")) if find_spec("pygraphviz") else None
