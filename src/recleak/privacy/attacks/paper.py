"""The two attacks of Okkalioglu, Koc and Polat (section 5.1). Neither reads a shown value."""

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.core.errors import InputError
from recleak.core.seeds import generator
from recleak.privacy.analysis import estimate_real
from recleak.privacy.attacks.base import Guess, Knowledge
from recleak.privacy.attacks.rules import Affinity
from recleak.privacy.cells import Cells


def at_random(knowledge: Knowledge) -> Guess:
    """What the paper's attacks must beat: as many shown cells as seem real, picked by chance."""
    release = knowledge.release
    luck = generator(knowledge.seed, "chance").random(len(release))
    return Guess(release, luck, marked=release.top_expected(luck, knowledge.blind.p_real))


def by_popularity(knowledge: Knowledge, votes: Floats | None = None) -> Guess:
    release, beta = knowledge.release, knowledge.noise.fill_rate
    return Guess(
        release, popularity(release, votes), marked=mark_by_popularity(release, beta, votes)
    )


def by_public_votes(knowledge: Knowledge) -> Guess | None:
    return None if knowledge.votes is None else by_popularity(knowledge, knowledge.votes)


def in_three_phases(knowledge: Knowledge) -> Guess | None:
    release, noise = knowledge.release, knowledge.noise
    if knowledge.affinity is None or not noise.fill_varies:
        return None
    marked = mark_in_three_phases(release, 2 * noise.fill_rate, knowledge.affinity)
    return Guess(release, marked + at_random(knowledge).log_odds / 2, marked=marked)


def mark_by_popularity(release: Cells, beta: float, votes: Floats | None = None) -> Bools:
    """The attack on a constant beta: a user's real ratings are her most voted items.

    The attacker knows the release, beta, and public vote counts if `votes` is given.
    """
    counts = estimate_real(release.per_user, release.n_items, beta)
    return release.top(popularity(release, votes), np.rint(counts).astype(np.int64))


def popularity(release: Cells, votes: Floats | None) -> Floats:
    """The votes of each cell's item, or without them its count in the release.

    An item that a public list misses (NaN) need not be obscure, so it gets the median.
    """
    if votes is None:
        return release.per_item[release.item].astype(np.float64)
    listed = ~np.isnan(votes)
    if not listed.any():
        raise InputError("The item popularity has a count for none of the items.")
    return np.where(listed, votes, np.median(votes[listed]))[release.item]


def mark_in_three_phases(release: Cells, beta_max: float, affinity: Affinity) -> Bools:
    """The attack on beta-max, which picks each item's real raters.

    The attacker knows the release, beta-max, the users' ages and the items' genres. She looks up
    the item's genres, keeps the users whose age group favours one, and fills the item's remaining
    places with the most active users. Where the rules keep too many, the most active stay.
    """
    raters = estimate_real(release.per_item, release.n_users, beta_max / 2)
    merit = affinity.holds(release) * (release.n_items + 1) + release.per_user[release.user]
    order = np.argsort(release.item.astype(np.min_scalar_type(release.n_items)), kind="stable")
    by_item = Cells(
        release.item[order], release.user[order], release.liked, release.item_ids, release.user_ids
    )
    marked = np.empty(len(release), dtype=bool)
    marked[order] = by_item.top(merit[order], np.rint(raters).astype(np.int64))
    return marked
