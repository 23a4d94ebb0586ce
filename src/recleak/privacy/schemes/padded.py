"""The decoys of federated recommenders, such as FedRec (Lin, Liang, Pan and Ming 2020).

Each user adds items that she did not rate, and gives them her mean rating. Ratings stay on their
own scale, with noise if asked (Polat and Du 2003).
"""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtr, ndtri

from recleak.core.arrays import Floats, Ints
from recleak.core.errors import InputError
from recleak.privacy.cells import Cells
from recleak.privacy.keys.draws import Draws, Purpose
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes.base import NoiseModel
from recleak.privacy.schemes.filling import Filling, even_fakes

_DECIMALS = 3


class Padded(Filling):
    """With several rounds, the release is what an observer of all of them is left with.

    Those are the cells that showed in every round, each with the mean of its values.
    """

    name: ClassVar[str] = "padded"
    shows_stars: ClassVar[bool] = True

    ratio: float | None = Field(default=1.0, ge=0)
    fakes: int | None = Field(default=None, ge=0)
    star_noise: float = Field(default=0.0, ge=0)
    rounds: int = Field(default=1, ge=1)
    fitted_noise: NoiseModel | None = Field(default=None, exclude=True, repr=False)
    """Its rates depend on the data, so `suited_to` works them out."""

    @model_validator(mode="before")
    @classmethod
    def _ratio_or_count(cls, options: dict[str, Any]) -> dict[str, Any]:
        options = {name: value for name, value in options.items() if value is not None}
        if {"ratio", "fakes"} <= options.keys():
            raise ValueError("Give ratio or fakes, not both.")
        return options | {"ratio": None} if "fakes" in options else options

    def suited_to(self, truth: Cells) -> Self:
        suited = super().suited_to(truth)
        if suited.implicit and self.star_noise:
            raise InputError("This log has no ratings to put --star-noise on.")
        keep = 1.0
        if self.star_noise:
            keep = float(ndtr(np.abs(truth.stars - _like_threshold(truth)) / self._spread).mean())
        noise = NoiseModel(
            fill_rate=float(np.mean(self._fill_rates(truth) ** self.rounds)),
            fill_varies=True,
            keep_probability=keep,
            groups=None,
            fakes_per_rating=self.ratio if self.rounds == 1 else None,
            fakes_per_user=self.fakes if self.rounds == 1 else None,
        )
        return suited.model_copy(update={"fitted_noise": noise})

    @property
    def noise(self) -> NoiseModel:
        if self.fitted_noise is None:
            raise InputError("The rates of padded depend on the data: call suited_to first.")
        return self.fitted_noise

    def expected_cells(self, truth: Cells) -> Floats:
        return np.asarray(truth.per_user + self._fake_counts(truth), dtype=np.float64)

    @property
    def _spread(self) -> float:
        return float(self.star_noise / self.rounds**0.5)

    def _fake_counts(self, truth: Cells) -> Ints:
        wanted = np.rint((self.ratio or 0) * truth.per_user + (self.fakes or 0))
        return np.asarray(np.minimum(wanted, truth.n_items - truth.per_user), dtype=np.int64)

    def _fill_rates(self, truth: Cells) -> Floats:
        return self._fake_counts(truth) / np.maximum(truth.n_items - truth.per_user, 1)

    def _mask(self, truth: Cells, key: Key) -> Cells:
        mask = partial(self._mask_users, like_above=_like_threshold(truth))
        return self._by_batches(truth, self._draws(truth, key), mask)

    def _mask_users(self, truth: Cells, draws: Draws, like_above: float) -> Cells:
        counts = self._fake_counts(truth)
        fakes = even_fakes(truth, counts, draws)
        self._require_count("fakes", len(fakes), counts.sum())
        redrawn = self._fill_rates(truth) ** (self.rounds - 1)
        release = truth.joined(
            fakes.where(draws.for_cells(Purpose.FLIP, fakes) < redrawn[fakes.user])
        )
        if self.implicit:
            return release
        stars = (truth.sum_by_user(truth.stars) / np.maximum(truth.per_user, 1))[release.user]
        stars[release.places(truth)] = truth.stars
        stars += self._spread * ndtri(draws.for_cells(Purpose.VALUE, release))
        stars = stars.round(_DECIMALS)
        return replace(release, liked=stars > like_above, rating=stars)


def _like_threshold(truth: Cells) -> float:
    """Half way from the highest dislike to the lowest like."""
    stars = truth.stars
    highest = stars[~truth.liked].max(initial=stars.min() - 1)
    return float(highest + stars[truth.liked].min(initial=stars.max() + 1)) / 2
