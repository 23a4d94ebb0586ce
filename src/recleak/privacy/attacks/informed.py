"""The attacker who knows the scheme and trains on it.

She holds the release, the scheme's settings, and the true ratings of some users. From those users
she learns what a real rating looks like under this very masking, whatever the scheme, and then
attacks the others. She is never scored on a user whose ratings she holds.
"""

import numpy as np
from scipy.special import logit

from recleak.core.arrays import Bools, Floats, Ints
from recleak.models.boosting import BoostedTrees
from recleak.privacy.attacks.base import SURE, Guess, Knowledge, sigmoid
from recleak.privacy.attacks.counts import rated_counts
from recleak.privacy.attacks.stars import value_features
from recleak.privacy.attacks.values import ValueReader
from recleak.privacy.cell_models.features import LOW_RANK_COLUMNS, CellFeatures, training_sample
from recleak.privacy.cell_models.odds import OddsModel
from recleak.privacy.cells import Cells

_PRIOR_CELLS = 3.0


class InformedAttacker:
    """Made once from the release alone, and then called with each set of true ratings."""

    def __init__(self, knowledge: Knowledge) -> None:
        release, noise, blind = knowledge.release, knowledge.noise, knowledge.blind
        self._asked, self._seed = knowledge.asked, knowledge.seed
        rated, beta = rated_counts(release, noise), noise.fill_rate
        features = CellFeatures(
            release, rated, blind.p_real, self._seed, fill_rate=beta, item_to_item=True
        )
        values = ValueReader(release, noise).read(blind.log_odds, rounds=2)
        place, fit = release.places(self._asked), features.of(self._asked)
        self._fold, self._blind = features.low_rank.fold, _at(blind.log_odds, place, -SURE)
        self._p_like = _at(blind.likes, place, 0.5)
        self._columns = [self._blind, self._p_like, fit, np.diff(fit[:, LOW_RANK_COLUMNS])]
        self._columns.append(_at(values.p_shown_value, place, 0.5))
        self._value = _at(release.stars, place, 0)
        if release.is_graded:
            self._columns.append(value_features(release)[place])

    def __call__(self, known: Cells) -> Guess:
        asked = self._asked
        is_known, place = (known.per_user > 0)[asked.user], known.places(asked)
        real, liked = place >= 0, np.append(known.liked, False)[place]
        raters, likes = self._by_item(real), self._by_item(liked)
        expected = self._by_item(is_known * sigmoid(self._blind))
        trained = is_known.copy()
        trained[is_known] = training_sample(asked.where(is_known), self._seed)

        surplus = np.log((raters + _PRIOR_CELLS) / (expected + _PRIOR_CELLS))
        columns, log_odds = [*self._columns, surplus, raters], self._blind
        if 0 < real[trained].mean() < 1:
            features = np.column_stack([column[trained] for column in columns])
            trees = BoostedTrees(leaves=31).fit(features, real[trained], "binary")

            def of_block(block: Cells, scored: Bools, *columns: Floats) -> Floats:
                scores = np.zeros(len(block))
                if scored.any():
                    scores[scored] = trees(np.column_stack(columns)[scored])
                return scores

            log_odds = np.where(is_known, log_odds, asked.map_blocks(of_block, ~is_known, *columns))

        reputation = (likes + _PRIOR_CELLS * known.liked.mean()) / (raters + _PRIOR_CELLS)
        base_odds = logit(np.clip(np.column_stack([self._p_like, reputation]), 1e-3, 1 - 1e-3))
        base_odds = np.column_stack([base_odds, self._value])
        model = OddsModel.fit(base_odds[trained & real], liked[trained & real])
        return Guess(
            asked,
            log_odds,
            asked.map_blocks(lambda _, odds: sigmoid(model.log_odds(odds)), base_odds),
        )

    def _by_item(self, values: Floats | Bools) -> Floats:
        """Sum over other folds of users. Leaving out the cell alone would give its label away."""
        asked = self._asked
        pool = (self._fold * asked.n_items)[asked.user] + asked.item
        others = asked.sum_by_item(values)[asked.item] - np.bincount(pool, values)[pool]
        return np.asarray(np.maximum(others, 0), dtype=np.float32)


def _at(values: Floats | Bools, place: Ints, missing: float) -> Floats:
    return np.append(values.astype(np.float32), np.float32(missing))[place]
