"""The sentences and the chart on how many people can be found."""

from recleak.core.exhibits import Chart, Reference, Series
from recleak.privacy.attacks.linkage import Detail
from recleak.privacy.evaluation.cohorts import KNOWN_ITEMS
from recleak.privacy.evaluation.person_risks import PersonRisks
from recleak.privacy.evaluation.reidentification import (
    COUNTS,
    FEW_ITEMS,
    SAFE_GROUP,
    WRONG_EVERY,
    Learnt,
)
from recleak.report.wording.privacy.advice import head_count
from recleak.report.wording.vocabulary import Vocabulary


def known_items(risks: PersonRisks, nouns: Vocabulary) -> str:
    return f"{KNOWN_ITEMS} of a person's {_items(risks.reidentification.detail, risks, nouns)}"


def sentences(risks: PersonRisks, people: int, nouns: Vocabulary) -> list[str]:
    found = risks.reidentification
    mistaken = found.with_mistakes[COUNTS.index(KNOWN_ITEMS)].value
    reason = [
        f"Knowing {known_items(risks, nouns)}, an attacker singles out the record of "
        f"{found.share().value:.1%} of people, or of {mistaken:.1%} if one known item in "
        f"{WRONG_EVERY} is wrong."
    ]
    if not risks.has_own_rows:
        reason.append(
            "No row is a person's own, so this counts invented rows that come close to her "
            f"history. That happens for {found.measurement.baseline:.1%} of people who were held "
            "out."
        )
    if (learnt := found.learnt) and found.measurement.verdict == "leak":
        reason.append(_learnt(learnt, nouns))
    reason.append(
        f"Just {FEW_ITEMS} items single out {head_count(found.share(FEW_ITEMS), people)}."
    )
    if found.unique_attributes is not None:
        reason.append(
            f"The published attributes alone make {found.unique_attributes:.1%} of people unique, "
            f"and put {found.rare_attributes:.1%} in groups of fewer than {SAFE_GROUP}."
        )
    return reason


def chart(risks: PersonRisks, nouns: Vocabulary) -> Chart:
    found = risks.reidentification
    series = [
        Series.of(_items(detail, risks, nouns), COUNTS, curve)
        for detail, curve in found.curves.items()
    ]
    mistaken = f"{_items(found.detail, risks, nouns)}; one in {WRONG_EVERY} wrong"
    return Chart(
        title="People singled out, by what is known of them",
        kind="lines",
        x_label="known items",
        y_label="share singled out",
        log_x=True,
        series=(*series, Series.of(mistaken, COUNTS, found.with_mistakes, dashed=True)),
        references=(Reference(label="chance", value=found.measurement.baseline),),
    )


def _items(detail: Detail, risks: PersonRisks, nouns: Vocabulary) -> str:
    parts = []
    if detail != "items" and "likes" in risks.reidentification.curves:
        parts.append(f"which are {nouns.positives}")
    if detail == "dates":
        parts.append("their dates to a fortnight")
    return f"items (and {', and '.join(parts)})" if parts else "items"


def _learnt(learnt: Learnt, nouns: Vocabulary) -> str:
    usual = f"typically {learnt.items:,.0f}" if learnt.items else "though most have none"
    others = f"the person's other items ({usual})"
    which = f"which are {nouns.positives}"
    if learnt.recall == learnt.precision == 1 and learnt.values in (None, 1):
        return f"The record then shows all {others}{f', and {which}' if learnt.values else ''}."
    values = "" if learnt.values is None else f", and for {learnt.values:.0%} of those {which}"
    return (
        f"The attacker then learns {learnt.recall:.0%} of {others}{values}. Of the items that she "
        f"names, {learnt.precision:.0%} are right."
    )
