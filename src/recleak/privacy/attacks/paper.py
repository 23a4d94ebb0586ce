"""The two attacks of Okkalioglu, Koc and Polat (section 5.1). Neither reads a shown value."""

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.privacy.analysis import real_per_user
from recleak.privacy.cells import Cells


def mark_by_popularity(release: Cells, fill_rate: float, votes: Floats | None = None) -> Bools:
    """The attack on a constant beta: a user's real ratings are her most voted items.

    The attacker knows the release and beta. With public `votes`, NaN where an item has none,
    she ranks by those; without, by the counts in the release itself.
    """
    counts = real_per_user(release.per_user, release.n_items, fill_rate)
    popularity = release.per_item if votes is None else _fill_gaps(votes)
    return release.top(popularity[release.item], np.rint(counts).astype(np.int64))


def _fill_gaps(votes: Floats) -> Floats:
    """An item that a public list misses need not be obscure, so it gets the median."""
    missing = np.isnan(votes)
    return np.where(missing, np.median(votes[~missing]), votes)
