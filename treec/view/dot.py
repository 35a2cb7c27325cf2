"""A diagram in Graphviz's DOT language. All text goes in HTML-like labels: https://graphviz.org/doc/info/shapes.html"""

import html
from collections.abc import Iterable, Sequence

from treec.ir.phrases import printable
from treec.view.diagram import ACCENT, INK, LINE, MUTED, Diagram, Edge, Vertex, colour_of, text_rows

FONT = "Helvetica,Arial,sans-serif"
BAR_POINTS = 96
MARK_POINTS = 24
LETTER_POINTS, ROW_POINTS = 9, 17
"""Generous sizes of text, for the blank cell that balances it and keeps a mark in the middle of its label."""


def to_dot(diagram: Diagram) -> str:
    direction = "LR" if diagram.sideways else "TB"
    statements = [
        f'graph [rankdir={direction}, ordering=out, nodesep=0.25, ranksep=0.35, pad=0.2, fontname="{FONT}"]',
        f'node [fontname="{FONT}", fontsize=12, fontcolor="{INK}", margin="0.12,0.06"]',
        f'edge [fontname="{FONT}", fontsize=11, fontcolor="{INK}", arrowhead=none]',
        *_caption(diagram),
        *(_vertex(vertex, diagram.sideways) for vertex in diagram.vertices),
        *(_edge(number, edge) for number, edge in enumerate(diagram.edges)),
    ]
    return "digraph tree {\n" + "".join(f"    {statement};\n" for statement in statements) + "}\n"


def _quote(text: str) -> str:
    # Graphviz expands \N and its like even in these labels.
    return html.escape(text, quote=False).replace("\\", "\\\\")


def _text(rows: Iterable[str], colour: str = INK, size: int = 12, bold: bool = False) -> str:
    if not (text := "<br/>".join(map(_quote, rows))):
        return ""
    return f'<font color="{colour}" point-size="{size}">{f"<b>{text}</b>" if bold else text}</font>'


def _table(rows: Iterable[str], padding: int = 1) -> str:
    cells = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table border="0" cellspacing="0" cellpadding="{padding}">{cells}</table>'


def _swatch(index: int, width: int, height: int) -> str:
    return f'<td bgcolor="{colour_of(index)}" width="{width}" height="{height}" fixedsize="true"></td>'


def _caption(diagram: Diagram) -> list[str]:
    rows = [f"<td>{_text([printable(diagram.title)], size=15, bold=True)}</td>"] if diagram.title else []
    if diagram.legend:
        keys = [
            f"<td>{_table([_swatch(index, 10, 10)], 0)}</td><td>{_text(text_rows([name]), size=11)}</td><td> </td>"
            for index, name in enumerate(diagram.legend)
        ]
        legend = _table(("".join(keys[start : start + 5]) for start in range(0, len(keys), 5)), 2)
        rows.append(f"<td>{_centred(legend)}</td>")
    return [f"graph [labelloc=t, label=<{_table(rows, 3)}>]"] if rows else []


def _centred(table: str) -> str:
    """A table inside a cell is stretched to fill it, unless it has a fixed size. A size of 0 stands for its own."""
    return table.replace("<table ", '<table fixedsize="true" width="0" height="0" ', 1)


def _bar(shares: Sequence[float]) -> str:
    widths = [round(BAR_POINTS * share / sum(shares)) for share in shares]
    return _centred(_table(["".join(_swatch(index, width, 7) for index, width in enumerate(widths) if width)], 0))


def _vertex(vertex: Vertex, sideways: bool) -> str:
    heading, details = text_rows(vertex.lines[:1]), text_rows(vertex.lines[1:])
    first, rest = _text(heading, bold=True), _text(details, MUTED, 10)
    style = "filled,dashed" if vertex.dashed else "filled"
    if vertex.shape == "box":
        parts = [first, _bar(vertex.shares) if any(vertex.shares) else "", rest]
        rows = [f"<td>{part}</td>" for part in parts if part] or ["<td></td>"]
        form = f'shape=box, style="rounded,{style}", height=0.3'
    else:
        form = f'shape={vertex.shape}, style="{style}", fixedsize=shape, width={MARK_POINTS / 72:.2f}, height=0.33'
        if vertex.shape == "triangle" and sideways:
            width = LETTER_POINTS * max(map(len, heading + details), default=0)
            text = "<br/>".join(filter(None, [first, rest]))
            rows = [f'<td width="{width + MARK_POINTS + 6}"></td><td width="{width}" align="left">{text}</td>']
            form += ", orientation=90"
        else:
            height = ROW_POINTS * max(len(heading), len(details))
            rows = [
                f'<td height="{height}" valign="bottom">{first}</td>',
                f'<td height="{MARK_POINTS + 2}"></td>',
                f'<td height="{height}" valign="top">{rest}</td>',
            ]
    border = f'color="{ACCENT}", penwidth=2.5' if vertex.highlight else f'color="{LINE}"'
    return f'{vertex.id} [id={vertex.id}, {form}, fillcolor="{vertex.colour}", {border}, label=<{_table(rows)}>]'


def _edge(number: int, edge: Edge) -> str:
    colour, width = (ACCENT, max(edge.width, 2.5)) if edge.highlight else (LINE, edge.width)
    text = _text(text_rows(edge.text.split("\n")), ACCENT if edge.highlight else INK, 11)
    label = f", label=<{_table([f'<td>{text}</td>'], 5)}>" if text else ""
    return f'{edge.source} -> {edge.target} [id=edge{number}, color="{colour}", penwidth={width:.3g}{label}]'
