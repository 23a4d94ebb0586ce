"""The chance that a user would like an item that she has not rated."""

import numpy as np
from scipy.special import expit

from recleak.core.arrays import Floats, Ints
from recleak.privacy.cell_models.features import training_sample
from recleak.privacy.cell_models.low_rank import LowRankModel
from recleak.privacy.cell_models.odds import OddsModel
from recleak.privacy.cells import Cells

_PRIOR_CELLS = 5.0


def like_chances(truth: Cells, empty: Cells, seed: int) -> Floats:
    """From the item's reputation, the user's generosity and her taste, each on what is left.

    The model is calibrated on true ratings, each of which is left out of its own features.
    """
    lean = truth.liked - np.float32(truth.liked.mean())
    item_totals = truth.sum_by_item(lean)
    reputation = _shrunk(item_totals[truth.item] - lean, truth.per_item[truth.item] - 1)
    left = lean - reputation
    user_totals = truth.sum_by_user(left)
    generosity = _shrunk(user_totals[truth.user] - left, truth.per_user[truth.user] - 1)
    left -= generosity
    taste = LowRankModel.fit(truth, left, seed)

    def features(cells: Cells, own: Floats, *columns: Floats) -> Floats:
        return np.vstack([*columns, taste.predict(cells, own)[1:3]]).T

    taught = training_sample(truth, seed)
    sample = truth.where(taught)
    columns = reputation[taught], generosity[taught], np.log(truth.per_item[sample.item])
    model = OddsModel.fit(features(sample, left[taught], *columns), sample.liked)
    of_items, of_users = _shrunk(item_totals, truth.per_item), _shrunk(user_totals, truth.per_user)

    def of_block(block: Cells) -> Floats:
        columns = of_items[block.item], of_users[block.user], np.log1p(truth.per_item[block.item])
        return np.asarray(expit(model.log_odds(features(block, np.zeros(len(block)), *columns))))

    return empty.map_blocks(of_block)


def _shrunk(total: Floats, count: Ints) -> Floats:
    return np.asarray(total / (count + _PRIOR_CELLS), dtype=np.float32)
