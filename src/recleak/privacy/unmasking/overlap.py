"""Compare releases of the same users: real ratings come back, and redrawn fakes do not.

The attacker knows the releases alone. How often each kind of cell comes back is fitted, not
assumed, so a kept key, new ratings and dropped ratings are all allowed for.
"""

import numpy as np
from scipy.special import expit, logit

from recleak.core.arrays import Bools, Floats
from recleak.privacy.cell_ids import places_across
from recleak.privacy.cells import Cells

_ROUNDS = 30


def use_overlap(release: Cells, log_odds: Floats, other: Cells, *, is_calibrated: bool) -> Floats:
    """Update the log odds of being real by which cells are also in `other`."""
    comparable, back = _returns(release, other)
    if back.all():
        return log_odds
    updated = log_odds.copy()
    if is_calibrated:
        updated[comparable] += _fitted_evidence(log_odds[comparable], back)
    else:
        # New ratings are missing from one release only, but redrawn fakes from both alike.
        redrawn = np.mean(~_returns(other, release)[1]) / np.mean(~back)
        gone = np.flatnonzero(comparable)[~back]
        updated[gone] = np.minimum(log_odds[gone], -logit(np.clip(redrawn, 1e-9, 1 - 1e-4)))
    return updated


def _returns(release: Cells, other: Cells) -> tuple[Bools, Bools]:
    """Which cells belong to users of the other release, and which of those are in it."""
    place, has_user = places_across(other, release)
    comparable = has_user[release.user]
    return comparable, place[comparable] >= 0


def _fitted_evidence(prior: Floats, back: Bools) -> Floats:
    p_real = np.where(back, expit(prior), 0.0)
    for _ in range(_ROUNDS):
        real, fake = ((p @ back + 0.5) / (p.sum() + 1) for p in (p_real, 1 - p_real))
        evidence = np.where(back, np.log(real / fake), np.log((1 - real) / (1 - fake)))
        p_real = expit(prior + evidence)
    return np.asarray(evidence)
