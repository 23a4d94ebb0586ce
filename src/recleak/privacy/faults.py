"""Findings on faults of a masking pipeline: an order that tells, and fakes that are redrawn."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from recleak.core.arrays import Bools, Floats
from recleak.core.exhibits import Chart, Series
from recleak.core.findings import Finding, judge
from recleak.core.intervals import resample_users
from recleak.privacy.cells import Cells
from recleak.privacy.findings import Framing


@dataclass(frozen=True)
class Fault:
    name: str
    question: str
    clue: str
    fix: str


ROW_ORDER = Fault(
    "row-order",
    "Does the order of the masked rows give the fakes away?",
    "the order of the rows",
    "Sort the rows by user and item after adding the fakes, as recleak mask does.",
)
TIME = Fault(
    "time",
    "Do the times of the masked rows give the fakes away?",
    "the order of the times",
    "Publish no time column, as recleak mask does.",
)
REPEATS = Fault(
    "repeated-releases",
    "Do the fakes cancel out when releases of the same users are compared?",
    "the other releases",
    "Give each user the same fakes and flips every time: recleak mask --key FILE does.",
)


def judge_fault(
    fault: Fault,
    release: Cells,
    before: Floats,
    after: Floats,
    real: Bools | None,
    framing: Framing,
) -> Finding:
    """Compare the share of rows rightly called real or fake, without the clue and with it.

    With no truth at hand, the attack's own final probabilities stand in for it.
    """
    p_real = expit(after) if real is None else real.astype(np.float64)
    without, using = (np.where(odds > 0, p_real, 1 - p_real) for odds in (before, after))
    change = using - without
    influence = (change - change.mean()) / len(change)
    gain = resample_users(float(change.mean()), influence, users=release.user, seed=framing.seed)
    verdict = judge(gain, framing.tolerance)
    bars = Series(label="accuracy", x=("without", "with"), y=(without.mean(), using.mean()))
    title = f"Rows rightly called real or fake, without and with {fault.clue}"
    return Finding(
        audit="privacy",
        name=fault.name,
        question=fault.question,
        attacker_knows=f"The masked rows, and {fault.clue}.",
        metric="accuracy",
        baseline=without.mean(),
        attacked=using.mean(),
        gain=gain.value,
        low=gain.low,
        high=gain.high,
        tolerance=framing.tolerance,
        verdict=verdict,
        reason=f"With {fault.clue}, the attack tells real from fake in {using.mean():.1%} of the "
        f"rows, against {without.mean():.1%} without."
        + (" These are its own estimates, since no truth was given." if real is None else ""),
        fix="" if verdict == "none-found" else fault.fix,
        exhibits=(Chart(title=title, kind="bars", y_label="accuracy", series=(bars,)),),
    )
