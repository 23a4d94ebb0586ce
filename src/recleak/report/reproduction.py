"""A reproduction as a folder: one page, its numbers as JSON, and each chart as an SVG file."""

from pathlib import Path

from recleak.core.claims import Reproduction
from recleak.core.exhibits import Chart, Table
from recleak.core.output import write_texts
from recleak.report.charts import draw_svg
from recleak.report.pages import render_page


def claims_table(reproduction: Reproduction) -> Table:
    return Table(
        title=reproduction.paper,
        columns=("The paper says", "Measured (95% interval)", "Chance", "Outcome"),
        rows=tuple(
            (f"{claim.statement}\n", claim.measured, claim.chance, claim.outcome)
            for claim in reproduction.claims
        ),
        note="The page says what each figure measures.",
    )


def write_reproduction(
    reproduction: Reproduction, folder: Path, *, command: str | None = None
) -> Path:
    """Write the folder, and return the page's path."""
    texts = {
        "report.html": render_page("reproduction.html", reproduction=reproduction, command=command),
        "results.json": reproduction.model_dump_json(indent=2),
    }
    for figure in reproduction.figures:
        charts = [exhibit for exhibit in figure.exhibits if isinstance(exhibit, Chart)]
        for panel, chart in enumerate(charts, start=1):
            suffix = f"-{panel}" if len(charts) > 1 else ""
            texts[f"{figure.name}{suffix}.svg"] = draw_svg(chart)
    write_texts(folder, texts)
    return folder / "report.html"
