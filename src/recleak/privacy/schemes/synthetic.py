"""Invented users, drawn from a coarse model of the real ones.

No released row comes from a person. What can still give one away is that she moved the model's
parameters a little, and the more parameters there are for each person, the more that shows. So the
model covers only so many items as the number of users can bear, and knows each by its group, its
noisy popularity and its noisy like rate.
"""

from functools import partial
from typing import ClassVar, Self

import numpy as np
import polars as pl
from pydantic import Field
from scipy.special import expit, logit, ndtri

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.prf import derive, stream, uniform
from recleak.models.item_neighbours import popular_items
from recleak.privacy.cell_models.item_groups import group_correlations, group_items
from recleak.privacy.cells import Cells
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes.base import SIGMAS, NoiseModel, Scheme

_SWEPT = ((0.7, 1.5), (1.0, 2.0), (1.4, 3.0), (2.8, 3.0), (4.0, 3.0))
"""Blur and count noise. Counts give members away most, and noise on them costs little utility."""
_ITEMS_PER_ROOT, _USERS_PER_GROUP, _FEWEST_RATERS = 10, 18, 20
"""At a blur of 1. Items grow as the root of the users, since more users are better spent on finer
groups. An item with fewer raters says more of them than of the population."""
_FEWEST_ITEMS, _MOST_ITEMS, _MOST_GROUPS = 10, 20_000, 600
_COUNT_NOISE, _LIKE_NOISE, _FACTOR_NOISE = 0.5, 2.0, 1.0
"""At a blur of 1, each in standard errors of what it is added to."""
_CONTRAST = 1.3
"""A group's mean flattens its items' tastes. All factors but activity make up for that."""
_ENOUGH_USERS, _MOST_COPIES = 5000, 5
"""In a small release, chance in drawing the rows would cost as much as the model does."""
_BLOCK_CELLS = 1 << 22


class Synthetic(Scheme):
    """Each invented user has a leaning to each group of items, and a readiness to like."""

    name: ClassVar[str] = "synthetic"
    invents_users: ClassVar[bool] = True

    blur: float = Field(default=1.0, ge=0.01, le=100)
    """Twice the blur covers half as many items, in half as many groups, with twice the noise."""
    count_noise: float | None = Field(default=None, ge=0, le=100)
    """On each item's number of raters, in standard errors. Default: half the blur."""

    @classmethod
    def candidates(cls, truth: Cells) -> list[Self]:
        return [cls(blur=blur, count_noise=noise) for blur, noise in _SWEPT]

    @property
    def noise(self) -> NoiseModel:
        return NoiseModel(fill_rate=0, keep_probability=1, groups=None)

    @property
    def noise_on_counts(self) -> float:
        return _COUNT_NOISE * self.blur if self.count_noise is None else self.count_noise

    @property
    def noise_on_likes(self) -> float:
        return _LIKE_NOISE * self.blur

    def together(self, releases: int) -> Self:
        levels = self.model_dump(include={"blur", "count_noise"}, exclude_none=True).items()
        return self.model_copy(
            update={name: round(level / releases**0.5, 3) for name, level in levels}
        )

    def expected_cells(self, truth: Cells) -> Floats:
        return truth.per_user * (invented_users(truth.n_users) / truth.n_users)

    def _mask(self, truth: Cells, key: Key) -> Cells:
        secret = derive(key.secret, self.options, self.digest(truth))
        rng = np.random.default_rng(int.from_bytes(derive(secret, "users")))
        # A count's square root has a standard error of a half, whatever its size.
        noise = self.noise_on_counts / 2 * _normal(secret, "counts", truth.n_items)
        raters = np.maximum(np.sqrt(truth.per_item) + noise, 1) ** 2
        common = int(np.sum(raters >= _FEWEST_RATERS * self.blur))
        covered = min(_ITEMS_PER_ROOT * truth.n_users**0.5 / self.blur, common, _MOST_ITEMS)
        items = popular_items(raters, int(max(covered, _FEWEST_ITEMS)))
        rated = truth.matrix()[:, items]
        groups = min(truth.n_users / (_USERS_PER_GROUP * self.blur), len(items) / 2, _MOST_GROUPS)
        rank = int(2 * groups**0.5) + 1
        group = group_items(rated, max(int(groups), 1), rank, rng)
        factors, rest = _factorised(group_correlations(rated, group), rank)
        error = _FACTOR_NOISE * self.blur / truth.n_users**0.5
        factors += error * _normal(secret, "factors", *factors.shape)
        factors[:, :-1] *= _CONTRAST
        count = invented_users(truth.n_users)
        rates = np.minimum(raters[items] / truth.n_users, 0.99)
        user, column = _invent(count, factors[group], rest[:, group], group, rates, rng)
        slack = SIGMAS * (np.sqrt(count * rates).sum() + 1)
        self._require_count("rows", len(user), count * rates.sum(), slack=slack)
        ids = pl.Series("id", [f"invented-{number:09d}" for number in range(count)])
        liked = np.ones(len(user), dtype=bool)
        release = Cells(user, items.astype(np.int32)[column], liked, ids, truth.item_ids)
        release = release.showing(self._likes(truth, release, secret, rng))
        return release.of_users(release.per_user > 0)

    def _likes(
        self, truth: Cells, release: Cells, secret: bytes, rng: np.random.Generator
    ) -> Bools:
        """From each item's noisy like rate, shrunk to the mean, and a user's own readiness."""
        if not truth.has_values:
            return np.full(len(release), truth.liked.all())
        mean, raters = truth.liked.mean(), np.maximum(truth.per_item, 1)
        lean, variance = truth.liked - mean, mean * (1 - mean) / raters
        between = _shared_variance(truth.item, lean)
        noise = self.noise_on_likes * np.sqrt(variance) * _normal(secret, "likes", truth.n_items)
        trust = between / (between + (1 + self.noise_on_likes**2) * variance)
        reputation = trust * (truth.sum_by_item(lean) / raters + noise)
        spread = _shared_variance(truth.user, lean - reputation[truth.item]) ** 0.5
        spread /= mean * (1 - mean)
        # MacKay's factor keeps an item's rate as it is, once it is averaged over users.
        odds = logit(np.clip(mean + reputation, 0.01, 0.99)) * (1 + np.pi * spread**2 / 8) ** 0.5
        chance = expit(odds[release.item] + rng.normal(0, spread, release.n_users)[release.user])
        return np.asarray(rng.random(len(release)) < chance)


def invented_users(real: int) -> int:
    """How many are drawn. Those who rate nothing are in no row."""
    return max(real, min(_MOST_COPIES * real, _ENOUGH_USERS))


def _normal(secret: bytes, purpose: str, *shape: int) -> Floats:
    words = stream(derive(secret, purpose), int(np.prod(shape)))
    return np.asarray(ndtri(uniform(words)).reshape(shape))


def _factorised(correlations: Floats, rank: int) -> tuple[Floats, Floats]:
    """Groups by factors, the strongest last; and the spread left to each group and its items."""
    energy, axes = np.linalg.eigh(correlations)
    factors, within = (axes * np.sqrt(energy.clip(0)))[:, -rank:], correlations.diagonal()
    return factors, np.sqrt(np.clip([within - (factors**2).sum(axis=1), 1 - within], 0, 1))


def _invent(
    count: int, factors: Floats, rest: Floats, group: Ints, rates: Floats, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The rows and columns of the rated cells. All arguments but `count` are by item."""
    spread = np.sqrt((factors**2).sum(axis=1) + (rest**2).sum(axis=0))
    thresholds = (-ndtri(rates) * spread).astype(np.float32)
    factors, (of_group, of_item) = factors.T.astype(np.float32), rest.astype(np.float32)
    normal, step = partial(rng.standard_normal, dtype=np.float32), _BLOCK_CELLS // len(group)
    rows, columns = [], []
    for start in range(0, count, step):
        size = min(step, count - start)
        leaning = normal((size, len(factors))) @ factors + of_item * normal((size, len(group)))
        leaning += of_group * np.take(normal((size, int(group.max()) + 1)), group, axis=1)
        row, column = np.nonzero(leaning > thresholds)
        rows.append(start + row.astype(np.int32))
        columns.append(column.astype(np.int32))
    return np.concatenate(rows), np.concatenate(columns)


def _shared_variance(group: Ints, values: Floats) -> float:
    """The mean product of two different values of one group: the variance between the groups."""
    sizes = np.bincount(group).astype(np.float64)
    products = np.bincount(group, values) ** 2 - np.bincount(group, values**2)
    return max(float(products @ (1 / sizes.clip(1)) / max((sizes - 1).clip(0).sum(), 1)), 0.0)
