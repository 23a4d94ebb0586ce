"""Findings on the mistakes that a masking pipeline can make."""

from recleak.core.measurement import Measurement, Unmeasured
from recleak.privacy.unmasking.claimed_epsilon import EpsilonTest
from recleak.report.findings import Finding

_FAULTS = {
    "values": (
        "the value of a row",
        "Give the fakes values that are drawn like the user's own, on her scale.",
    ),
    "row-order": (
        "the order of the rows",
        "Sort the rows by user and item after adding the fakes, as `recleak mask` does.",
    ),
    "time": ("the time of a row", "Publish no time column, as `recleak mask` does."),
    "repeated-releases": (
        "a comparison of the releases",
        "Give each user the same fakes and flips every time: `recleak mask --key FILE` does.",
    ),
}
_EPSILON = "Does the file bear out the claimed epsilon?"


def epsilon_finding(test: EpsilonTest | None) -> Finding:
    if test is None:
        why = Unmeasured("inconclusive", "Testing a claimed epsilon takes --truth.")
        return Finding.of("privacy", "epsilon", why, question=_EPSILON, metric="epsilon")
    measured = test.measurement
    least = max(measured.baseline + measured.gain.low, 0)
    return Finding.of(
        "privacy",
        "epsilon",
        measured,
        question=_EPSILON,
        attacker_knows="The masked rows. The test takes the masking to treat all users alike.",
        reason=f"The claim is {measured.baseline:g} for one cell. The file shows at "
        f"least {least:.2f}, or {test.of_values:.2f} for the values alone. The masking drops or "
        f"alters {test.altered:.1%} of the real rows. A test can refute a claim, but never "
        "prove it.",
        fix="For any epsilon to hold, real rows must sometimes vanish and sometimes "
        "change. `--scheme ldp` does both.",
        figures={"at_least": least, "values_at_least": test.of_values, "altered": test.altered},
    )


def fault_finding(name: str, measured: Measurement, has_truth: bool) -> Finding:
    clue, fix = _FAULTS.get(name, (f"the column {name.partition(':')[2]}", "Leave the column out."))
    question = f"Does {clue} give the fakes away?"
    if name not in _FAULTS and not has_truth:
        why = Unmeasured(
            "inconclusive", "Testing whether this column marks the fakes takes --truth."
        )
        return Finding.of("privacy", name, why, question=question, metric=measured.metric, fix=fix)
    reason = (
        f"With {clue}, the attack is right about {measured.attacked:.1%} of the rows, against "
        f"{measured.baseline:.1%} without; real and fake rows weigh half each."
    )
    if not has_truth:
        reason += " These are its own estimates, since no truth was given."
    if not measured.may_clear:
        reason += f" These fakes are too hard to spot to clear {clue} without --truth."
    return Finding.of(
        "privacy",
        name,
        measured,
        question=question,
        attacker_knows=f"The masked rows, and {clue}.",
        reason=reason,
        fix=fix,
    )
