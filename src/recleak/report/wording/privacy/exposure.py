"""Who rated what, and how they rated."""

from dataclasses import asdict

from pydantic import JsonValue

from recleak.core.exhibits import Chart, Series, Table
from recleak.core.measurement import Unmeasured
from recleak.privacy.attacks.table import BLIND, CHANCE, INFORMED
from recleak.privacy.evaluation.exposure import NEARLY_ALL, AttackerScores, Exposure
from recleak.privacy.evaluation.trial import BELIEVER, NO_RELEASE
from recleak.privacy.result import PrivacyResult
from recleak.report.findings import Finding
from recleak.report.text import sentence_case
from recleak.report.wording.privacy.advice import TOO_FEW_USERS, advice, doubt, head_count
from recleak.report.wording.vocabulary import Vocabulary

QUESTIONS = {
    "who-rated-what": ("Can a user's real rows be told from the fakes?", "recall"),
    "how-they-rated": ("Can the true value of a masked row be worked out?", "accuracy"),
}
_KNOWS = (
    "The masked release, and how it was masked, but not the secret key. One attacker also trains "
    "on the true rows of half the users, and is scored on the other half only. The baseline holds "
    "the same true rows and no release."
)
_MISFIT = 0.1
"""In AUC. Where the blind attack fits, training adds a hundredth or two."""
_ATTACKERS = {
    NO_RELEASE: "with no release",
    CHANCE: "picking rows at random",
    BELIEVER: "believing the release",
    "paper": "picking popular items",
    "paper, public counts": "picking popular items, from outside counts",
    "paper, three phases": "picking by age, genre and popularity",
    BLIND: "our attack, on the release alone",
    INFORMED: "our attack, trained on others' true rows",
}
_MEASURES = {
    "recall": "share of real items named",
    "accuracy": "share of values read rightly",
    "auc_within_user": "AUC within a user",
    "auc": "AUC over all rows",
    "tpr_at_1_percent": "found at 1% false alarms",
    "tpr_at_0.1_percent": "found at 0.1% false alarms",
    "calibration_error": "how far its stated chances are off",
}


def unmeasured(name: str, result: Unmeasured) -> Finding:
    question, metric = QUESTIONS[name]
    return Finding.of("privacy", name, result, question=question, metric=metric)


def exposure_findings(result: PrivacyResult, nouns: Vocabulary) -> list[Finding]:
    items, values, why = result.who_rated_what, result.how_they_rated, TOO_FEW_USERS
    if result.scheme and result.scheme.invents_users:
        why = Unmeasured("not-applicable", "Every user is invented, so no row is a real person's.")
    if items is None:
        return [unmeasured(name, why) for name in QUESTIONS]
    no_values = Unmeasured("not-applicable", "The rows have no values to give away.")
    return [
        _finding("who-rated-what", items, _items_reason(items, result.has_guesses), result),
        _finding(
            "how-they-rated", values, _values_reason(values, nouns, result.has_guesses), result
        )
        if values
        else unmeasured("how-they-rated", no_values),
    ]


def _items_reason(items: Exposure, has_guesses: bool) -> str:
    scores, measured = items.scores, items.measurement
    reason = (
        f"Naming as many items as each user really has, {_subject(items, has_guesses)} gets "
        f"{measured.attacked:.1%} of them right, against {measured.baseline:.1%} with no release "
        f"and {scores[CHANCE].recall:.1%} by picking rows at random."
    )
    if not has_guesses:
        within = max(each.auc_within_user or 0.0 for each in scores.values())
        told = f" It tells a user's real rows from the fakes with AUC {within:.2f}."
        return reason + told * bool(within)
    written, trained = scores[BLIND], scores[INFORMED]
    if written.auc is None or trained.auc is None:
        return reason
    if written.auc_within_user is not None:
        reason += (
            " The written guesses tell a user's real rows from the fakes with AUC "
            f"{written.auc_within_user:.2f}."
        )
    if trained.auc > written.auc + _MISFIT:
        reason += (
            " Their model does not fit this file, so don't rely on them: an attacker who trains on "
            f"half of the truth does far better, and names {trained.recall:.1%}."
        )
    return reason


def _values_reason(values: Exposure, nouns: Vocabulary, has_guesses: bool) -> str:
    measured, subject = values.measurement, sentence_case(_subject(values, has_guesses))
    if measured.metric == "auc":
        return (
            f"{subject} ranks {nouns.positives} above {nouns.negatives} with AUC "
            f"{measured.attacked:.3f}, against {measured.baseline:.3f} with no release."
        )
    return (
        f"{subject} tells {nouns.positives} from {nouns.negatives} for {measured.attacked:.1%} of "
        f"the real {nouns.row}s, against {measured.baseline:.1%} with no release and "
        f"{values.scores[BELIEVER].accuracy:.1%} by believing the release."
    )


def _subject(exposure: Exposure, has_guesses: bool) -> str:
    if not has_guesses:
        return "the strongest attack"
    is_written = exposure.attacker == BLIND
    return (
        "the attack that wrote the guesses" if is_written else "a stronger attack than was written"
    )


def _finding(name: str, exposure: Exposure, reason: str, result: PrivacyResult) -> Finding:
    scores = {who: _figures(each) for who, each in exposure.scores.items()}
    if result.what_if:
        reason = f"Suppose that the data were masked, with fake rows and inverted values. {reason}"
    if exposure.measurement.verdict == "leak":
        worst = head_count(exposure.worst_off, result.population)
        reason += f" Thanks to the release, it gets {NEARLY_ALL:.0%} or more right for {worst}."
    attackers: JsonValue = {who: dict(each) for who, each in scores.items()}
    return Finding.of(
        "privacy",
        name,
        exposure.measurement,
        question=QUESTIONS[name][0],
        attacker_knows=_KNOWS,
        reason=" ".join([reason, *doubt(exposure.measurement)]),
        fix=advice(name, result.scheme),
        what_if=result.what_if,
        settings=result.scheme.options if result.scheme else None,
        figures={
            "strongest": exposure.attacker,
            **scores[exposure.attacker],
            "attackers": attackers,
        },
        exhibits=_exhibits(exposure.measurement.metric, scores),
    )


def _exhibits(metric: str, scores: dict[str, dict[str, float | None]]) -> tuple[Chart, Table]:
    ranked = sorted(scores, key=lambda who: scores[who][metric] or 0.0)
    named = {_ATTACKERS.get(who, who): scores[who] for who in ranked}
    keys = [key for key in _MEASURES if any(each[key] is not None for each in named.values())]
    heights = tuple(each[metric] or 0.0 for each in named.values())
    bars = Series(label=_MEASURES[metric], x=tuple(named), y=heights)
    return (
        Chart(title="How each attacker does", kind="bars", y_label=bars.label, series=(bars,)),
        Table(
            title="Further measures of each attacker",
            columns=("attacker", *(_MEASURES[key] for key in keys)),
            rows=tuple((who, *(each[key] for key in keys)) for who, each in named.items()),
        ),
    )


def _figures(scores: AttackerScores) -> dict[str, float | None]:
    figures = asdict(scores)
    figures["tpr_at_1_percent"], figures["tpr_at_0.1_percent"] = figures.pop("found_at_false_rates")
    return figures
