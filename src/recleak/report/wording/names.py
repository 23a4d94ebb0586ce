"""What audits, findings and verdicts are called where people read them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from recleak.report.findings import AuditName, Finding
from recleak.report.text import sentence_case

AUDIT_TITLES: dict[AuditName, str] = {
    "order": "What the published files give away",
    "probe": "What leaderboard scores give away",
    "privacy": "What can be learnt about people",
}
VERDICTS = ("Leak", "Inconclusive", "Would leak", "None found", "Not applicable")
"""The most urgent first."""
MOST_NAMED = 4
"""Past this many columns or tables, they are counted."""
_TITLES = {
    "time": "timestamps",
    "row-order": "row order",
    "logging-policy": "what was shown next",
    "embeddings": "user and item vectors",
    "columns": "all columns together",
    "ties": "the order of tied times",
    "overlap": "other test rows",
    "candidates": "the candidate lists",
    "leaderboard": "the public leaderboard",
    "final-ranking": "the final ranking",
    "re-identification": "which record is whose",
    "membership": "who is in the data",
    "attributes": "people's attributes",
    "who-rated-what": "the masked rows",
    "how-they-rated": "the masked values",
    "values": "the rows' values",
    "epsilon": "the claimed epsilon",
    "release-difference": "what has changed",
    "repeated-releases": "repeated releases",
}


def phrase(name: str) -> str:
    """What the finding of this name is about, for the middle of a sentence.

    >>> phrase("row-order"), phrase("column:a:b")
    ('row order', 'the column a:b')
    """
    kind, _, own_name = name.partition(":")
    if own_name and kind in ("column", "table"):
        return f"the {kind} {own_name}"
    return _TITLES.get(name, name)


def title(name: str) -> str:
    return sentence_case(phrase(name).removeprefix("the "))


def phrases(names: Sequence[str]) -> list[str]:
    """Columns and tables come last, kind by kind."""
    kinds = [name.partition(":")[0] if ":" in name else "" for name in names]
    found = []
    for kind, count in sorted(Counter(kinds).items()):
        each = [phrase(name) for name, other in zip(names, kinds, strict=True) if other == kind]
        found += [f"{count} {kind}s"] if kind and count > MOST_NAMED else each
    return found


def verdict_label(finding: Finding) -> str:
    if finding.what_if and finding.verdict == "leak":
        return "Would leak"
    return sentence_case(finding.verdict.replace("-", " "))


def by_urgency(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: VERDICTS.index(verdict_label(finding)))


def tally(findings: Sequence[Finding]) -> str:
    """How many findings have each verdict, the worst first."""
    counts = Counter(map(verdict_label, by_urgency(findings)))
    return ", ".join(f"{label.lower()}: {count}" for label, count in counts.items())
