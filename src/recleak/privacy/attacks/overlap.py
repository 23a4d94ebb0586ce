"""Compare releases of the same users: real ratings come back, and redrawn fakes do not.

The attacker knows the releases alone. How often each kind of cell comes back is fitted, not
assumed, so a kept key, new ratings and dropped ratings are all allowed for.
"""

import numpy as np
from scipy.special import expit

from recleak.core.arrays import Bools, Floats

_ROUNDS = 30


def use_overlap(log_odds: Floats, comparisons: list[tuple[Bools, Bools]]) -> Floats:
    """Each comparison says which cells' users are in another release, and which cells are."""
    evidence = np.zeros(len(log_odds))
    for comparable, repeated in comparisons:
        if not comparable.any() or repeated[comparable].all():
            continue
        prior, back = (log_odds + evidence)[comparable], repeated[comparable]
        p_real = np.where(back, expit(prior), 0.0)
        for _ in range(_ROUNDS):
            real, fake = ((p @ back + 0.5) / (p.sum() + 1) for p in (p_real, 1 - p_real))
            said = np.where(back, np.log(real / fake), np.log((1 - real) / (1 - fake)))
            p_real = expit(prior + said)
        evidence[comparable] += said
    return log_odds + evidence
