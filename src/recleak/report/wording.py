"""The words and number formats that the terminal and the page share."""

from collections.abc import Sequence

from recleak.core.exhibits import Cell
from recleak.core.findings import AuditName, Finding, Verdict
from recleak.core.intervals import Estimate
from recleak.core.metrics import METRIC_LABELS
from recleak.report.text import printable

AUDIT_TITLES: dict[AuditName, str] = {
    "order": "Timestamps, row order and ids",
    "probe": "Leaderboard scores",
    "privacy": "Masked ratings",
}
_VERDICTS: dict[Verdict, str] = {
    "leak": "Leak",
    "none-found": "None found",
    "inconclusive": "Inconclusive",
    "not-applicable": "Not applicable",
}
_METRICS: dict[str, str] = {str(metric): label for metric, label in METRIC_LABELS.items()}


def verdict_label(finding: Finding) -> str:
    if finding.what_if and finding.verdict == "leak":
        return "Would leak"
    return _VERDICTS[finding.verdict]


def metric_label(finding: Finding) -> str:
    return _METRICS.get(finding.metric, finding.metric)


def cell_text(cell: Cell) -> str:
    if cell is None:
        return ""
    if isinstance(cell, Estimate):
        return f"{cell_text(cell.value)} ({cell_text(cell.low)} to {cell_text(cell.high)})"
    if isinstance(cell, float):
        return f"{cell:z,.4f}"
    return f"{cell:,}" if isinstance(cell, int) else printable(cell)


def interval_text(finding: Finding) -> str:
    return "" if finding.low is None else f"{finding.low:+z.4f} to {finding.high:+z.4f}"


def gain_text(finding: Finding) -> str:
    return "" if finding.gain is None else f"{finding.gain:+z.4f}"


def headline(findings: Sequence[Finding]) -> list[str]:
    """The verdict on a whole report, main sentence first. It never says "safe"."""

    def named(verdict: Verdict, *, what_if: bool) -> list[str]:
        return [f.name for f in findings if f.verdict == verdict and f.what_if == what_if]

    leaks, would_leak = named("leak", what_if=False), named("leak", what_if=True)
    unsure = [f.name for f in findings if f.verdict == "inconclusive"]
    unchecked = [f.name for f in findings if f.verdict == "not-applicable"]
    sentences = []
    if leaks:
        sentences.append(f"This release leaks through {_listed(leaks)}.")
    elif named("none-found", what_if=False) and not unsure:
        sentences.append("These attacks found no leak in the release as described.")
    if unsure:
        sentences.append(f"A leak through {_listed(unsure)} can be neither shown nor ruled out.")
    if would_leak:
        sentences.append(f"Under assumed settings, {_listed(would_leak)} would leak.")
    if not sentences and len(unchecked) < len(findings):
        sentences.append("Under assumed settings, these attacks found no leak.")
    if unchecked:
        sentences.append(f"Could not be checked: {_listed(unchecked)}.")
    if not leaks:
        sentences.append("An audit is a lower bound on risk: a better attack may find more.")
    return sentences


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
