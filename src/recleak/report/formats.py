"""The forms of numbers that the terminal and the page share."""

import re

from recleak.core.errors import InputError
from recleak.core.exhibits import Cell, Table
from recleak.core.intervals import Estimate
from recleak.metrics import get_metric
from recleak.report.findings import Finding
from recleak.report.text import printable

_FIGURE = re.compile(r"[-+]?[\d,.]*(e[-+]\d+)?%?")
_SHARES = {
    "share singled out": "people found",
    "recall": "items named",
    "accuracy": "values read",
    "balanced accuracy": "rows told apart",
    "precision": "changes told",
}
"""The privacy audit's metrics that are plain shares, by what they count."""


def metric_label(finding: Finding) -> str:
    if _is_share(finding):
        return _SHARES[finding.metric]
    try:
        return get_metric(finding.metric).label
    except InputError:
        return finding.metric


def score_text(finding: Finding, score: float | None, sign: str = "") -> str:
    """A number in the finding's metric."""
    if score is None:
        return ""
    return f"{score:{sign}z.1%}" if _is_share(finding) else f"{score:{sign}z.4f}"


def gain_text(finding: Finding) -> str:
    return score_text(finding, finding.gain, "+")


def interval_text(finding: Finding) -> str:
    low, high = (score_text(finding, end, "+") for end in (finding.low, finding.high))
    return low and f"{low} to {high}"


def cell_text(cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Estimate) and cell.low == cell.high:
        return cell_text(cell.value)
    if isinstance(cell, Estimate):
        return f"{cell_text(cell.value)} ({cell_text(cell.low)} to {cell_text(cell.high)})"
    if isinstance(cell, float):
        return f"{cell:z,.4f}"
    return f"{cell:,}" if isinstance(cell, int) else printable(cell)


def number_columns(table: Table) -> list[bool]:
    """Which columns hold figures alone, also figures given as text, and so align to the right."""
    return [
        all(
            not isinstance(row[place], str) or _FIGURE.fullmatch(str(row[place]))
            for row in table.rows
        )
        for place in range(len(table.columns))
    ]


def _is_share(finding: Finding) -> bool:
    return finding.audit == "privacy" and finding.metric in _SHARES
