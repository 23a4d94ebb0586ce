"""The verdict on a whole report, with what is open and what was not checked. It is never "safe"."""

from collections.abc import Iterator, Sequence

from recleak.data.summary import Summary
from recleak.report.findings import AuditName, AuditResult, Finding
from recleak.report.text import listed
from recleak.report.wording.names import phrase, phrases, verdict_label

_OPEN = {
    "Leak": ("This release leaks through {}.", "This release gives away {}."),
    "Inconclusive": (
        "A leak through {} can be neither shown nor ruled out.",
        "It is still open whether this release gives away {}.",
    ),
    "Would leak": (
        "Under assumed settings, this release would leak through {}.",
        "Under assumed settings, this release would give away {}.",
    ),
}
"""For each verdict, the sentence on hidden answers and the sentence on people."""
_SECRETS = {
    "epsilon": "more than its claimed epsilon allows",
    "release-difference": "what has changed since the last release",
    "who-rated-what": "which masked rows are real",
    "how-they-rated": "the true values behind a masking",
}
_ABOUT_PEOPLE = ("re-identification", "membership", "attributes", *_SECRETS)
_OTHER_AUDITS: dict[AuditName, str] = {
    "order": "the published files (`recleak order`)",
    "probe": "leaderboard scores (`recleak probe`)",
    "privacy": "people's privacy (`recleak privacy`)",
}
_LOWER_BOUND = "A better attack may find more than these did."


def headline(findings: Sequence[Finding], gaps: Sequence[str], *, is_contest: bool) -> list[str]:
    """The worst news first, but for a written contest, whose own verdict leads."""
    sentences = list(_open(findings))
    if is_contest:
        own = [finding for finding in findings if finding.decides_contest]
        rest = [finding for finding in findings if not finding.decides_contest]
        sentences = [*(list(_open(own)) or [_contest_holds(own, rest)]), *_open(rest)]
    elif not sentences:
        was_attacked = any(finding.verdict == "none-found" for finding in findings)
        found = "These attacks found no leak in what they could check."
        sentences = [found if was_attacked else "Nothing could be checked."]
    if absent := [f.name for f in findings if f.verdict == "not-applicable"]:
        sentences.append(f"Not applicable, so not checked: {listed(phrases(absent))}.")
    if gaps:
        sentences.append(f"Not checked: {'; '.join(gaps)}.")
    return [*sentences, _LOWER_BOUND]


def gaps(audits: Sequence[AuditResult], data: Summary) -> list[str]:
    """What was not checked, and has no finding to say so."""
    found = [gap for audit in audits for gap in audit.unchecked]
    if data.unused:
        found.append(f"files that were not read ({', '.join(data.unused)})")
    ran = {audit.audit for audit in audits}
    # Masked data has no hidden answers to leak.
    if ran != {"privacy"}:
        found += [words for audit, words in _OTHER_AUDITS.items() if audit not in ran]
    return found


def _open(findings: Sequence[Finding]) -> Iterator[str]:
    for label, (of_answers, of_people) in _OPEN.items():
        alike = [finding for finding in findings if verdict_label(finding) == label]
        if channels := [f.name for f in alike if f.audit != "privacy"]:
            yield of_answers.format(listed(phrases(channels)))
        if secrets := _secrets([f.name for f in alike if f.audit == "privacy"]):
            yield of_people.format(listed(secrets))


def _secrets(names: Sequence[str]) -> list[str]:
    secrets = [_SECRETS.get(name, phrase(name)) for name in names if name in _ABOUT_PEOPLE]
    if clues := [name for name in names if name not in _ABOUT_PEOPLE]:
        secrets.append(f"its fakes (through {listed(phrases(clues))})")
    return secrets


def _contest_holds(own: Sequence[Finding], rest: Sequence[Finding]) -> str:
    has_ranking = any(f.audit == "probe" and f.verdict == "none-found" for f in own)
    parts = "files or its final ranking" if has_ranking else "files"
    still_open = {finding.audit for finding in rest if finding.is_open}
    risks = {"probe": "to the public leaderboard", "privacy": "to people's privacy"}
    remaining = listed([risk for audit, risk in risks.items() if audit in still_open])
    but = f", but risks remain {remaining}" if remaining else ""
    return f"These attacks found no leak in the contest's {parts}{but}."
