"""One seed, spawned per unit of work, so that results don't depend on who runs the unit."""

import hashlib
import secrets

import numpy as np

DEFAULT_SEED = 0


def spawn(seed: int, *path: str | int) -> int:
    """Derive the seed of the unit of work that `path` names.

    >>> spawn(0, "trial", 1) == spawn(0, "trial", 1) != spawn(0, "trial", 2)
    True
    """
    name = "/".join(map(str, (seed, *path)))
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=16).digest())


def generator(seed: int, *path: str | int) -> np.random.Generator:
    """The random stream of the unit of work that `path` names."""
    return np.random.default_rng(spawn(seed, *path))


def or_entropy(seed: int | None) -> int:
    """The given seed, or a secret one: a release that others could replay hides nothing."""
    return secrets.randbits(128) if seed is None else seed
