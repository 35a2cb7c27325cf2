"""A diagram in Graphviz's DOT language. All text goes in HTML-like labels: https://graphviz.org/doc/info/shapes.html"""

import html
from collections.abc import Iterable, Sequence

from treec.ir.phrases import printable
from treec.view.diagram import ACCENT, INK, LINE, MUTED, Diagram, Edge, Vertex, colour_of, text_rows

FONT = "Helvetica,Arial,sans-serif"
BAR_POINTS = 96
MARK_POINTS = 24
KEYS_A_ROW = 5
LETTER_POINTS, ROW_POINTS = 9, 17
"""Generous sizes of text, for the blank cell that balances it and keeps a mark in the middle of its label."""


def to_dot(diagram: Diagram, text_on_edges: bool = False) -> str:
    """In SVG, the parts of a vertex have its id as a class, and those of the edge at position 3 have `edge3`.

    Graphviz puts a label to the right of its edge, which is often nearer to the next edge. `text_on_edges` makes each
    label a node that the edge passes through: clearer to see, but harder to edit.
    """
    layout = f"rankdir={'LR' if diagram.sideways else 'TB'}, nodesep=0.2, ranksep={0.2 if text_on_edges else 0.35}"
    if len({edge.target for edge in diagram.edges}) == len(diagram.edges):
        layout += ", ordering=out"  # Where paths meet, keeping their order would make them cross.
    ports = ", tailport=e" * diagram.sideways  # Or a steep edge would cross the text above a mark.
    statements = [
        f'graph [{layout}, pad=0.2, outputorder=edgesfirst, fontname="{FONT}"]',
        f'node [fontname="{FONT}", fontsize=12, fontcolor="{INK}", margin="0.12,0.06"]',
        f'edge [fontname="{FONT}", fontsize=11, fontcolor="{INK}", arrowhead=none{ports}]',
        *_caption(diagram),
        *(_vertex(vertex, diagram.sideways) for vertex in diagram.vertices),
        *(part for number, edge in enumerate(diagram.edges) for part in _edge(f"edge{number}", edge, text_on_edges)),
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


def _caption(diagram: Diagram) -> list[str]:
    keys = [
        _text(["■"], colour_of(index), 14) + _text([f" {' '.join(text_rows([name]))}   "], size=11)
        for index, name in enumerate(diagram.legend)
    ]
    rows = [_text([printable(diagram.title)], size=15, bold=True)]
    rows += ["".join(keys[start : start + KEYS_A_ROW]) for start in range(0, len(keys), KEYS_A_ROW)]
    cells = [f"<td>{row}</td>" for row in rows if row]
    return [f"graph [labelloc=t, label=<{_table(cells, 3)}>]"] if cells else []


def _bar(shares: Sequence[float]) -> str:
    total = sum(shares)
    widths = [round(BAR_POINTS * share / total) for share in shares]
    cells = [
        f'<td bgcolor="{colour_of(at)}" width="{width}" height="7" fixedsize="true"></td>'
        for at, width in enumerate(widths)
        if width
    ]
    size = f'fixedsize="true" width="{sum(widths)}" height="7"'
    return (
        f'<table border="0" cellspacing="0" cellpadding="0" {size}><tr>{"".join(cells)}</tr></table>' if cells else ""
    )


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
    return f'{vertex.id} [class={vertex.id}, {form}, fillcolor="{vertex.colour}", {border}, label=<{_table(rows)}>]'


def _edge(name: str, edge: Edge, text_on_edge: bool) -> list[str]:
    colour, width = (ACCENT, max(edge.width, 2.5)) if edge.highlight else (LINE, edge.width)
    style = f'class={name}, color="{colour}", penwidth={width:.3g}'
    text = _text(text_rows([edge.text]), ACCENT if edge.highlight else INK, 11)
    if text and text_on_edge:
        label = f"_{name} [class={name}, shape=plain, label=<{_table([f'<td>{text}</td>'], 3)}>]"
        return [
            label,
            f"{edge.source} -> _{name} [{style}, tailclip=false]",
            f"_{name} -> {edge.target} [{style}, weight=4]",
        ]
    label = f", label=<{_table([f'<td>{text}</td>'], 5)}>" if text else ""
    return [f"{edge.source} -> {edge.target} [{style}{label}]"]
