"""The words and number formats that the terminal and the page share."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from recleak.core.errors import InputError
from recleak.core.exhibits import Cell, Table
from recleak.core.intervals import Estimate
from recleak.core.measurement import Verdict
from recleak.data.summary import Summary
from recleak.metrics import get_metric
from recleak.report.findings import AuditName, Finding
from recleak.report.text import listed, printable, sentence_case

AUDIT_TITLES: dict[AuditName, str] = {
    "order": "What the published files give away",
    "probe": "What leaderboard scores give away",
    "privacy": "What can be learnt about people",
}
_VERDICTS: dict[Verdict, str] = {
    "leak": "Leak",
    "none-found": "None found",
    "inconclusive": "Inconclusive",
    "not-applicable": "Not applicable",
}
_SENTENCES = {
    "Leak": "This release leaks through {}.",
    "Inconclusive": "A leak through {} can be neither shown nor ruled out.",
    "Would leak": "Under assumed settings, this release would leak through {}.",
    "None found": "These attacks found no leak through {}.",
    "Not applicable": "Not applicable, so not checked: {}.",
}
_SUBJECTS = {
    "time": "timestamps",
    "row-order": "row order",
    "logging-policy": "what the recommender showed next",
    "embeddings": "the vectors of users and items",
    "columns": "all further columns together",
    "ties": "the order of simultaneous events",
    "overlap": "other test rows",
    "candidates": "the lists of candidates",
    "leaderboard": "the public leaderboard",
    "final-ranking": "the final ranking",
    "who-rated-what": "the masked items",
    "repeated-releases": "repeated releases",
    "how-they-rated": "the masked values",
    "attributes": "people's attributes",
}
MOST_NAMED = 4
"""Past this many columns or tables, a sentence counts them."""
_FIGURE = re.compile(r"[-+]?[\d,.]*(e[-+]\d+)?%?")


def verdict_label(finding: Finding) -> str:
    if finding.what_if and finding.verdict == "leak":
        return "Would leak"
    return _VERDICTS[finding.verdict]


def metric_label(finding: Finding) -> str:
    try:
        return get_metric(finding.metric).label
    except InputError:
        return finding.metric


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


def interval_text(finding: Finding) -> str:
    return "" if finding.low is None else f"{finding.low:+z.4f} to {finding.high:+z.4f}"


def gain_text(finding: Finding) -> str:
    return "" if finding.gain is None else f"{finding.gain:+z.4f}"


def number_columns(table: Table) -> list[bool]:
    """Which columns hold figures alone, also figures given as text, and so align to the right."""
    return [
        all(
            not isinstance(row[place], str) or _FIGURE.fullmatch(str(row[place]))
            for row in table.rows
        )
        for place in range(len(table.columns))
    ]


def subject(data: Summary, split: str | None) -> str:
    source = "Simulated data" if data.simulated else data.source
    rows = "events" if data.like_above is None else "rows"
    sentences = [f"{source}: {data.rows:,} {rows}, {data.users:,} users, {data.items:,} items."]
    sentences.append(f"Task: {data.task}.")
    if (
        data.task == "rating"
        and data.like_above is not None
        and (data.rating_min, data.rating_max) != (0, 1)
    ):
        why = "" if data.like_above_given else ", the middle of the scale"
        sentences.append(f"A like is a rating above {data.like_above:g}{why}.")
    if split:
        sentences.append(f"{sentence_case(split)}.")
    return " ".join(sentences)


def tally(findings: Sequence[Finding]) -> str:
    """How many findings have each verdict, the worst first."""
    counts = Counter(map(verdict_label, by_urgency(findings)))
    return ", ".join(f"{label.lower()}: {count}" for label, count in counts.items())


def by_urgency(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: list(_SENTENCES).index(verdict_label(finding)))


def by_status(findings: Sequence[Finding]) -> dict[str, list[Finding]]:
    """The findings under the headings of the page's first list."""
    groups: dict[str, list[Finding]] = {"Open": [], "Not checked": [], "No leak found": []}
    for finding in by_urgency(findings):
        checked = "No leak found" if finding.verdict == "none-found" else "Not checked"
        groups["Open" if is_open(finding) else checked].append(finding)
    return {title: group for title, group in groups.items() if group}


def is_open(finding: Finding) -> bool:
    return finding.verdict in ("leak", "inconclusive")


def headline(findings: Sequence[Finding]) -> list[str]:
    """The verdict on a whole report, the worst news first. It never says "safe"."""
    sentences = [
        sentence.format(listed(_subjects(alike)))
        for label, sentence in _SENTENCES.items()
        if (alike := [finding for finding in findings if verdict_label(finding) == label])
    ]
    if "Leak" not in map(verdict_label, findings):
        sentences.append("An audit is a lower bound on risk: a better attack may find more.")
    return sentences


def _subjects(findings: Sequence[Finding]) -> list[str]:
    """Findings named `column:NAME` or `table:FILE` come last, kind by kind."""
    subjects = [_SUBJECTS.get(f.name, f.name) for f in findings if ":" not in f.name]
    named = [f.name.split(":", 1) for f in findings if ":" in f.name]
    for kind, count in Counter(kind for kind, _ in named).items():
        each = [f"the {kind} {name}" for other, name in named if other == kind]
        subjects += each if count <= MOST_NAMED else [f"{count} {kind}s"]
    return subjects
