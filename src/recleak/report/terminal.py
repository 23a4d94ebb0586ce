"""Reports and tables for a terminal. All text goes in as `Text`, which Rich never parses."""

import textwrap
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from recleak.core.exhibits import Table
from recleak.core.measurement import Verdict
from recleak.report import formats
from recleak.report.document import Report
from recleak.report.findings import Finding
from recleak.report.text import printable, sentence_case
from recleak.report.wording import terms
from recleak.report.wording.names import MOST_NAMED, by_urgency, title, verdict_label

_HEADINGS_WIDTH = 60
_STYLES: dict[Verdict, str] = {
    "leak": "bold red",
    "none-found": "green",
    "inconclusive": "yellow",
    "not-applicable": "dim",
}


def render_table(table: Table) -> RenderableType:
    grid, rows = _grid(), [[formats.cell_text(cell) for cell in row] for row in table.rows]
    for place, is_number in enumerate(formats.number_columns(table)):
        # Rich would take the room for a long heading from the first column, where the words are.
        room = max([_HEADINGS_WIDTH // len(table.columns), 1, *(len(row[place]) for row in rows)])
        heading = textwrap.fill(sentence_case(table.columns[place]), room, break_long_words=False)
        grid.add_column(_text(heading), justify="right" if is_number else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_text, row))
    note = [_text(table.note, "dim")] if table.note else []
    return Group(_text(table.title, "bold"), grid, *note, "")


def render_report(report: Report) -> RenderableType:
    """The verdict in plain words, a short table, and a few lines on what is open or unchecked."""
    lead, *rest = report.headline
    return Group(
        _text(report.subject, "dim"),
        "",
        _text(lead, "bold"),
        *map(_text, rest),
        "",
        _verdict_grid(report.findings),
        *(_text(line, "dim") for line in _key(report.findings)),
        "",
        *_explanations(report.findings),
    )


def _verdict_grid(findings: Sequence[Finding]) -> Grid:
    cleared = [f for f in findings if f.name.startswith("column:") and f.verdict == "none-found"]
    counted = cleared if len(cleared) > MOST_NAMED else []
    grid = _grid()
    grid.add_column("Finding", overflow="fold")
    grid.add_column("Verdict", no_wrap=True)
    for heading in ("Gain", "95% interval"):
        grid.add_column(heading, justify="right", no_wrap=True)
    grid.add_column("In", overflow="fold")
    for finding in by_urgency(findings):
        is_skipped = finding.verdict == "not-applicable"
        verdict = _text(
            "Not checked" if is_skipped else verdict_label(finding), _STYLES[finding.verdict]
        )
        if finding in counted[:1]:
            grid.add_row(f"{len(counted)} columns", verdict)
        elif finding not in counted:
            grid.add_row(
                _text(title(finding.name) + " *" * finding.what_if),
                verdict,
                formats.gain_text(finding),
                formats.interval_text(finding),
                _text("" if finding.gain is None else formats.metric_label(finding)),
            )
    return grid


def _key(findings: Sequence[Finding]) -> Iterator[str]:
    if any(finding.what_if for finding in findings):
        yield "* A what-if, under settings that you did not give."
    if labels := [formats.metric_label(f) for f in findings if f.gain is not None]:
        meanings = {"Gain": terms.GAIN} | terms.used_in(" ".join(labels), terms.METRICS)
        yield from (f"{term}: {meaning}" for term, meaning in meanings.items())


def _explanations(findings: Sequence[Finding]) -> Iterator[RenderableType]:
    first_with: dict[str, Finding] = {}
    for finding in by_urgency(f for f in findings if f.verdict != "none-found"):
        lines = [_text(finding.reason)]
        if finding.fix:
            first = first_with.setdefault(finding.fix, finding)
            fix = finding.fix if first is finding else f'As under "{title(first.name)}".'
            lines.append(Text.assemble(("What to do: ", "bold"), _text(fix)))
        yield _text(title(finding.name), _STYLES[finding.verdict])
        yield Padding(Group(*lines), (0, 0, 0, 2), expand=False)
        yield ""


def _grid() -> Grid:
    return Grid(padding=(0, 1, 0, 0), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)


def _text(words: str, style: str = "") -> Text:
    return Text(printable(words), style)
