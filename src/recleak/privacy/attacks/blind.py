"""Unmask a release from the release alone.

The attacker knows the release and the scheme's settings, and has no outside data. Evenly drawn
fakes look just like empty cells, so a model of which cells are shown, fitted above a floor of beta,
is a calibrated model of which are real. Each pass weighs the cells by the last pass's beliefs.
"""

import numpy as np

from recleak.core import progress
from recleak.core.arrays import Floats
from recleak.core.seeds import spawn
from recleak.privacy.attacks import counts, stars
from recleak.privacy.attacks.base import SURE, Guess, sigmoid
from recleak.privacy.attacks.values import ValueReader
from recleak.privacy.cell_models.features import CellFeatures, Contrast, Margins
from recleak.privacy.cells import Cells
from recleak.privacy.schemes.base import NoiseModel

_PASSES = 3
_CONTRARY = 1e-3
"""However long her record, a user may simply disagree with everyone."""
_MANY_USERS = 100
"""With fewer, the mean of the users' own betas is too far from its expectation to enforce."""
_FEW_RATINGS = 1500
"""A model of taste overfits a release this small, and is only half believed."""


def attack_blind(release: Cells, noise: NoiseModel, *, seed: int) -> Guess:
    guess = attack_without_stars(release, noise, seed=seed)
    return use_stars(guess, noise, is_calibrated=True)[0] if release.is_graded else guess


def without_stars(release: Cells) -> Cells:
    """Likes and dislikes are read with the items. Stars are read apart, by a model of their own."""
    return release.showing(np.ones(len(release), dtype=bool)) if release.is_graded else release


def use_stars(guess: Guess, noise: NoiseModel, *, is_calibrated: bool) -> tuple[Guess, bool]:
    """Also says whether the values of the fakes give them away by themselves."""
    cells, log_odds = guess.cells, guess.log_odds
    if (marked := stars.read_marks(cells, log_odds)) is not None:
        log_odds = marked
    elif is_calibrated:
        log_odds = stars.learn_values(cells, log_odds)
    p_like = stars.likes_from_values(cells)
    if noise.groups is not None and noise.keep_probability < 1:
        p_like = ValueReader(cells, noise).p_like(log_odds)
    return Guess(cells, np.clip(log_odds, -SURE, SURE), p_like), marked is not None


def attack_without_stars(cells: Cells, noise: NoiseModel, *, seed: int) -> Guess:
    release = without_stars(cells)
    presence = first_look(release, noise, seed=seed)
    values: Floats | float = 0.0
    reader = ValueReader(release, noise)
    if noise.fill_rate > 0 and not noise.fakes_mimic:
        presence, values = _look_closer(release, noise, presence, reader, seed)
    log_odds = np.clip(presence + values, -SURE, SURE)
    if not release.has_values:
        return Guess(cells, log_odds)
    return Guess(cells, log_odds, _CONTRARY + (1 - 2 * _CONTRARY) * reader.p_like(presence))


def first_look(release: Cells, noise: NoiseModel, *, seed: int) -> Floats:
    """The log odds of being real, from each user's activity and each item's popularity."""
    if noise.fill_rate == 0:
        return np.full(len(release), SURE, dtype=np.float32)
    rated = counts.rated_counts(release, noise)
    if noise.fakes_mimic:
        odds = rated / np.maximum(release.per_user - rated, 1e-3)
        return np.repeat(np.log(odds, dtype=np.float32), release.per_user)
    margins = Margins(
        release, rated, fill_rate=noise.fill_rate, coins=counts.may_be_coins(release, noise)
    )
    return _learn(release, noise, margins, seed)


def _look_closer(
    release: Cells, noise: NoiseModel, plain: Floats, reader: ValueReader, seed: int
) -> tuple[Floats, Floats]:
    """The log odds of being real, in two parts: all but the cell's own value, and that value."""
    rated, coins = counts.rated_counts(release, noise), counts.may_be_coins(release, noise)
    values = reader.evidence(plain, rounds=2)
    belief, learnt = _use_counts(release, noise, plain + values, rated), None
    # A user's only rating leaves no others to show her taste.
    others = np.maximum(rated - 1, 0)
    trust = others / (others + 1) * others.sum() / (others.sum() + _FEW_RATINGS)

    def one_pass(weights: Floats, seed: int) -> Floats:
        features = CellFeatures(
            release, rated, weights, seed, fill_rate=noise.fill_rate, coins=coins
        )
        return _learn(release, noise, features, seed)

    def trusted(block: Cells, plain: Floats, learnt: Floats, earlier: Floats) -> Floats:
        return np.asarray(plain + trust.take(block.user) * ((learnt + earlier) / 2 - plain))

    with progress.task("Telling real from fake", _PASSES) as advance:
        for number in range(_PASSES):
            earlier, learnt = learnt, one_pass(sigmoid(belief), spawn(seed, "pass", number))
            presence = release.map_blocks(
                trusted, plain, learnt, learnt if earlier is None else earlier
            )
            del belief, earlier
            if number == 0:
                values = reader.evidence(presence, rounds=1)
            belief = _use_counts(release, noise, presence + values, rated)
            del presence
            advance(1)
    return belief - values, values


def _learn(release: Cells, noise: NoiseModel, features: Margins, seed: int) -> Floats:
    """Fit P(shown) = beta + (s - beta) P(rated), then apply Bayes's rule to each shown cell."""
    rates = counts.fill_rates(release, noise)
    model = Contrast.draw(release, seed).learn(features, rates)
    show_rate, betas = noise.show_rate, rates.astype(np.float32)

    def of_block(block: Cells) -> Floats:
        log_excess = np.clip(model.log_odds(features.of(block)), -30, 30)
        beta = betas.take(block.user)
        room = np.maximum(show_rate - beta, 1e-6) / (1 - beta)
        unrated = np.maximum(room - np.exp(log_excess) * (1 - show_rate), 0.05 * room)
        return np.asarray(log_excess + np.log((1 - beta) * show_rate / (unrated * beta)))

    return release.map_blocks(of_block)


def _use_counts(release: Cells, noise: NoiseModel, log_odds: Floats, rated: Floats) -> Floats:
    if noise.show_rate < 1:
        return log_odds
    halves = counts.fills_in_halves(release, log_odds)
    if counts.fills_exactly(release, noise, log_odds):
        return counts.match_counts(release, log_odds, rated, halves=halves)
    if noise.fill_varies and release.n_users > _MANY_USERS:
        log_odds = counts.match_total(release, log_odds, noise.fill_rate)
    believed = release.sum_by_user(sigmoid(log_odds))
    return counts.match_counts(release, log_odds, believed, halves=True) if halves else log_odds
