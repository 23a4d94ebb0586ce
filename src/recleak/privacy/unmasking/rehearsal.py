"""Attack fakes that mimic the user, with no true ratings to train on.

The attacker knows the release and the scheme. She takes the release for true, masks it again, and
learns what marks the fakes that she has just added.
"""

import numpy as np

from recleak.core.seeds import generator, spawn
from recleak.privacy.attacks.base import Guess
from recleak.privacy.attacks.counts import match_counts
from recleak.privacy.cell_models.discriminator import fit_discriminator, prior_log_odds
from recleak.privacy.cell_models.features import CellFeatures
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes import Scheme


def attack_by_rehearsal(blind: Guess, scheme: Scheme, *, seed: int) -> Guess:
    release, rated = blind.cells, blind.per_user
    # A stand-in for the truth, with as many ratings as each user is thought to have.
    luck = generator(seed, "rehearsal").random(len(release), dtype=np.float32)
    pretend = release.where(release.top_expected(luck, blind.p_real))
    key = Key.from_seed(spawn(seed, "rehearsal key"))
    model = fit_discriminator(pretend, scheme.mask(pretend, key), seed)[1]
    log_odds = CellFeatures(release, rated, None, seed, item_to_item=True).log_odds(model, release)
    log_odds += prior_log_odds(release, rated).astype(np.float32)[release.user]
    return Guess(release, match_counts(release, log_odds, rated, halves=False), blind.p_like)
