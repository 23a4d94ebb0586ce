"""Mask the owner's ratings, attack the release, and judge what it gives away."""

import numpy as np
from pydantic import Field

from recleak.core.exhibits import Chart, Series
from recleak.core.findings import AuditResult, Finding, judge
from recleak.core.intervals import paired_gain
from recleak.core.settings import Settings
from recleak.data.checks import require_labels
from recleak.data.ratings import Ratings
from recleak.data.splits import sample_users
from recleak.privacy.attacks.paper import mark_by_popularity
from recleak.privacy.cells import Cells
from recleak.privacy.keys import Key
from recleak.privacy.schemes import Grouped, Scheme


class PrivacySettings(Settings):
    scheme: Scheme | None = None
    """The owner's masking. Without one, the audit is a what-if of the paper's."""
    tolerance: float = Field(default=0.02, ge=0, le=1)


def audit_privacy(ratings: Ratings, settings: PrivacySettings, *, seed: int) -> AuditResult:
    require_labels(ratings)
    scheme = settings.scheme or Grouped()
    truth = Cells.of(sample_users(ratings, 200_000, seed=seed))
    release = scheme.mask(truth, Key.from_seed(seed))
    real = truth.holds(release)
    marked = mark_by_popularity(release, scheme.channel.fill_rate)[real]
    chance = release.top(np.random.default_rng(seed).random(len(release)), truth.per_user)[real]
    gain = paired_gain("error", real[real], chance, marked, users=truth.user, seed=seed)
    bars = Series(label="CAR", x=("chance", "attack"), y=(chance.mean(), marked.mean()))
    finding = Finding(
        audit="privacy",
        name="who-rated-what",
        question="Does the masking hide who rated what?",
        attacker_knows="The release and beta.",
        metric="car",
        baseline=chance.mean(),
        attacked=marked.mean(),
        gain=gain.value,
        low=gain.low,
        high=gain.high,
        tolerance=settings.tolerance,
        verdict=judge(gain, settings.tolerance),
        reason=f"The attack names {marked.mean():.0%} of the real ratings.",
        what_if=settings.scheme is None,
        exhibits=(Chart(title="Real ratings named", kind="bars", y_label="CAR", series=(bars,)),),
    )
    return AuditResult(audit="privacy", findings=(finding,))
