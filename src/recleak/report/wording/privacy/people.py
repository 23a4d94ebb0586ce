"""Re-identification, membership and attributes."""

from dataclasses import asdict

from pydantic import JsonValue

from recleak.core.exhibits import Chart, Table
from recleak.core.intervals import Estimate
from recleak.core.measurement import Measurement, Unmeasured
from recleak.privacy.evaluation.attributes import CONFIDENT
from recleak.privacy.evaluation.cohorts import INVENTED_FOLDS, KNOWN_ITEMS
from recleak.privacy.evaluation.membership import MembershipScore
from recleak.privacy.evaluation.person_risks import PersonRisks
from recleak.privacy.evaluation.reidentification import (
    COUNTS,
    FEW_ITEMS,
)
from recleak.privacy.result import PrivacyResult
from recleak.report.findings import Finding
from recleak.report.wording.privacy import reidentification
from recleak.report.wording.privacy.advice import TOO_FEW_USERS, advice, doubt, head_count
from recleak.report.wording.vocabulary import Vocabulary

QUESTIONS = {
    "re-identification": ("Can a person be found in the release?", "share singled out"),
    "membership": ("Can an attacker tell whether a person is in the data?", "auc"),
    "attributes": ("Does the release give away a person's attributes, such as age?", "auc"),
}


def people_findings(result: PrivacyResult, nouns: Vocabulary) -> list[Finding]:
    risks = result.people
    if risks is None:
        return [unmeasured(name, TOO_FEW_USERS) for name in QUESTIONS]
    return [
        _reidentification(risks, result, nouns),
        _membership(risks, result),
        _attributes(risks, result),
    ]


def unmeasured(name: str, why: Unmeasured) -> Finding:
    return Finding.of("privacy", name, why, question=QUESTIONS[name][0], metric=QUESTIONS[name][1])


def _finding(
    name: str,
    result: PrivacyResult,
    measured: Measurement,
    knows: str,
    reason: list[str],
    figures: dict[str, JsonValue],
    *exhibits: Chart | Table,
) -> Finding:
    is_masked = result.scheme is not None and not result.what_if
    return Finding.of(
        "privacy",
        name,
        measured,
        question=QUESTIONS[name][0],
        attacker_knows=knows,
        reason=" ".join([*reason, *doubt(measured)]),
        fix=advice(name, result.scheme if is_masked else None),
        what_if=result.what_if,
        settings=result.scheme.options if result.scheme and is_masked else None,
        figures=figures,
        exhibits=exhibits,
    )


def _reidentification(risks: PersonRisks, result: PrivacyResult, nouns: Vocabulary) -> Finding:
    found, people = risks.reidentification, result.population
    figures: dict[str, JsonValue] = {
        "known_items": list(COUNTS),
        "singled_out": {
            detail: [each.value for each in curve] for detail, curve in found.curves.items()
        },
        "with_mistakes": [each.value for each in found.with_mistakes],
        "learnt": None if found.learnt is None else asdict(found.learnt),
        "worst_off_people": _scaled(found.share(FEW_ITEMS), people),
        "unique_attributes": found.unique_attributes,
        "rare_attributes": found.rare_attributes,
    }
    knows = f"The release, and {reidentification.known_items(risks, nouns)}, but not her id."
    reason = reidentification.sentences(risks, people, nouns)
    chart = reidentification.chart(risks, nouns)
    return _finding("re-identification", result, found.measurement, knows, reason, figures, chart)


def _membership(risks: PersonRisks, result: PrivacyResult) -> Finding:
    found, best = risks.membership, risks.membership.strongest
    scores: dict[str, MembershipScore] = {f"{KNOWN_ITEMS} of the person's items": found.few_items}
    if found.whole_history:
        scores["the whole history"] = found.whole_history
    aucs = ", and ".join(f"{score.auc.value:.3f} from {known}" for known, score in scores.items())
    reason = [
        f"An attacker tells a person in the data from one who was held out: AUC is {aucs}, where "
        "guessing gives 0.5.",
        f"While wrongly naming only 1% of outsiders, she finds "
        f"{head_count(best.found, result.population)}.",
    ]
    knows = f"The release, and {' or '.join(scores)}."
    if not risks.has_own_rows:
        knows += (
            f" The attacker also holds the histories of many other people. "
            f"The release was drawn {INVENTED_FOLDS} times, each time without another part of "
            "the people."
        )
    figures: dict[str, JsonValue] = {
        "auc": best.auc.value,
        "tpr_at_1_percent": best.found.value,
        "auc_from_known_items": found.few_items.auc.value,
        "auc_from_whole_history": found.whole_history.auc.value if found.whole_history else None,
        "worst_off_people": _scaled(best.found, result.population),
    }
    return _finding("membership", result, found.measurement, knows, reason, figures)


def _attributes(risks: PersonRisks, result: PrivacyResult) -> Finding:
    told = risks.attributes
    if told is None:
        why = "The data has no attributes of users. If you hold some, give them with `--users`."
        if risks.has_attributes:
            why = "No value of a user attribute is common enough to be learnt and scored."
        if risks.publishes_attributes:
            why += " Whoever finds a person's row can still read them."
            return unmeasured("attributes", Unmeasured("inconclusive", why))
        return unmeasured("attributes", Unmeasured("not-applicable", why))
    worst = told.measurement
    reason = [
        f"An attacker guesses the attribute “{told.worst}” with AUC {worst.attacked:.3f} for "
        f"people in the release, against {worst.baseline:.3f} for people who were held out."
    ]
    if worst.verdict == "leak":
        reason.append(
            f"For {head_count(told.told, result.population)}, she becomes {CONFIDENT:.0%} sure of "
            "an attribute, and is right, where without the release she would not."
        )
    table = Table(
        title="How well each attribute is guessed, in AUC",
        columns=("attribute", "held out", "in the release", "gain"),
        rows=tuple((name, m.baseline, m.attacked, m.gain) for name, m in told.by_name.items()),
        note="For a number, the guess is whether it is above the median. A category is scored on "
        "its commonest values.",
    )
    beside = ", with the attributes beside each row" if risks.publishes_attributes else ""
    knows = (
        f"The release{beside}; {KNOWN_ITEMS} of a person's items; and the histories and attributes "
        "of some other people."
    )
    figures: dict[str, JsonValue] = {
        "attribute": told.worst,
        "gains": {name: each.gain.value for name, each in told.by_name.items()},
        "worst_off_people": _scaled(told.told, result.population),
    }
    return _finding("attributes", result, worst, knows, reason, figures, table)


def _scaled(share: Estimate, people: int) -> JsonValue:
    return {name: round(people * value) for name, value in share.model_dump().items()}
