"""What gives decoys away, learnt from a masking whose truth is known."""

import numpy as np

from recleak.core.arrays import Floats
from recleak.privacy.cell_models.features import CellFeatures, training_sample
from recleak.privacy.cell_models.odds import OddsModel
from recleak.privacy.cells import Cells


def fit_discriminator(truth: Cells, masked: Cells, seed: int) -> tuple[CellFeatures, OddsModel]:
    """How much likelier than her other cells each of a user's cells is to be real."""
    rated = truth.per_user.astype(np.float64)
    features = CellFeatures(masked, rated, None, seed, item_to_item=True)
    sample = masked.where(training_sample(masked, seed))
    prior = prior_log_odds(masked, rated)[sample.user]
    return features, OddsModel.fit(features.of(sample), truth.holds(sample), offset=prior)


def prior_log_odds(masked: Cells, rated: Floats) -> Floats:
    """For each user, that any one of her cells is real."""
    return np.asarray(np.log((rated + 0.1) / (masked.per_user - rated + 0.1)))
