"""What every masking scheme offers, and what it does to a cell in the eyes of an attacker."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.errors import InputError, RecleakError
from recleak.core.limits import MAX_MASKED_CELLS
from recleak.core.settings import Frozen, Settings
from recleak.privacy.batches import concatenated, map_batches
from recleak.privacy.cells import Cells
from recleak.privacy.keys.draws import Draws
from recleak.privacy.keys.key import Key

SIGMAS = 7
"""A count this far from its mean comes by chance about once in a trillion releases."""
_MOST_FAKES_PER_RATING, _MOST_FAKES = 3, 40_000_000
"""For defaults. On a wide catalogue, a fixed share of the empty cells would bury the ratings."""


class NoiseModel(Frozen):
    """A scheme's public settings, in the terms that attacks and recommenders share."""

    fill_rate: float
    """The mean chance that an unrated cell is shown (beta)."""
    fill_varies: bool = False
    """Each user draws her own fill rate, between 0 and twice the mean."""
    fill_exact: bool | None = True
    """A user fills just that share, as against tossing a coin for each cell. None if unknown."""
    fakes_mimic: bool = False
    """Fakes are drawn from the user's taste, not evenly from the catalogue."""
    show_rate: float = 1.0
    """The chance that a real rating is shown at all."""
    keep_probability: float
    """The mean chance that a shown real rating has its true value (theta)."""
    groups: int | None
    """The number of runs of items that are inverted together (M); None if each cell is alone."""
    fakes_per_rating: float | None = None
    fakes_per_user: int | None = None

    def fake_counts(self, release: Cells) -> Floats | None:
        """How many of each user's shown cells are fakes, where one of those two rules tells."""
        if self.fakes_per_rating is not None:
            share = self.fakes_per_rating / (1 + self.fakes_per_rating)
            return np.asarray(np.rint(share * release.per_user))
        if self.fakes_per_user is not None:
            return np.asarray(np.clip(release.per_user - 1.0, 0, self.fakes_per_user))
        return None


class Scheme(Settings):
    """A way to mask ratings. Its fields are the options that a user may set."""

    name: ClassVar[str]
    invents_users: ClassVar[bool] = False
    shows_stars: ClassVar[bool] = False

    implicit: bool = False
    """The data has no ratings, so neither has the release. `suited_to` sets this."""

    def suited_to(self, truth: Cells) -> Self:
        """This scheme, with the settings that were not given fitted to the data."""
        is_implicit = truth.rating is None and bool(truth.liked.all())
        return self.model_copy(update={"implicit": is_implicit})

    def mask(self, truth: Cells, key: Key) -> Cells:
        """The release. One key and one truth always give the same."""
        self.check_size(truth)
        release = self._mask(truth, key)
        return release.showing(np.ones(len(release), dtype=bool)) if self.implicit else release

    def remember(self, key: Key, truth: Cells, release: Cells) -> None:
        """Put in the key what a later release of these users will need."""

    def digest(self, truth: Cells) -> str:
        """A name for all that a release takes from these ratings, whatever their order."""
        state = hashlib.blake2b(digest_size=16)
        state.update(json.dumps([truth.user_ids.to_list(), truth.item_ids.to_list()]).encode())
        for _, block in truth.blocks():
            state.update((2 * block.pairs + block.liked).astype("<i8").data)
        if self.shows_stars and truth.rating is not None:
            state.update(np.ascontiguousarray(truth.rating, "<f8").data)
        return state.hexdigest()

    def together(self, releases: int) -> Self:
        """Settings at which one release gives away as much as so many with fresh noise."""
        return self

    def fits(self, truth: Cells) -> bool:
        return bool(self.expected_cells(truth).sum() <= MAX_MASKED_CELLS)

    def check_size(self, truth: Cells) -> None:
        if not self.fits(truth):
            cells = self.expected_cells(truth).sum()
            raise InputError(
                f"Masking {truth.n_users:,} users by {truth.n_items:,} items with {self} would "
                f"make about {cells:,.0f} cells, and the limit is {MAX_MASKED_CELLS:,}. Ask for "
                "fewer fakes, or use --scheme synthetic."
            )

    def expected_cells(self, truth: Cells) -> Floats:
        """How many cells each user is expected to show."""
        noise, rated = self.noise, truth.per_user
        return np.asarray(noise.show_rate * rated + noise.fill_rate * (truth.n_items - rated))

    @property
    def options(self) -> dict[str, Any]:
        """The name, every number, and the variants that are switched on."""
        variants = self.model_dump(exclude_defaults=True)
        settings = self.model_dump(exclude_none=True).items()
        used = {k: v for k, v in settings if k in variants or not isinstance(v, bool | str)}
        return {"scheme": self.name, **used}

    def __str__(self) -> str:
        shown = {name: value for name, value in self.options.items() if name != "implicit"}
        _, *settings = (f"{name.replace('_', '-')} {value}" for name, value in shown.items())
        return f"{self.name} ({', '.join(settings)})"

    @classmethod
    def candidates(cls, truth: Cells) -> list[Self]:
        """The settings that a sweep tries, from the mildest."""
        return []

    @property
    @abstractmethod
    def noise(self) -> NoiseModel: ...

    @abstractmethod
    def _mask(self, truth: Cells, key: Key) -> Cells: ...

    def _by_batches(
        self, truth: Cells, draws: Draws, mask: Callable[[Cells, Draws], Cells]
    ) -> Cells:
        """For a masking that treats each user alone."""
        parts = map_batches(
            lambda batch: mask(batch.cells, draws.of_batch(batch)),
            truth,
            label="Masking",
            cost=self.expected_cells(truth),
        )
        return concatenated(parts, truth)

    def _require_count(self, what: str, found: float, expected: float, slack: float = 0) -> None:
        """A fault in the drawing must never pass for a masking."""
        if abs(found - expected) > slack:
            raise RecleakError(
                f"{self} gave {found:,.0f} {what} where {expected:,.0f} were due, so no release "
                "was made. This is a fault in recleak or its installation: please report it."
            )


def fill_rate_for(truth: Cells, fakes_per_rating: float) -> float:
    """The share of empty cells that makes about so many fakes, to two digits and at most 0.6."""
    empty = max(truth.n_users * truth.n_items - len(truth), 1)
    return float(f"{min(fakes_per_rating * len(truth) / empty, 0.6):.2g}")


def highest_default_fill_rate(truth: Cells) -> float:
    return fill_rate_for(truth, min(_MOST_FAKES_PER_RATING, _MOST_FAKES / max(len(truth), 1)))


def group_of(item: Ints, groups: int, n_items: int) -> Ints:
    """Cut the sorted catalogue into runs: item j of m is in group j * M // m."""
    return np.asarray(np.multiply(item, groups, dtype=np.int64) // n_items)
