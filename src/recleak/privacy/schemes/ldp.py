"""Local differential privacy: randomized response on every cell, rated or not."""

import math
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from recleak.core.prf import derive
from recleak.privacy.cells import Cells
from recleak.privacy.keys.draws import Draws, Purpose
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes.base import (
    SIGMAS,
    NoiseModel,
    Scheme,
    fill_rate_for,
    highest_default_fill_rate,
)

_SWEPT_FAKES_PER_RATING = (0.5, 1.5, 4.0)


class Ldp(Scheme):
    """A cell is unrated, a dislike or a like, and shows each false state with the same chance.

    In an implicit log it has two states.
    """

    name: ClassVar[str] = "ldp"

    epsilon: float = Field(default=4.0, gt=0, le=20)
    """The true state is e^epsilon times as likely to be shown as any false one."""

    @classmethod
    def with_fill_rate(cls, rate: float, *, implicit: bool = False) -> Self:
        """The epsilon that shows this share of the unrated cells."""
        odds = (1 if implicit else 2) * (1 / max(rate, 1e-9) - 1)
        return cls(epsilon=round(min(math.log(max(odds, 1.01)), 20), 2), implicit=implicit)

    def suited_to(self, truth: Cells) -> Self:
        suited = super().suited_to(truth)
        if "epsilon" in self.model_fields_set:
            return suited
        rate = highest_default_fill_rate(truth)
        least = self.with_fill_rate(rate, implicit=suited.implicit).epsilon
        return suited.model_copy(update={"epsilon": max(self.epsilon, least)})

    @classmethod
    def candidates(cls, truth: Cells) -> list[Self]:
        implicit = cls().suited_to(truth).implicit
        rates = (fill_rate_for(truth, fakes) for fakes in _SWEPT_FAKES_PER_RATING)
        return [cls.with_fill_rate(rate, implicit=implicit) for rate in rates]

    @property
    def _values(self) -> int:
        return 1 if self.implicit else 2

    @property
    def false_state_probability(self) -> float:
        return math.exp(-self.epsilon) / (1 + self._values * math.exp(-self.epsilon))

    @property
    def noise(self) -> NoiseModel:
        false = self.false_state_probability
        return NoiseModel(
            fill_rate=self._values * false,
            fill_exact=False,
            show_rate=1 - false,
            keep_probability=(1 - self._values * false) / (1 - false),
            groups=None,
        )

    def together(self, releases: int) -> Self:
        return self.model_copy(update={"epsilon": round(releases * self.epsilon, 9)})

    def _mask(self, truth: Cells, key: Key) -> Cells:
        return self._by_batches(truth, self._draws(truth, key), self._mask_users)

    def _mask_users(self, truth: Cells, draws: Draws) -> Cells:
        # A cell that is redrawn takes each state with chance q, whatever it held.
        false = self.false_state_probability
        rates = np.full(truth.n_users, (self._values + 1) * false)
        redrawn = draws.cells_below(Purpose.FILL, rates)
        draw = draws.for_cells(Purpose.FILL, redrawn)
        noise = redrawn.showing(draw < false).where(draw < self._values * false)
        due = false * truth.n_users * truth.n_items
        for count in np.bincount(~noise.liked, minlength=self._values):
            self._require_count("fakes of one value", count, due, slack=SIGMAS * (due**0.5 + 1))
        return truth.where(~redrawn.holds(truth)).joined(noise)

    def _draws(self, truth: Cells, key: Key) -> Draws:
        """Other data gets other noise: under the same, every cell that changed would be real."""
        data = self.digest(truth)
        if key.from_format_1 and key.releases[:1] in ([], [data]):
            return Draws(key.secret, truth, format_1=True)
        return Draws(derive(key.secret, self.options, data), truth)
