"""The random draws that follow from a secret.

A draw depends on the secret and on the text of the ids that it concerns, and on nothing else. So a
user's draws stay the same however the rows are ordered and whoever else is in the file.
"""

import copy
import hashlib
from enum import IntEnum
from typing import Self

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.core.prf import derive, uniform
from recleak.privacy.batches import Batch
from recleak.privacy.cells import Cells


class Purpose(IntEnum):
    """Each use has its own word of an id's hash. A user's last two words are her SipHash key."""

    FILL = 0
    VALUE = 1
    FLIP = 2
    THETA = 3
    BETA = 4
    ODD_FAKE = 5


def id_words(secret: bytes, role: str, ids: pl.Series) -> Ints:
    """Keyed BLAKE2b of each id, as eight rows of 64-bit words."""
    keyed = hashlib.blake2b(key=secret, person=role.encode())
    digests = bytearray()
    for text in ids.to_list():
        state = keyed.copy()
        state.update(text.encode())
        digests += state.digest()
    return np.frombuffer(digests, dtype="<u8").reshape(-1, 8).T.astype(np.uint64, "C")


class Draws:
    """Uniform numbers between 0 and 1 for the users and cells of one grid.

    A cell's is SipHash of its item's word under its user's key, or as format 1 drew it.
    """

    def __init__(self, secret: bytes, grid: Cells, *, format_1: bool = False) -> None:
        self._secret, self._grid, self._format_1 = secret, grid, format_1
        self._users = id_words(secret, "user", grid.user_ids)
        self._items = id_words(secret, "item", grid.item_ids)
        self.model_seed = int.from_bytes(derive(secret, "models"))
        """A secret seed for the models that a scheme fits."""

    def of_batch(self, batch: Batch) -> Self:
        """The same draws, under the codes of the batch."""
        own = copy.copy(self)
        own._grid, own._users = batch.cells, self._users[:, batch.users]
        return own

    def for_users(self, purpose: Purpose) -> Floats:
        return uniform(self._users[purpose])

    def for_cells(self, purpose: Purpose, cells: Cells) -> Floats:
        return self._for_pairs(purpose, cells.user, self._items[purpose][cells.item])

    def for_groups(self, user: Ints, group: Ints, groups: int) -> Floats:
        words = id_words(self._secret, "group", pl.Series(map(str, range(groups))))
        return self._for_pairs(Purpose.FLIP, user, words[Purpose.FLIP][group])

    def over_weights(self, purpose: Purpose, user: int, weights: Floats) -> Floats:
        """Each draw of her row over its weight, up to a constant. Overwrites `weights`."""
        from recleak.privacy.keys.kernels import divide_draws

        divide_draws(self._format_1, self._keys(purpose, user)[0], self._items[purpose], weights)
        return weights

    def cells_below(self, purpose: Purpose, rates: Floats) -> Cells:
        """Every cell whose draw is below its user's rate. A user whose rate is 0 costs nothing."""
        from recleak.privacy.keys.kernels import draws_below

        limits = np.minimum(rates * 2.0**64, np.nextafter(2.0**64, 0)).astype(np.uint64)
        found = int(1.02 * np.minimum(rates, 1).sum() * self._grid.n_items) + 1000
        keys, pairs = self._keys(purpose), np.empty(0, dtype=np.int64)
        words, row = self._items[purpose], np.empty_like(self._items[purpose])
        while found > len(pairs):
            pairs = np.empty(found, dtype=np.int64)
            found = draws_below(self._format_1, keys, words, limits, row, pairs)
        return self._grid.at_pairs(pairs[:found])

    def _keys(self, purpose: Purpose, users: int | slice = slice(None)) -> Ints:
        words = self._users[[purpose if self._format_1 else -2, -1], users]
        return np.ascontiguousarray(words.T).reshape(-1, 2)

    def _for_pairs(self, purpose: Purpose, user: Ints, words: Ints) -> Floats:
        from recleak.privacy.keys.kernels import draw_runs

        starts = np.searchsorted(user, np.arange(self._grid.n_users + 1, dtype=user.dtype))
        draw_runs(self._format_1, self._keys(purpose), starts, words, draws := np.empty_like(words))
        return uniform(draws)
