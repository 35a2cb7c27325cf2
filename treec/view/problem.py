"""A solved decision problem as a picture: squares, circles and triangles, with the best branches marked."""

from collections import deque
from collections.abc import Iterator

from treec.analysis.api import solve
from treec.analysis.numbers import format_number
from treec.analysis.rollback import Rollback
from treec.analysis.scenario import Move, Point
from treec.analysis.solution import Solution
from treec.files import PathLike
from treec.ir.phrases import printable
from treec.notices import notice
from treec.view.diagram import PALETTE, Diagram, Edge, Shape, Vertex, tint
from treec.view.render import render_diagram

MAX_VERTICES = 300
MAX_INDENT = 40
DIGITS = 4
SHAPES: dict[str, tuple[Shape, str]] = {
    "decision": ("square", tint(PALETTE[0], 0.6)),
    "chance": ("circle", tint(PALETTE[1], 0.6)),
    "end": ("triangle", tint(PALETTE[2], 0.6)),
}
MARKS = {"decision": "[]", "chance": "()", "end": "<|"}


def show_problem(path: PathLike, format: str) -> bytes:
    return draw_solution(solve(path), format)


def draw_solution(solution: Solution, format: str) -> bytes:
    """`format` is `text`, `dot`, `mermaid`, `svg` or `png`. A node's value counts from that node on."""
    title = f"{solution.problem.name}: {solution.measure} {format_number(solution.value)}"
    if format == "text":
        return "".join(f"{printable(line)}\n" for line in (title, *_outline(solution.rollback))).encode()
    return render_diagram(_diagram(solution.rollback, title), format)


def _branch(point: Point, move: Move, rollback: Rollback) -> str:
    terms = [f"p {format_number(move.probability, DIGITS)}"] if point.step.kind == "chance" else []
    if gain := rollback.scenario.sign * move.amount:
        terms.append(f"{'gain' if gain > 0 else 'cost'} {format_number(abs(gain))}")
    return f"{move.label} ({', '.join(terms)})" if terms else move.label


def _outline(rollback: Rollback) -> Iterator[str]:
    """A star marks each best option. A shared subtree is written out once."""
    written: set[Point] = set()
    stack = [(rollback.scenario.root, 0, "")]
    while stack:
        point, depth, lead = stack.pop()
        name = f"{point.step.name} = " if point.moves else ""
        again = f", as above (line {point.step.token.line})" if point.moves and point in written else ""
        value = format_number(rollback.values[point])
        yield f"{'    ' * min(depth, MAX_INDENT)}{lead}{MARKS[point.step.kind]} {name}{value}{again}"
        written.add(point)
        for move in () if again else reversed(point.moves):
            star = "* " if move in rollback.best.get(point, ()) else "  "
            stack.append((move.target, depth + 1, f"{star}{_branch(point, move, rollback)}: "))


def _diagram(rollback: Rollback, title: str) -> Diagram:
    on_policy = set(rollback.reached())
    vertices: list[Vertex] = []
    edges: list[Edge] = []
    names: dict[Point, str] = {}
    queue: deque[Point] = deque()

    def vertex(point: Point) -> str:
        """An end is drawn for each branch that leads to it."""
        if point not in names or not point.moves:
            names[point], value = f"n{len(vertices)}", format_number(rollback.values[point], DIGITS)
            lines = [point.step.name, value] if point.moves else [value]
            vertices.append(Vertex(names[point], lines, *SHAPES[point.step.kind]))
            queue.append(point)
        return names[point]

    vertex(rollback.scenario.root)
    while queue and len(vertices) + len(queue[0].moves) <= MAX_VERTICES:
        point = queue.popleft()
        for move in point.moves:
            is_best = move in rollback.best.get(point, ())
            taken = point in on_policy and (is_best or (point.step.kind == "chance" and move.probability > 0))
            text = _branch(point, move, rollback)
            edges.append(Edge(names[point], vertex(move.target), text, 3.0 if is_best else 1.0, taken))
    cut = {names[point] for point in queue if point.moves}
    if cut:
        notice(f"the picture stops at {MAX_VERTICES} nodes; a dashed one has more below it")
    return Diagram([each._replace(dashed=each.id in cut) for each in vertices], edges, title, sideways=True)
