"""A diagram as the bytes of a file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treec.extras import import_extra
from treec.view.diagram import Diagram
from treec.view.dot import to_dot
from treec.view.mermaid import to_mermaid

PNG_DPI = 144
MAX_PNG_INCHES = 56
"""A larger picture is scaled down, to about 8,000 pixels a side."""


def render_diagram(diagram: Diagram, format: str) -> bytes:
    """`format` is `dot`, `mermaid`, `svg` or `png`. The last two need the `pictures` extra."""
    if format in ("dot", "mermaid"):
        return (to_dot(diagram) if format == "dot" else to_mermaid(diagram)).encode()
    pygraphviz = import_extra("pygraphviz", "pictures", f"drawing {format.upper()}")
    graph = pygraphviz.AGraph(string=to_dot(diagram, text_on_edges=not diagram.sideways))
    if format == "png":
        graph.graph_attr.update(dpi=PNG_DPI, size=MAX_PNG_INCHES)
    with _quietly():
        picture: bytes = graph.draw(format=format, prog="dot")
    # Graphviz's comments and tooltips only repeat the ids.
    return picture if format == "png" else re.sub(rb"(?s)(<!--.*?-->|<title>.*?</title>)\n", b"", picture)


def inline_svg(svg: bytes) -> str:
    """An SVG file without its XML prologue, for use inside a page."""
    return svg[svg.index(b"<svg") :].decode()


@contextmanager
def _quietly() -> Iterator[None]:
    """The fontconfig in pygraphviz's wheels complains on standard error about a newer system's settings."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
