"""Drawing with matplotlib in one look, with the same bytes each time and with the user's text kept as text."""

import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from treec.extras import import_extra
from treec.ir import OptionError
from treec.notices import notice
from treec.view.diagram import INK, LINE, MUTED, PALETTE
from treec.view.render import PNG_DPI

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei", "SimHei"),
)
STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "treec",
    "text.color": INK,
    "axes.edgecolor": LINE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.axisbelow": True,
    "grid.color": "#e5e7eb",
    "legend.frameon": False,
    "xtick.color": LINE,
    "ytick.color": LINE,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}


def render_plot(draw: "Callable[[Axes], None]", format: str, inches: tuple[float, float] = (6.4, 4.0)) -> bytes:
    """Call `draw` with fresh axes, and give the figure as `svg` or `png`.

    Mathtext is off, so a log scale needs a plain tick formatter. Pass the user's text through `printable`.
    """
    if format not in ("svg", "png"):
        raise OptionError(f"a plot is drawn as svg or png, not as {format}; write it with -o FILE.svg or -o FILE.png")
    import_extra("matplotlib", "pictures", "plotting")
    from matplotlib import font_manager, style
    from matplotlib.figure import Figure

    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(font for font in CJK_FONTS if font in installed), "sans-serif"]
    content = io.BytesIO()
    with style.context(["default", {**STYLE, "font.family": fonts}]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(inches, layout="constrained")
        axes = figure.subplots()
        axes.set_prop_cycle(color=PALETTE)
        draw(axes)
        figure.savefig(content, format=format, dpi=PNG_DPI, metadata={"Date": None} if format == "svg" else {})
    if format == "png" and any("missing from" in str(warning.message) for warning in caught):
        notice("no installed font has some of the plot's letters; install one, such as Noto Sans CJK, or write SVG")
    return content.getvalue()
