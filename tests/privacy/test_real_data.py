from functools import cache

import numpy as np
import pytest
from scipy.sparse.linalg import svds

from recleak.data.loading import load, load_item_numbers
from recleak.privacy.attacks.blind import attack_blind
from recleak.privacy.attacks.paper import mark_by_popularity
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.scoring import auc_within_users, calibration_error, car_and_caf
from recleak.privacy.evaluation.trial import run_trial
from recleak.privacy.schemes import Decoys, Grouped
from tests.privacy.samples import KEY


@cache
def cells_of(path):
    return Cells.of(load(path))


def test_the_papers_attack_reaches_its_published_car(real_data):
    truth = cells_of(real_data / "ml-100k")
    votes = load_item_numbers(real_data / "ml-100k-imdb-votes.csv", truth.item_ids)
    release = Grouped().mask(truth, KEY)
    car, caf = car_and_caf(truth.holds(release), mark_by_popularity(release, 0.03, votes))
    assert 0.84 < car < 0.86
    assert caf == pytest.approx(0.67, abs=0.015)


@pytest.mark.parametrize(
    ("name", "beta", "least_car"),
    [
        ("ml-100k", 0.01, 0.965),
        ("ml-100k", 0.03, 0.927),
        ("ml-100k", 0.1, 0.85),
        ("filmtrust", 0.03, 0.92),
    ],
)
def test_the_blind_attack_is_strong_and_calibrated(real_data, name, beta, least_car):
    truth, scheme = cells_of(real_data / name), Grouped(beta=beta)
    release = scheme.mask(truth, KEY)
    guess, real = attack_blind(release, scheme.noise, seed=0), truth.holds(release)
    assert car_and_caf(real, release.top_expected(guess.log_odds, guess.p_real))[0] > least_car
    assert np.mean((guess.p_like[real] > 0.5) == truth.liked) > (0.93 if name == "ml-100k" else 0.9)
    assert calibration_error(guess.p_real, real) < 0.03
    assert calibration_error(guess.p_like[real], truth.liked) < 0.04


def test_decoys_hold_against_every_attacker_in_either_direction(real_data):
    truth, scheme = cells_of(real_data / "ml-100k"), Decoys()
    release = scheme.mask(truth, KEY)
    trial = run_trial(truth, release, scheme.noise, seed=0)
    shown = release.matrix(np.ones(len(release)))
    left, strength, right = svds(shown, 20, rng=0)
    together = (shown.T @ shown).toarray()
    cosine = together / np.sqrt(np.outer(together.diagonal(), together.diagonal()))
    grids = (left * strength @ right, shown @ cosine)
    scores = [
        *(guess.log_odds for guess in trial.guesses.values()),
        *(grid[release.user, release.item] for grid in grids),
        release.liked,
        release.signs * release.sum_by_item(release.signs)[release.item] - 1,
    ]
    assert all(
        0.35 < auc_within_users(release, truth.holds(release), each) < 0.65 for each in scores
    )
