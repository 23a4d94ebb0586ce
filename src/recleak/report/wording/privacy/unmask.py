"""The report on a masked file from any pipeline."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from recleak.core.measurement import Unmeasured
from recleak.privacy.unmasking.assumptions import Assumption, Caveat
from recleak.privacy.unmasking.audit import UnmaskResult
from recleak.privacy.unmasking.files import AttackedFile
from recleak.report.findings import AuditResult, Finding
from recleak.report.wording.privacy import people
from recleak.report.wording.privacy.exposure import exposure_findings, unmeasured
from recleak.report.wording.privacy.faults import epsilon_finding, fault_finding
from recleak.report.wording.privacy.people import people_findings
from recleak.report.wording.privacy.section import LOWER_BOUND, coverage_notes
from recleak.report.wording.vocabulary import STARS, vocabulary

_MISSING = 0.1
_CAVEATS: dict[Caveat, str] = {
    "no even fakes": "The file shows few fakes or none that fall evenly on the catalogue. If its "
    "fakes mimic real rows, p_real is too high: give --scheme decoys and --beta, or score with "
    "--truth.",
    "no floor": "The file holds no fakes that fall evenly on the catalogue, so the attack's model "
    "does not fit it. It has none, or they favour some items. p_real is therefore the same for "
    "all rows, and too high, unless values, order or other releases tell. Score it with --truth.",
    "too little noise": "The file holds far fewer fakes than randomized response at this epsilon "
    "would give, so it was attacked with an epsilon that fits.",
    "upper bound": "The fill rate was read off the cells least likely to be real, so it is an "
    "upper bound. Where no item is obscure it runs high, and p_real low: give --beta if known.",
    "too few cells": "Many users show fewer cells than the fakes that this beta would give each. "
    "Leave beta out to have it estimated.",
    "as decoys": "The fakes do not fall evenly on the catalogue, so they were attacked as decoys.",
    "theta above half": "A release cannot tell theta from 1 - theta, so theta is taken to be above "
    "0.5. If it was below, p_like is inverted: give --theta.",
    "single cells": "Values seem to be inverted one at a time, so each item counts as a group.",
}


def unmask_section(result: UnmaskResult, *, claims_epsilon: bool) -> AuditResult:
    first, scored = result.files[0], result.scored
    expected, settings = _expected(first), first.assumed.settings
    notes = [f"The attack took the masking's settings to be: {'; '.join(map(_setting, settings))}."]
    notes += [note for file in result.files for note in _notes(file)]
    if scored is None:
        findings = _unscored(first, expected)
    else:
        # A masking may show stars as 0 and 1.
        nouns = vocabulary(first.table) if np.isin(scored.truth.stars, (0, 1)).all() else STARS
        findings = [*people_findings(scored, nouns), *exposure_findings(scored, nouns)]
        notes += [*_truth_notes(result), *coverage_notes(scored)]
    if claims_epsilon:
        findings.append(epsilon_finding(result.epsilon))
    findings += [fault_finding(*fault, scored is not None) for fault in result.faults.items()]
    return AuditResult(
        audit="privacy",
        findings=tuple(findings),
        notes=(*dict.fromkeys(notes), LOWER_BOUND),
        figures={**expected, "settings": [setting.model_dump() for setting in settings]},
    )


def _expected(file: AttackedFile) -> dict[str, float]:
    """What the attack's own probabilities say of its success."""
    guess = file.guess
    p_real, real = guess.p_real, float(guess.p_real.sum())
    named = p_real[guess.cells.top_expected(guess.log_odds, p_real)].sum()
    read = np.maximum(guess.likes, 1 - guess.likes) @ p_real
    return {
        "expected_real": real,
        "expected_car": float(named) / real,
        "expected_accuracy": float(read) / real,
    }


def _unscored(file: AttackedFile, expected: dict[str, float]) -> list[Finding]:
    own, why = (
        "By its own probabilities, the attack",
        "Without the true rows (`--truth`), this cannot be measured.",
    )
    items = Unmeasured(
        "inconclusive", f"{why} The attack's own probabilities may not fit this file."
    )
    if file.sees_fakes:
        items = replace(
            items,
            reason=f"{why} {own} marks {expected['expected_car']:.0%} of the real rows rightly.",
        )
    values = Unmeasured(
        "inconclusive",
        f"{why} {own} reads {expected['expected_accuracy']:.0%} of their values rightly.",
    )
    if file.table.rating is None:
        values = Unmeasured("not-applicable", "The file has no values.")
    return [
        *(
            people.unmeasured(name, Unmeasured("inconclusive", why))
            for name in ("re-identification", "membership")
        ),
        unmeasured("who-rated-what", items),
        unmeasured("how-they-rated", values),
    ]


def _truth_notes(result: UnmaskResult) -> Iterator[str]:
    if result.unscored_ratings:
        yield (
            f"{result.unscored_ratings:,} true rows are not scored, since the masked file never "
            "names their user or item."
        )
    trial = result.scored and result.scored.trial
    if (
        trial
        and (shown := trial.release.holds(trial.truth).mean())
        < result.files[0].assumed.noise.show_rate - _MISSING
    ):
        yield (
            f"Only {shown:.0%} of the true rows are in the file. Unless your pipeline drops the "
            "others, some ids don't match and the risk is understated."
        )


def _setting(setting: Assumption) -> str:
    guessed = ", so this is a guess" if setting.source == "could not be told" else ""
    return f"{setting.name.replace('_', '-')} {setting.value:g} ({setting.source}{guessed})"


def _notes(file: AttackedFile) -> list[str]:
    notes = [_CAVEATS[caveat] for caveat in file.assumed.caveats if not file.is_marked]
    if repeats := file.guess.cells.repeats:
        notes.append(
            f"{repeats:,} masked rows repeat a user and item, and share that pair's guess."
        )
    return notes
