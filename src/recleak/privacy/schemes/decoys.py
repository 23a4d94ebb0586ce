"""Fakes that look like the user's own items, with values that she might have given.

If a user rates an item with probability r, and an unrated one becomes a fake with probability
c r / (1 - r), then a shown cell is real with probability 1 / (1 + c) whatever r is. So fakes are
drawn in proportion to the odds of the best model of the ratings that we have. Then a draft of the
release is attacked, and the draw is tilted towards whatever passed for real in it.
"""

from typing import ClassVar

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.privacy.batches import Batch, concatenated, map_batches
from recleak.privacy.cell_ids import coded_frame, from_frame, stacked_coded
from recleak.privacy.cell_models.discriminator import fit_discriminator
from recleak.privacy.cell_models.features import CellFeatures, Contrast
from recleak.privacy.cell_models.likes import like_chances
from recleak.privacy.cell_models.low_rank import LowRankModel
from recleak.privacy.cells import Cells
from recleak.privacy.keys.draws import Draws, Purpose
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes.base import NoiseModel
from recleak.privacy.schemes.grouped import FlipAndFill

_REHEARSALS = 2
_FINALISTS_PER_FAKE = 3
_CANDIDATES_PER_FAKE = 6
_BLOCK_CELLS = 1 << 22
_NEVER = np.finfo(np.float32).max
"""Later than any empty cell, and earlier than a rated one."""


class Decoys(FlipAndFill):
    """As many fakes for each user as `grouped` makes, and the same flips."""

    name: ClassVar[str] = "decoys"

    @property
    def noise(self) -> NoiseModel:
        return super().noise.model_copy(update={"fakes_mimic": True})

    def remember(self, key: Key, truth: Cells, release: Cells) -> None:
        super().remember(key, truth, release)
        # Flipping again with the same key restores the values as they were drawn.
        decoys = self._by_batches(
            release.where(~truth.holds(release)), self._draws(truth, key), self._flipped
        )
        new = decoys.where(~from_frame(key.decoys, truth).holds(decoys))
        key.decoys = stacked_coded([key.decoys, coded_frame(new, liked=new.liked)])

    def _mask(self, truth: Cells, key: Key) -> Cells:
        draws, earlier = self._draws(truth, key), from_frame(key.decoys, truth)
        counts, earlier = self._fake_counts(truth, draws), earlier.where(~truth.holds(earlier))
        kept = earlier.where(earlier.top(-draws.for_cells(Purpose.FILL, earlier), counts))
        if len(kept) < counts.sum():
            fresh = _choose(truth, kept, counts, draws)
            kept = kept.joined(fresh.showing(_plausible_likes(truth, fresh, draws)))
        release = self._by_batches(truth.joined(kept), draws, self._flipped)
        return self._checked(release, truth, counts)


def _choose(truth: Cells, kept: Cells, counts: Ints, draws: Draws) -> Cells:
    """The decoys that each user needs beside those that she keeps."""
    (finalists, lead), wanted = _race(truth, kept, counts, draws), counts - kept.per_user
    for _ in range(_REHEARSALS):
        draft = truth.joined(kept).joined(finalists.where(finalists.top(lead, wanted)))
        lead += _passes_for_real(truth, draft, finalists, draws.model_seed)
    return finalists.where(finalists.top(lead, wanted))


def _passes_for_real(truth: Cells, draft: Cells, finalists: Cells, seed: int) -> Floats:
    """Attack a draft, and say how well each finalist would pass for real in it."""
    features, model = fit_discriminator(truth, draft, seed)
    return features.log_odds(model, finalists)


def _race(truth: Cells, kept: Cells, counts: Ints, draws: Draws) -> tuple[Cells, Floats]:
    """Sequential Poisson sampling: each user's leading empty cells, by log odds over draw."""
    features = CellFeatures(truth, truth.per_user.astype(np.float64), None, draws.model_seed)
    model = Contrast.draw(truth, draws.model_seed).learn(features)
    usual = ((truth.per_item + 0.5) / len(truth)).astype(np.float32)

    def of_batch(batch: Batch) -> tuple[Cells, Floats]:
        own_draws, wanted = draws.of_batch(batch), counts[batch.users]
        near = _candidates(batch, features.low_rank, usual, wanted, own_draws)
        on_grid = truth.at(near.user + batch.users.start, near.item)
        lead = features.log_odds(model, on_grid) - np.log(own_draws.for_cells(Purpose.FILL, near))
        is_finalist = near.top(lead, _FINALISTS_PER_FAKE * wanted + 10) & ~kept.holds(on_grid)
        return near.where(is_finalist), lead[is_finalist].astype(np.float32)

    cost = _CANDIDATES_PER_FAKE * counts + 20
    parts, leads = zip(
        *map_batches(of_batch, truth, label="Drawing decoys", cost=cost), strict=True
    )
    return concatenated(list(parts), truth), np.concatenate(leads)


def _candidates(
    batch: Batch, taste: LowRankModel, usual: Floats, counts: Ints, draws: Draws
) -> Cells:
    """The same race under rough odds, which spares the full model most of the catalogue."""
    own, step = batch.cells, max(_BLOCK_CELLS // batch.cells.n_items, 1)
    wanted, pairs = np.minimum(_CANDIDATES_PER_FAKE * counts + 20, own.n_items) - 1, []
    for users in np.split(np.arange(own.n_users), range(step, own.n_users, step)):
        for user, odds in zip(users, taste.predict_rows(users + batch.users.start), strict=True):
            np.maximum(odds, 0, out=odds)
            odds += np.float32(0.2 * own.per_user[user] + 0.2) * usual
            lateness = draws.over_weights(Purpose.FILL, user, odds)
            lateness[own.item[own.starts[user] : own.starts[user + 1]]] = np.inf
            latest = min(np.partition(lateness, wanted[user])[wanted[user]], _NEVER)
            pairs.append(np.flatnonzero(lateness <= latest) + user * own.n_items)
    return own.at_pairs(np.concatenate(pairs))


def _plausible_likes(truth: Cells, fakes: Cells, draws: Draws) -> Bools:
    """Draw each value from a calibrated model of the item, the user and her taste."""
    chances = like_chances(truth, fakes, draws.model_seed)
    parts = map_batches(
        lambda batch: (
            draws.of_batch(batch).for_cells(Purpose.VALUE, batch.cells) < chances[batch.part]
        ),
        fakes,
        label="Drawing values",
    )
    return np.concatenate(parts)
