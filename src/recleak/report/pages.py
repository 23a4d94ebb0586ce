"""Fill the HTML templates. Jinja escapes every value; charts go in as inert images."""

import base64
import re
from functools import cache
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from recleak.core.exhibits import Chart
from recleak.report import formats
from recleak.report.text import printable, sentence_case
from recleak.report.wording import names, terms

_CODE = re.compile(r"`([^`]+)`|(?<!\S)(--[a-z][-a-z]*)")


def render_page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("recleak.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        formats=formats, names=names, terms=terms, version=version("recleak")
    )
    environment.filters.update(
        cell=formats.cell_text, capital=sentence_case, image=_image_address, prose=_prose
    )
    environment.tests.update(chart=lambda exhibit: isinstance(exhibit, Chart))
    return environment


def _prose(text: str) -> Markup:
    """Escaped text, with options and what stands between backticks set as code."""
    return Markup(_CODE.sub(r"<code>\1\2</code>", str(escape(printable(text)))))


def _image_address(chart: Chart) -> str:
    # Matplotlib is slow to import, and a page with nothing open may have no chart.
    from recleak.report.charts import draw_svg

    return "data:image/svg+xml;base64," + base64.b64encode(draw_svg(chart).encode()).decode()
