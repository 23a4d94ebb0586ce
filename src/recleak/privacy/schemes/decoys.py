"""Fakes that look like the user's own items, with values that she might have given.

If a user rates an item with probability r, and an unrated one becomes a fake with probability
c r / (1 - r), then a shown cell is real with probability 1 / (1 + c) whatever r is. So fakes are
drawn in proportion to the odds of the best model of the ratings that we have. Then a draft of the
release is attacked, and the draw is tilted towards whatever passed for real in it.
"""

from typing import ClassVar

import numpy as np
import polars as pl
from scipy.special import expit

from recleak.core import progress
from recleak.core.arrays import Bools, Floats, Ints
from recleak.privacy.cell_models.features import CellFeatures, Contrast, training_sample
from recleak.privacy.cell_models.low_rank import LowRankModel
from recleak.privacy.cell_models.odds import OddsModel
from recleak.privacy.cells import Cells
from recleak.privacy.keys.draws import Draws, Purpose
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes.base import NoiseModel
from recleak.privacy.schemes.grouped import FlipAndFill

_REHEARSALS = 2
_FINALISTS_PER_FAKE = 3
_CANDIDATES_PER_FAKE = 6
_BLOCK_CELLS = 1 << 21
_PRIOR_CELLS = 5.0


class Decoys(FlipAndFill):
    """As many fakes for each user as `grouped` makes, and the same flips."""

    name: ClassVar[str] = "decoys"

    @property
    def noise(self) -> NoiseModel:
        return super().noise.model_copy(update={"fakes_mimic": True})

    def remember(self, key: Key, truth: Cells, release: Cells) -> None:
        super().remember(key, truth, release)
        # Flipping again with the same key restores the values as they were drawn.
        decoys = self._flipped(release.where(~truth.holds(release)), self._draws(truth, key))
        new = decoys.where(~truth.at_ids(*key.decoys).holds(decoys))
        key.decoys = pl.concat([key.decoys, new.frame(liked=new.liked)])

    def _mask(self, truth: Cells, key: Key) -> Cells:
        draws, earlier = self._draws(truth, key), truth.at_ids(*key.decoys)
        counts, earlier = self._fake_counts(truth, draws), earlier.where(~truth.holds(earlier))
        kept = earlier.where(earlier.top(-draws.for_cells(Purpose.FILL, earlier), counts))
        if len(kept) < counts.sum():
            fresh = _choose(truth, kept, counts, draws)
            kept = kept.joined(fresh.showing(_plausible_likes(truth, fresh, draws)))
        return self._checked(self._flipped(truth.joined(kept), draws), truth, counts)


def _choose(truth: Cells, kept: Cells, counts: Ints, draws: Draws) -> Cells:
    """The decoys that each user needs beside those that she keeps."""
    finalists, lead = _race(truth, counts, draws)
    is_new, wanted = ~kept.holds(finalists), counts - kept.per_user
    finalists, lead = finalists.where(is_new), lead[is_new]
    for _ in range(_REHEARSALS):
        draft = kept.joined(finalists.where(finalists.top(lead, wanted)))
        features, tells = _learn_tells(truth, draft, draws)
        lead = lead + features.log_odds(tells, finalists)
    return finalists.where(finalists.top(lead, wanted))


def _race(truth: Cells, counts: Ints, draws: Draws) -> tuple[Cells, Floats]:
    """Sequential Poisson sampling: each user's leading empty cells, by log odds over draw."""
    features = CellFeatures(
        truth, truth.per_user.astype(np.float64), np.ones(len(truth)), draws.model_seed
    )
    model = Contrast.draw(truth, draws.model_seed).learn(features)
    step = max(_BLOCK_CELLS // truth.n_items, 1)
    blocks = np.split(np.arange(truth.n_users), range(step, truth.n_users, step))
    pairs, leads = [], []
    with progress.task("Drawing decoys", len(blocks)) as advance:
        for users in blocks:
            near = _candidates(truth, features.low_rank, users, counts[users], draws)
            draw = draws.for_cells(Purpose.FILL, near)
            lead = features.log_odds(model, near) - np.log(draw)
            kept = near.top(lead, _FINALISTS_PER_FAKE * counts + 10)
            pairs.append(near.pairs[kept])
            leads.append(lead[kept])
            advance(1)
    return truth.at_pairs(np.concatenate(pairs)), np.concatenate(leads)


def _learn_tells(truth: Cells, fakes: Cells, draws: Draws) -> tuple[CellFeatures, OddsModel]:
    """Attack a draft: learn how much likelier than her other cells each is to be real."""
    draft = truth.joined(fakes)
    rated = truth.per_user.astype(np.float64)
    features = CellFeatures(draft, rated, np.ones(len(draft)), draws.model_seed, item_to_item=True)
    sample = draft.where(training_sample(draft, draws.model_seed))
    prior = np.log((rated + 0.1) / (fakes.per_user + 0.1))[sample.user]
    return features, OddsModel.fit(features.of(sample), truth.holds(sample), offset=prior)


def _candidates(
    truth: Cells, taste: LowRankModel, users: Ints, counts: Ints, draws: Draws
) -> Cells:
    """The same race under rough odds, which spares the full model most of the catalogue."""
    usual = ((truth.per_item + 0.5) / len(truth)).astype(np.float32)
    rough = np.maximum(taste.predict_rows(users), 0)
    rough += np.outer(0.2 * truth.per_user[users].astype(np.float32) + 0.2, usual)
    lateness = draws.over_weights(Purpose.FILL, users, rough)
    rated = slice(truth.starts[users[0]], truth.starts[users[-1] + 1])
    lateness[truth.user[rated] - users[0], truth.item[rated]] = np.inf
    wanted = np.minimum(_CANDIDATES_PER_FAKE * counts + 20, truth.n_items) - 1
    cut = [np.partition(row, last)[last] for row, last in zip(lateness, wanted, strict=True)]
    latest = np.minimum(cut, np.finfo(np.float32).max)[:, None]
    return truth.at_pairs(np.flatnonzero(lateness <= latest) + users[0] * truth.n_items)


def _plausible_likes(truth: Cells, fakes: Cells, draws: Draws) -> Bools:
    """Draw each value from a calibrated model of the item, the user and her taste."""
    lean = truth.liked - truth.liked.mean()
    both = truth.joined(fakes)
    real = truth.holds(both)

    def among_real(values: Floats) -> Floats:
        spread = np.zeros(len(both))
        spread[real] = values
        return spread

    raters = both.others_of_item(real)
    reputation = both.others_of_item(among_real(lean)) / (raters + _PRIOR_CELLS)
    left = among_real(lean - reputation[real])
    generosity = both.others_of_user(left) / (both.others_of_user(real) + _PRIOR_CELLS)
    left = among_real((left - generosity)[real])
    taste = LowRankModel.fit(truth, left[real], draws.model_seed).predict(both, left)[1:3].T
    features = np.column_stack([reputation, generosity, np.log1p(raters), taste])
    sample = real & training_sample(both, draws.model_seed)
    model = OddsModel.fit(features[sample], both.liked[sample])
    chance = expit(model.log_odds(features[~real]))
    return np.asarray(draws.for_cells(Purpose.VALUE, fakes) < chance)
