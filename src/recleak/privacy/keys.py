"""The secret behind a release, and the random draws that follow from it.

Every draw depends on the key and on the text of the ids that it concerns, and on nothing else.
So a kept key repeats a user's draws however the rows are ordered and whoever else is in the file.
"""

import hashlib
import secrets
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.core.errors import InputError
from recleak.core.seeds import spawn
from recleak.privacy.cells import Cells

_KEY_BYTES = 32
_KEY_PREFIX = "recleak-key-1:"


class Purpose(IntEnum):
    """Each use of randomness has its own 64-bit word of an id's hash."""

    FILL = 0
    VALUE = 1
    FLIP = 2
    THETA = 3
    BETA = 4
    ODD_FAKE = 5
    SAMPLE = 6
    MODEL = 7


@dataclass(frozen=True)
class Key:
    """Whoever holds this can undo a release. It never prints."""

    secret: bytes = field(repr=False)

    @classmethod
    def fresh(cls) -> Self:
        return cls(secrets.token_bytes(_KEY_BYTES))

    @classmethod
    def from_seed(cls, seed: int) -> Self:
        """For audits and tests: a seed can be guessed."""
        return cls(hashlib.blake2b(str(seed).encode(), digest_size=_KEY_BYTES).digest())

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """The key in a file that holds `Key.text`."""
        try:
            with Path(path).open() as file:
                prefix, digits = file.read(len(_KEY_PREFIX)), file.read(4 * _KEY_BYTES)
            secret = bytes.fromhex(digits)
        except OSError as error:
            raise InputError(f"Cannot read the key {path}: {error.strerror}.") from None
        except ValueError:
            prefix, secret = "", b""
        if prefix != _KEY_PREFIX or len(secret) != _KEY_BYTES:
            raise InputError(f"{path} is not a key that recleak wrote.")
        return cls(secret)

    @property
    def text(self) -> str:
        return f"{_KEY_PREFIX}{self.secret.hex()}\n"

    def words(self, role: str, ids: pl.Series) -> Ints:
        """Keyed BLAKE2b of each id, as a row of words for each purpose."""
        keyed = hashlib.blake2b(key=self.secret, person=role.encode())
        digests = bytearray()
        for text in ids.to_list():
            state = keyed.copy()
            state.update(text.encode())
            digests += state.digest()
        return (
            np.frombuffer(digests, dtype="<u8").reshape(-1, len(Purpose)).T.astype(np.uint64, "C")
        )


def scramble(word: Ints) -> Ints:
    """The SplitMix64 finaliser: the sum of two secret words becomes an unrelated word."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


class Draws:
    """Uniform numbers between 0 and 1 for the users and cells of one grid."""

    def __init__(self, key: Key, grid: Cells) -> None:
        self._key, self._grid = key, grid
        self._users = key.words("user", grid.user_ids)
        self._items = key.words("item", grid.item_ids)

    @classmethod
    def seeded(cls, grid: Cells, seed: int, *path: str | int) -> Self:
        """An attacker's own randomness, which has nothing to do with the release's key."""
        return cls(Key.from_seed(spawn(seed, *path)), grid)

    def for_users(self, purpose: Purpose) -> Floats:
        return _uniform(self._users[purpose])

    def for_items(self, purpose: Purpose, count: int) -> Floats:
        """`count` draws for each item."""
        steps = scramble(np.arange(count, dtype=np.uint64))
        return _uniform(scramble(self._items[purpose][:, None] + steps))

    def for_cells(self, purpose: Purpose, user: Ints, item: Ints) -> Floats:
        return _uniform(scramble(self._users[purpose][user] + self._items[purpose][item]))

    def for_groups(self, user: Ints, group: Ints, groups: int) -> Floats:
        group_words = self._key.words("group", pl.Series(map(str, range(groups))))[Purpose.FLIP]
        return _uniform(scramble(self._users[Purpose.FLIP][user] + group_words[group]))

    def cells_below(self, purpose: Purpose, rates: Floats) -> Cells:
        """Every cell whose draw is below its user's rate, without building the grid."""
        from recleak.privacy.kernels import draws_below

        limits = np.minimum(rates * 2.0**64, np.nextafter(2.0**64, 0)).astype(np.uint64)
        found = int(1.02 * np.minimum(rates, 1).sum() * self._grid.n_items) + 1000
        pairs = np.empty(0, dtype=np.int64)
        while found > len(pairs):
            pairs = np.empty(found, dtype=np.int64)
            found = draws_below(self._users[purpose], self._items[purpose], limits, pairs)
        return self._grid.at_pairs(pairs[:found])


def _uniform(words: Ints) -> Floats:
    return ((words >> np.uint64(12)).astype(np.int64) + 0.5) * 2.0**-52
