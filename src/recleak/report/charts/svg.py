"""The few shapes of SVG that charts are made of."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, SubElement, tostring

from recleak.report.text import printable

WIDTH = 420
"""With this size of text, a chart can still be read when it is shrunk to a phone's width."""
LINE_HEIGHT = 17
CHARACTER_WIDTH = 7
"""A generous mean, since the reader's own font is used."""
INK = "#1c2127"
_FONT = "font: 13px system-ui, sans-serif"
_MARKERS = (
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.5-3.5h7v7h-7z",
    "m0-5 4.5 8h-9z",
    "m0-5 5 5-5 5-5-5z",
    "m0 5 4.5-8h-9z",
    "m-5 0 8 4.5v-9z",
    "m5 0-8 4.5v-9z",
)

Point = tuple[float, float]


@dataclass
class Drawing:
    """Shapes in the order of painting. `bottom` is how far down the page they have come."""

    bottom: float = 0
    root: Element = field(default_factory=lambda: Element("g", style=_FONT, fill=INK))

    def line(self, points: Iterable[Point], colour: str, width: float = 1, dash: str = "") -> None:
        style = {"stroke-width": f"{width:g}", "stroke-dasharray": dash or "none"}
        SubElement(self.root, "path", style, d=_path(points), stroke=colour, fill="none")

    def area(self, points: Iterable[Point], colour: str, opacity: float = 1) -> None:
        SubElement(self.root, "path", d=_path(points), fill=colour, opacity=f"{opacity:g}")

    def marker(self, point: Point, colour: str, shape: int) -> None:
        outline = _path([point]) + _MARKERS[shape % len(_MARKERS)]
        SubElement(self.root, "path", d=outline, fill=colour)

    def text(self, point: Point, words: str, anchor: str = "start") -> None:
        """A white outline keeps the words clear of any line behind them."""
        style = {"text-anchor": anchor, "paint-order": "stroke", "stroke-width": "4"}
        x, y = (f"{place:.1f}" for place in point)
        SubElement(self.root, "text", style, x=x, y=y, stroke="#fff").text = printable(words)

    def paragraph(self, x: float, words: str, anchor: str = "start") -> None:
        """Words under all that is drawn so far, on as many lines as they need."""
        room = 2 * min(x, WIDTH - x) if anchor == "middle" else WIDTH - x
        for line in textwrap.wrap(printable(words), int(room / CHARACTER_WIDTH)):
            self.bottom += LINE_HEIGHT
            self.text((x, self.bottom), line, anchor)

    def to_svg(self, title: str) -> str:
        box = f"0 0 {WIDTH} {self.bottom + LINE_HEIGHT / 2:.0f}"
        svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=box)
        SubElement(svg, "title").text = printable(title)
        SubElement(svg, "rect", width="100%", height="100%", fill="#fff")
        svg.append(self.root)
        return tostring(svg, encoding="unicode")


def _path(points: Iterable[Point]) -> str:
    return "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in points)
