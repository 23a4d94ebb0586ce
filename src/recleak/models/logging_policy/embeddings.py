"""Vectors in which items are close if a recommender treats them as alike."""

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Floats, Ints
from recleak.core.codes import dense_codes
from recleak.models.logging_policy.sequences import Sequences
from recleak.models.svd import truncated_svd, unit_rows

_RANK = 12
_WINDOW, _WINDOW_DECAY = 6, 0.8
_MOST_EVENTS = 300_000
"""More events hardly move a dozen leading directions."""


class Transitions:
    """Which items a user was shown soon after which."""

    def __init__(self, users: Sequences, item: Ints, rng: np.random.Generator) -> None:
        # A user is named by the place at which her events start.
        kept = (rng.random(len(item)) < _MOST_EVENTS / len(item))[users.group]
        rows, user = users.order[kept], users.group[kept]
        pairs = [(gap, np.flatnonzero(user[gap:] == user[:-gap])) for gap in range(1, _WINDOW + 1)]
        self._earlier = np.concatenate([rows[at] for _, at in pairs])
        later = np.concatenate([rows[at + gap] for gap, at in pairs])
        self._damping, self._item, self._rng = _damping(item), item, rng
        before, after, size = item[self._earlier], item[later], len(self._damping)
        nearness = np.concatenate([np.full(len(at), _WINDOW_DECAY**gap) for gap, at in pairs])
        self._strength = nearness * self._damping[before] * self._damping[after]
        cells, self._cell = dense_codes(before.astype(np.int64) * size + after)
        self._layout = cells % size, np.searchsorted(cells, np.arange(size + 1) * size)

    def counts(self, weight: Floats) -> csr_array:
        """By earlier and later item. Each transition counts with the `weight` of its earlier row.

        With centred labels as weights, it tells what liking an item brings on.
        """
        values = np.bincount(self._cell, weight.take(self._earlier) * self._strength)
        return csr_array((values.astype(np.float32), *self._layout), (len(self._damping),) * 2)

    def embed(self, counts: csr_array) -> Floats:
        """Items are close if either brings on the other."""
        vectors, energy = truncated_svd(counts + counts.T, _RANK, self._rng)
        return centred(unit_rows(vectors * energy**0.25), self._item)

    def embed_both_ends(self, counts: csr_array) -> tuple[Floats, Floats]:
        """Items as causes and as effects, as where a printer brings on ink and not the reverse."""
        effects = truncated_svd(counts, _RANK, self._rng).vectors
        return counts @ effects / self._damping[:, None], centred(effects, self._item)


def presence_vectors(user: Ints, item: Ints, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Users and items, from who was shown what in any order."""
    shown = csr_array(((_damping(user)[user] * _damping(item)[item]).astype("f"), (user, item)))
    vectors, energy = truncated_svd(shown, _RANK + 1, rng)
    # The first direction is popularity alone.
    users, items = shown @ vectors[:, 1:], vectors[:, 1:] * energy[1:] ** 0.5
    return centred(unit_rows(users), user), centred(unit_rows(items), item)


def centred(vectors: Floats, code: Ints) -> Floats:
    """Less their mean over the log, so that two random events have a product near zero."""
    return np.asarray(vectors - np.bincount(code, minlength=len(vectors)) @ vectors / len(code))


def _damping(code: Ints) -> Floats:
    counts = np.bincount(code)
    # The added term keeps islands of rare ids from taking the leading directions.
    return np.asarray((counts + counts[counts > 0].mean() / 2) ** -0.5)
