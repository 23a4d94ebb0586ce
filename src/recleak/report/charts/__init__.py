"""Draw a `Chart` as SVG. Importing a plotting library would take longer than a small audit."""

import math
from collections.abc import Iterator
from itertools import cycle

from recleak.core.exhibits import Chart, Series
from recleak.report.charts.scales import Scale
from recleak.report.charts.svg import CHARACTER_WIDTH, INK, LINE_HEIGHT, WIDTH, Drawing
from recleak.report.text import sentence_case

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333", "#8c6d31")
_GRID, _AXIS = "#e6e8eb", "#8a9199"
_DASHES = ("6 4", "2 3", "8 3 2 3")
_PLOT_HEIGHT = 190
_BAR_HEIGHT = 12
_SIDE = 14
"""Room for the half of a label that stands out past the end of an axis."""
_KEY_WIDTH = 30
_MOST_MARKED = 12
"""A line through more points than this is a curve, and its points are not marked."""


def draw_svg(chart: Chart) -> str:
    drawing = Drawing()
    (_draw_categories if chart.kind in ("bars", "intervals") else _draw_numbers)(drawing, chart)
    _draw_legend(drawing, chart)
    return drawing.to_svg(chart.title)


def _draw_numbers(drawing: Drawing, chart: Chart) -> None:
    drawing.paragraph(0, sentence_case(chart.y_label))
    top = drawing.bottom + LINE_HEIGHT / 2
    drawing.bottom = top + _PLOT_HEIGHT
    y = Scale.of(_levels(chart), drawing.bottom, top, log=chart.log_y)
    left = CHARACTER_WIDTH * (1.5 + max((len(_tick_text(tick)) for tick in y.ticks), default=0))
    places = (float(place) for series in chart.series for place in series.x)
    x = Scale.of(places, left, WIDTH - _SIDE, log=chart.log_x)
    for tick in y.ticks:
        drawing.line([(x.start, y(tick)), (x.end, y(tick))], _GRID)
        drawing.text((left - 6, y(tick) + 4), _tick_text(tick), "end")
    for reference, dash in zip(chart.references, cycle(_DASHES)):
        drawing.line([(x.start, y(reference.value)), (x.end, y(reference.value))], INK, dash=dash)
    for shape, (series, colour) in enumerate(zip(chart.series, cycle(_COLOURS))):
        marks = [
            (x(float(at)), y(value), y(low), y(high)) for at, value, low, high in _marks(series)
        ]
        middle, lower, upper = ([(mark[0], mark[part]) for mark in marks] for part in (1, 2, 3))
        if chart.kind == "lines" and marks:
            drawing.area([*lower, *reversed(upper)], colour, opacity=0.15)
            drawing.line(middle, colour, 2, _DASHES[0] * series.dashed)
        for point, *whisker in zip(middle, lower, upper, strict=True):
            if chart.kind == "points":
                drawing.line(whisker, colour, 1.5)
            if _is_marked(chart, series):
                drawing.marker(point, colour, shape)
    _draw_axis(drawing, x, chart.x_label)


def _draw_categories(drawing: Drawing, chart: Chart) -> None:
    """Categories run down the page, each under its name, so that long names have room."""
    levels = [*_levels(chart), *[0.0] * (chart.kind == "bars")]
    x = Scale.of(levels, _SIDE, WIDTH - _SIDE, log=chart.log_y)
    rows: dict[str, list[tuple[int, float, float, float]]] = {}
    for place, series in enumerate(chart.series):
        for name, value, low, high in _marks(series):
            rows.setdefault(str(name), []).append((place, x(value), x(low), x(high)))
    for name, marks in rows.items():
        drawing.paragraph(_SIDE, sentence_case(name))
        top = drawing.bottom + 4
        drawing.bottom = top + (_BAR_HEIGHT + 2) * len(marks) + 4
        for tick in x.ticks:
            drawing.line([(x(tick), top), (x(tick), drawing.bottom)], _GRID)
        for row, (place, value, low, high) in enumerate(marks):
            y, colour = top + (_BAR_HEIGHT + 2) * (row + 0.5) + 2, _COLOURS[place % len(_COLOURS)]
            if chart.kind == "bars":
                drawing.line([(x(0), y), (value, y)], colour, _BAR_HEIGHT)
            else:
                drawing.marker((value, y), colour, place)
            drawing.line([(low, y), (high, y)], INK if chart.kind == "bars" else colour, 2)
        for reference, dash in zip(chart.references, cycle(_DASHES)):
            at = x(reference.value)
            drawing.line([(at, top), (at, drawing.bottom)], INK, dash=dash)
    _draw_axis(drawing, x, chart.y_label)


def _draw_axis(drawing: Drawing, x: Scale, label: str) -> None:
    y = drawing.bottom
    drawing.line([(x.start, y), (x.end, y)], _AXIS)
    for tick in x.ticks:
        drawing.line([(x(tick), y), (x(tick), y + 4)], _AXIS)
        half = CHARACTER_WIDTH * len(_tick_text(tick)) / 2
        drawing.text((min(max(x(tick), half), WIDTH - half), y + 18), _tick_text(tick), "middle")
    drawing.bottom += 20
    drawing.paragraph((x.start + x.end) / 2, sentence_case(label), "middle")


def _draw_legend(drawing: Drawing, chart: Chart) -> None:
    """A single series needs no entry: the title says what it is."""
    named = chart.series if len(chart.series) > 1 else ()
    for shape, (series, colour) in enumerate(zip(named, cycle(_COLOURS))):
        y = _legend_entry(drawing, series.label)
        if chart.kind in ("lines", "bars"):
            width = 2 if chart.kind == "lines" else _BAR_HEIGHT
            drawing.line([(0, y), (_KEY_WIDTH, y)], colour, width, _DASHES[0] * series.dashed)
        if _is_marked(chart, series):
            drawing.marker((_KEY_WIDTH / 2, y), colour, shape)
    for reference, dash in zip(chart.references, cycle(_DASHES)):
        y = _legend_entry(drawing, reference.label)
        drawing.line([(0, y), (_KEY_WIDTH, y)], INK, dash=dash)


def _legend_entry(drawing: Drawing, label: str) -> float:
    """Write the label, and give the height at which its key goes."""
    drawing.bottom += 2
    y = drawing.bottom + LINE_HEIGHT - 4
    drawing.paragraph(_KEY_WIDTH + 8, sentence_case(label))
    return y


def _is_marked(chart: Chart, series: Series) -> bool:
    return chart.kind != "bars" and (chart.kind != "lines" or len(series.x) <= _MOST_MARKED)


def _marks(series: Series) -> Iterator[tuple[float | str, float, float, float]]:
    """Each place with its value and the ends of its interval."""
    marks = zip(series.x, series.y, series.low or series.y, series.high or series.y, strict=True)
    return (mark for mark in marks if not any(map(math.isnan, mark[1:])))


def _levels(chart: Chart) -> list[float]:
    levels = [level for series in chart.series for mark in _marks(series) for level in mark[1:]]
    return levels + [reference.value for reference in chart.references]


def _tick_text(value: float) -> str:
    return f"{value:z,.7g}"
