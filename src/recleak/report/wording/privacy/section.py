"""The privacy section of a report."""

from pydantic import JsonValue

from recleak.data.ratings import Ratings
from recleak.privacy.evaluation.theory import theory_figures
from recleak.privacy.result import PrivacyResult
from recleak.report.findings import AuditResult
from recleak.report.wording.mask.schemes import guarantee, method
from recleak.report.wording.privacy.exposure import exposure_findings
from recleak.report.wording.privacy.people import people_findings
from recleak.report.wording.vocabulary import vocabulary

LOWER_BOUND = "An attacker who knows more about a person than these did can learn more."


def privacy_section(result: PrivacyResult, ratings: Ratings) -> AuditResult:
    nouns, trial, scheme = vocabulary(ratings), result.trial, result.scheme
    findings = people_findings(result, nouns)
    notes: list[str] = []
    figures: dict[str, JsonValue] = {}
    if result.what_if:
        notes.append(
            "Nobody said how the data will be published, so people were sought in it as it stands. "
            "If that is what you will publish, say so with `recleak privacy DATA --scheme none`."
        )
    if scheme is not None:
        findings += exposure_findings(result, nouns)
    if scheme is not None and trial is not None:
        real = int(trial.truth.holds(trial.release).sum())
        fakes = len(trial.release) - real
        masking = "As a what-if, it was also masked by" if result.what_if else "The masking is"
        notes.append(
            f"{masking} {method(scheme)}. The result has {real:,} real {nouns.row}s and "
            f"{fakes:,} fakes."
        )
        figures = {"users": trial.truth.n_users, "real": real, "fakes": fakes}
        figures["theory"] = theory_figures(scheme, trial)
    notes += coverage_notes(result)
    if scheme is not None and not result.what_if:
        notes.append(guarantee(scheme, result.truth))
    return AuditResult(
        audit="privacy", findings=tuple(findings), notes=(*notes, LOWER_BOUND), figures=figures
    )


def coverage_notes(result: PrivacyResult) -> list[str]:
    """Say which people and rows the attacks left out."""
    notes, people, risks = [], result.population, result.people
    if risks and risks.people < people:
        notes.append(
            f"To bound the work, people were sought among {risks.people:,} of the {people:,}, "
            "drawn at random. Among all of them, each is somewhat harder to find."
        )
    if risks and risks.targets < risks.people:
        notes.append(
            f"Counts of people are scaled up from {risks.targets:,} who were drawn at random."
        )
    if result.trial and result.trial.truth.n_users < people:
        notes.append(
            f"The masked items and values of {result.trial.truth.n_users:,} of the {people:,} "
            "users were attacked. An attacker with every user would do somewhat better."
        )
    if result.truth.repeats:
        notes.append(
            f"{result.truth.repeats:,} rows repeat a user and item. Each pair counts once, with "
            "its latest value; where times are equal or missing, the higher one wins."
        )
    return notes
