"""A diagram as a Mermaid flowchart: https://mermaid.js.org/syntax/flowchart.html"""

import re
from collections.abc import Iterable

from treec.ir.phrases import printable
from treec.view.diagram import ACCENT, INK, LINE, Diagram, Vertex, text_rows
from treec.view.wording import percent

# Mermaid had no triangle before 11.3, so a flag stands in.
BRACKETS = {"box": ("(", ")"), "square": ("[", "]"), "circle": ("((", "))"), "triangle": (">", "]")}
MARKUP = re.compile(r"""["#&<>`$*\\~\[\]:|]|%(?=%)|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?=\s|$)""")
"""What Mermaid would read as its own syntax, or as HTML, Markdown, mathematics or an icon."""


def to_mermaid(diagram: Diagram) -> str:
    lines = [f"%% {_quote(printable(diagram.title))}"] if diagram.title else []
    for vertex in diagram.vertices:
        opening, closing = BRACKETS[vertex.shape]
        lines.append(f"{vertex.id}{opening}{_label([*vertex.lines, *_shares(vertex, diagram)])}{closing}")
    for edge in diagram.edges:
        label = _label([edge.text])
        lines.append(f"{edge.source} -->{f'|{label}|' if edge.text else ''} {edge.target}")
    for vertex in diagram.vertices:
        border = f"{ACCENT},stroke-width:3px" if vertex.highlight else LINE
        dashes = ",stroke-dasharray:4 3" if vertex.dashed else ""
        lines.append(f"style {vertex.id} fill:{vertex.colour},color:{INK},stroke:{border}{dashes}")
    for number, edge in enumerate(diagram.edges):
        colour, width = (ACCENT, max(edge.width, 3)) if edge.highlight else (LINE, edge.width)
        lines.append(f"linkStyle {number} stroke:{colour},stroke-width:{width:.3g}px")
    return f"flowchart {'LR' if diagram.sideways else 'TD'}\n" + "".join(f"    {line}\n" for line in lines)


def _shares(vertex: Vertex, diagram: Diagram) -> list[str]:
    """Mermaid cannot draw the bar."""
    named = zip(diagram.legend, vertex.shares, strict=False)
    return (
        []
        if not any(vertex.shares)
        else [", ".join(f"{name} = {percent(share / sum(vertex.shares))}" for name, share in named if share)]
    )


def _label(lines: Iterable[str]) -> str:
    return '"' + ("<br/>".join(map(_quote, text_rows(lines))) or " ") + '"'


def _quote(text: str) -> str:
    return MARKUP.sub(lambda found: f"#{ord(found[0])};", text)
