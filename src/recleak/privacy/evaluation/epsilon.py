"""An empirical lower bound on a scheme's epsilon for one cell.

The secrets are set here by fair coins. On natural data an attacker beats chance by popularity
alone, which would prove an epsilon that the scheme does not have.
"""

import numpy as np
import polars as pl
from scipy.special import betaincinv, logit

from recleak.core.seeds import generator, spawn
from recleak.privacy.cells import Cells
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes import Scheme

_USERS, _ITEMS = 400, 500


def lower_bound(right: int, guesses: int, *, alpha: float = 0.05) -> float:
    """The least epsilon that explains this many right guesses of fair secrets.

    >>> round(lower_bound(1300, 2000), 3)
    0.541
    """
    return max(float(logit(betaincinv(right, guesses - right + 1, alpha))), 0.0) if right else 0.0


def measure_epsilon(
    scheme: Scheme, *, seed: int, releases: int = 1, alpha: float = 0.05
) -> tuple[float, float]:
    """The bound for so many releases under one key, and the most that the sample could show.

    Each cell is a like or unrated, and each release brings another share of the likes. Cells that
    arrive together and show the same in every release get one guess; the best such kind counts.
    """
    rng, key = generator(seed, "secrets"), Key.from_seed(spawn(seed, "epsilon"))
    secret = rng.random(_USERS * _ITEMS) < 0.5
    kind = arrival = rng.integers(releases, size=len(secret))
    ids = [pl.Series(range(count)).cast(pl.String) for count in (_USERS, _ITEMS)]
    for number in range(releases):
        user, item = np.divmod(
            np.flatnonzero(secret & (arrival <= number)).astype(np.int32), _ITEMS
        )
        release = scheme.mask(Cells(user, item, np.ones(len(user), dtype=bool), *ids), key)
        kind = 3 * kind
        kind[release.pairs] += 1 + release.liked
    sizes, likes = np.bincount(kind), np.bincount(kind, secret).astype(np.int64)
    level, right = alpha / (2 * len(sizes)), np.maximum(likes, sizes - likes)
    bound = max(lower_bound(*counts, alpha=level) for counts in zip(right, sizes, strict=True))
    return bound, lower_bound(sizes.max(), sizes.max(), alpha=level)
