"""Draw a `Chart` as SVG, sized so that its text can still be read on a phone.

Margins are worked out from the lines of text. Matplotlib's own layout would draw each chart twice.
"""

import io
import textwrap
import warnings
from collections.abc import Callable
from itertools import cycle

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from recleak.core.arrays import Floats
from recleak.core.exhibits import Chart, Reference, Series
from recleak.report.text import printable, sentence_case

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c6d31")
_MARKERS = "os^Dv<>P"
_WIDTH, _LINE, _PLOT_HEIGHT = 4.5, 0.19, 2.2
"""In inches, as are all lengths here."""
_CHARACTERS = 52
"""On a line as wide as the chart."""
_MOST_TICKS = 7
_STYLE = {
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "svg.fonttype": "none",
    "svg.hashsalt": "recleak",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a9199",
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
}


def draw_svg(chart: Chart) -> str:
    svg = io.StringIO()
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The browser sets the text, in fonts that cover more scripts than Matplotlib's.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = FigureCanvasSVG(_figure(chart))
        canvas.print_svg(svg, metadata={"Date": None, "Creator": None})  # type: ignore[no-untyped-call]
    return svg.getvalue()


def _figure(chart: Chart) -> Figure:
    by_category = chart.kind in ("bars", "intervals")
    # A single series needs no entry in the legend: the title says what it is.
    named: list[Series | Reference] = [*chart.series] if len(chart.series) > 1 else []
    named += chart.references
    legend = [_wrapped(part.label) for part in named]
    x_label = _wrapped(chart.y_label if by_category else chart.x_label)
    heading = "" if by_category else _wrapped(chart.y_label)
    left, plot = 0.7, _PLOT_HEIGHT
    if by_category:
        name_height = max(_height(_wrapped(name)) for name in _categories(chart))
        row_height = name_height + 0.08 + 0.16 * len(chart.series)
        left, plot = 0.2, row_height * len(_categories(chart))
    below = 0.4 + _height(x_label) + sum(map(_height, legend))
    height = 0.15 + _height(heading) + plot + below

    figure = Figure(figsize=(_WIDTH, height))
    axes = figure.add_axes((left / _WIDTH, below / height, 0.95 - left / _WIDTH, plot / height))
    if by_category:
        _draw_categories(axes, chart, name_share=name_height / row_height)
    else:
        _draw_numbers(axes, chart)
    figure.text(0.01, 1 - 0.03 / height, heading, va="top")
    figure.text(0.54, (below - 0.3) / height, x_label, ha="center", va="top")
    if legend:
        by_label = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
        keys = [by_label[_key(part)] for part in named]
        figure.legend(keys, legend, loc="lower left", frameon=False, borderpad=0, labelspacing=0.3)
    return figure


def _draw_numbers(axes: Axes, chart: Chart) -> None:
    for series, colour, marker in zip(chart.series, cycle(_COLOURS), cycle(_MARKERS)):
        x, label = np.array(series.x, dtype=float), _key(series)
        if chart.kind == "points":
            axes.errorbar(x, series.y, _whiskers(series), fmt=marker, color=colour, label=label)
            continue
        style = ("--" if series.dashed else "-") + (marker if len(x) <= 12 else "")
        axes.plot(x, series.y, style, color=colour, label=label, markersize=4)
        if series.low and series.high:
            axes.fill_between(x, series.low, series.high, color=colour, alpha=0.15, linewidth=0)
    _draw_references(axes.axhline, chart)
    if chart.log_x:
        axes.set_xscale("log")
    if chart.log_y:
        axes.set_yscale("log")
    places = {float(x) for series in chart.series for x in series.x}
    if chart.kind == "lines" and chart.log_x and len(places) <= _MOST_TICKS:
        axes.xaxis.set_major_locator(FixedLocator(sorted(places)))
    elif not chart.log_x and all(place.is_integer() for place in places):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(_tick_text))
        axis.set_minor_locator(NullLocator())
    axes.grid(axis="y")


def _draw_categories(axes: Axes, chart: Chart, *, name_share: float) -> None:
    """Categories run down the page, each under its name, so that long names have room."""
    names = _categories(chart)
    thickness = (0.9 - name_share) / len(chart.series)
    for place, (series, colour) in enumerate(zip(chart.series, cycle(_COLOURS))):
        offset = name_share + 0.04 + (place + 0.5) * thickness
        rows = [names.index(str(name)) + offset for name in series.x]
        label, whiskers = _key(series), _whiskers(series)
        if chart.kind == "bars":
            axes.barh(rows, series.y, 0.85 * thickness, xerr=whiskers, color=colour, label=label)
        else:
            axes.errorbar(series.y, rows, xerr=whiskers, fmt="o", color=colour, label=label)
    _draw_references(axes.axvline, chart)
    across, clear = axes.get_yaxis_transform(), {"color": "white", "pad": 0, "linewidth": 0}
    for row, name in enumerate(names):
        axes.text(0, row + name_share, _wrapped(name), transform=across, va="bottom", bbox=clear)
    axes.set_ylim(len(names), 0)
    axes.yaxis.set_visible(False)
    axes.spines.left.set_visible(False)
    if chart.log_y:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(_tick_text))
    axes.grid(axis="x")


def _draw_references(draw_line: Callable[..., object], chart: Chart) -> None:
    for reference, style in zip(chart.references, cycle(("--", ":", "-."))):
        label = _key(reference)
        draw_line(reference.value, color="#555c64", linestyle=style, linewidth=1, label=label)


def _categories(chart: Chart) -> list[str]:
    return list(dict.fromkeys(str(name) for series in chart.series for name in series.x))


def _whiskers(series: Series) -> Floats | None:
    if not (series.low and series.high):
        return None
    y = np.array(series.y)
    return np.asarray(np.maximum([y - series.low, series.high - y], 0))


def _tick_text(value: float, _position: int) -> str:
    return f"{round(value, 10):z,.7g}"


def _key(part: Series | Reference) -> str:
    """What its marks are found by. Matplotlib drops labels that begin with an underscore."""
    return str(id(part))


def _wrapped(text: str) -> str:
    return textwrap.fill(sentence_case(printable(text)), _CHARACTERS)


def _height(text: str) -> float:
    return _LINE * len(text.splitlines())
