"""A diagram: what a picture holds, whatever it is a picture of and whichever format it is drawn in."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from treec.ir.phrases import printable

Shape = Literal["box", "square", "circle", "triangle"]
"""A `box` holds its text. The others are small marks with their text beside them."""

INK, MUTED, LINE, PAPER, ACCENT = "#1f2937", "#5b6472", "#a3acb9", "#ffffff", "#d6336c"
# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#7a5195", "#8c6d31", "#6b7280")

ROW_LETTERS, MAX_ROWS = 42, 12


class Vertex(NamedTuple):
    id: str
    """ASCII letters and digits, beginning with a letter."""
    lines: Sequence[str]
    """Any text. The first line is the heading."""
    shape: Shape = "box"
    colour: str = PAPER
    """The fill, as `#rrggbb`."""
    shares: Sequence[float] = ()
    """Drawn as a bar, in the colours of `colour_of`."""
    highlight: bool = False
    dashed: bool = False


class Edge(NamedTuple):
    source: str
    target: str
    text: str = ""
    width: float = 1.0
    highlight: bool = False


class Diagram(NamedTuple):
    vertices: Sequence[Vertex]
    edges: Sequence[Edge]
    """A vertex's edges are drawn in this order."""
    title: str = ""
    legend: Sequence[str] = ()
    """The names of the shares."""
    sideways: bool = False
    """Whether it grows from left to right, and not downwards."""


def colour_of(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def tint(colour: str, strength: float) -> str:
    """The colour thinned with white, from none of it at 0 to all of it at 1."""
    return "#" + bytes(round(255 - (255 - part) * strength) for part in bytes.fromhex(colour[1:])).hex()


def text_rows(texts: Iterable[str]) -> list[str]:
    """The texts as short, printable rows. A line break starts a row, and a text that takes too many is cut short."""
    rows = []
    for text in texts:
        lines = map(printable, text.split("\n"))
        wrapped = [row for line in lines for row in textwrap.wrap(line, ROW_LETTERS, break_on_hyphens=False)]
        rows += wrapped if len(wrapped) <= MAX_ROWS else [*wrapped[: MAX_ROWS - 1], "…"]
    return rows
