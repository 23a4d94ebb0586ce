"""Polat and Du's masking, as section 3 of Okkalioglu, Koc and Polat describes it."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from recleak.core.arrays import Floats, Ints
from recleak.privacy.cells import Cells
from recleak.privacy.keys.draws import Draws, Purpose
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes.base import (
    NoiseModel,
    fill_rate_for,
    group_of,
    highest_default_fill_rate,
)
from recleak.privacy.schemes.filling import Filling, even_fakes

LOWEST_OWN_THETA = 0.51
_SWEPT = ((0.5, 3), (1.5, 100))
"""Fakes for each rating, and groups: much as in the paper, and as hard as is of any use."""


class FlipAndFill(Filling):
    """Invert whole groups of a user's ratings at random, and fill some of her empty cells."""

    theta: float | None = Field(default=0.65, ge=0, le=1)
    """The chance that a group keeps its values."""
    theta_per_user: bool = False
    """Each user draws her own theta between 0.51 and 1."""
    groups: int = Field(default=3, ge=1, le=1_000_000)
    beta: float | None = Field(default=0.03, ge=0, lt=1)
    """The share of her empty cells that each user fills."""
    beta_max: float | None = Field(default=None, gt=0, le=1)
    """Each user draws her own beta between 0 and this."""

    @model_validator(mode="before")
    @classmethod
    def _common_unless_per_user(cls, options: dict[str, Any]) -> dict[str, Any]:
        options = {name: value for name, value in options.items() if value is not None}
        for common, per_user in (("theta", "theta_per_user"), ("beta", "beta_max")):
            if options.get(per_user):
                if common in options:
                    raise ValueError(f"Give {common} or {per_user}, not both.")
                options[common] = None
        return options

    def suited_to(self, truth: Cells) -> Self:
        suited, fitted = super().suited_to(truth), dict[str, object]()
        if self.beta is not None and "beta" not in self.model_fields_set:
            fitted["beta"] = min(self.beta, highest_default_fill_rate(truth))
        if suited.implicit:
            fitted |= {"theta": 1.0, "theta_per_user": False, "groups": 1}
        return suited.model_copy(update=fitted)

    @classmethod
    def candidates(cls, truth: Cells) -> list[Self]:
        return [cls(beta=fill_rate_for(truth, fakes), groups=groups) for fakes, groups in _SWEPT]

    @property
    def noise(self) -> NoiseModel:
        return NoiseModel(
            fill_rate=(self.beta or 0.0) if self.beta_max is None else self.beta_max / 2,
            fill_varies=self.beta_max is not None,
            keep_probability=(LOWEST_OWN_THETA + 1) / 2 if self.theta is None else self.theta,
            groups=self.groups,
        )

    def _fake_counts(self, truth: Cells, draws: Draws) -> Ints:
        own = (self.beta_max or 0.0) * draws.for_users(Purpose.BETA)
        rate = own if self.beta is None else self.beta
        return np.asarray(np.rint(rate * (truth.n_items - truth.per_user)), dtype=np.int64)

    def _flipped(self, cells: Cells, draws: Draws) -> Cells:
        own = LOWEST_OWN_THETA + (1 - LOWEST_OWN_THETA) * draws.for_users(Purpose.THETA)
        theta = own[cells.user] if self.theta is None else self.theta
        group = group_of(cells.item, self.groups, cells.n_items)
        return cells.showing(
            cells.liked ^ (draws.for_groups(cells.user, group, self.groups) > theta)
        )


class Grouped(FlipAndFill):
    """Fakes fall evenly on the empty cells."""

    name: ClassVar[str] = "grouped"

    fake_values: Literal["even", "ratio"] = "even"
    """As many likes as dislikes, or the user's own ratio of the two (section 4.1)."""

    def _mask(self, truth: Cells, key: Key) -> Cells:
        return self._by_batches(truth, self._draws(truth, key), self._mask_users)

    def _mask_users(self, truth: Cells, draws: Draws) -> Cells:
        counts = self._fake_counts(truth, draws)
        fakes = even_fakes(truth, counts, draws)
        if self.fake_values == "even":
            release = self._flipped(truth, draws).joined(_with_likes(fakes, 0.5, draws))
        else:
            ratio = truth.sum_by_user(truth.liked) / np.maximum(truth.per_user, 1)
            release = self._flipped(truth.joined(_with_likes(fakes, ratio, draws)), draws)
        return self._checked(release, truth, counts)


def _with_likes(fakes: Cells, share: Floats | float, draws: Draws) -> Cells:
    """Make that share of each user's fakes likes. A coin settles the odd one."""
    counts = np.floor(share * fakes.per_user + draws.for_users(Purpose.ODD_FAKE)).astype(np.int64)
    return fakes.showing(fakes.top(draws.for_cells(Purpose.VALUE, fakes), counts))
