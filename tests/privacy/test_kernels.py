"""The compiled attacks against plain NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from recleak.data.ratings import NANOSECONDS
from recleak.privacy.attacks.base import Guess
from recleak.privacy.attacks.kernels import add_kind, fit_runs
from recleak.privacy.attacks.linkage import AuxiliaryKnowledge, link
from recleak.privacy.attacks.membership import closest_rows
from recleak.privacy.cell_models.kernels import add_weight_within
from recleak.privacy.cell_models.low_rank import LowRankModel
from tests.privacy import oracle
from tests.privacy.samples import tasteful, truth


@pytest.fixture
def cells():
    return truth(tasteful(60, 40))


def test_linkage_with_dates_equals_the_likelihood_ratio_at_each_count(cells):
    fortnight = np.random.default_rng(0).integers(-2, 2, len(cells))
    cells = replace(cells, time=fortnight * 14 * 86_400 * NANOSECONDS)
    own = np.flatnonzero(cells.user == cells.per_user.argmax())[:4]
    turn = np.array([2, 0, 3, 1])
    facts = AuxiliaryKnowledge(1, np.zeros(4, int), turn, cells.item[own], None, cells.time[own])
    found = link(Guess.believing(cells), facts, [1, 4], "dates", show_rate=0.9)
    shows = (cells.item == cells.item[own, None]) & (fortnight == fortnight[own, None])
    chance = np.array([cells.sum_by_user(each) for each in shows]) / cells.per_user
    evidence = np.log1p(9 * chance / chance.mean(axis=1, keepdims=True))
    for count, matches in zip((1, 4), found, strict=True):
        scores = evidence[turn < count].sum(axis=0)
        assert matches.scores[0] == pytest.approx(np.sort(scores)[::-1][:8], rel=1e-4)
        assert np.array_equal(matches.rows[0] >= 0, matches.scores[0] > 0)


def test_the_closest_rows_have_the_highest_correlation(cells):
    grid = oracle.dense(cells)
    shown = np.hstack([grid == 1, grid == -1])
    rate = (shown.sum(axis=0) + 1) / (len(shown) + 2)
    standard = (shown - rate) / np.sqrt(rate * (1 - rate))
    standard /= np.linalg.norm(standard, axis=1, keepdims=True)
    correlation = np.where(shown @ shown.T, standard @ standard.T, -np.inf)
    best = np.sort(correlation)[:, ::-1][:, :8]
    expected = np.where(np.isinf(best), 0, best)
    assert closest_rows(cells, cells).scores == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("runs", [[0, 1, 2, 3], [0, 2, 5], [0, 900, 2000]])
def test_the_flips_of_a_users_runs_are_weighed_without_underflow(runs):
    rng, runs, keep = np.random.default_rng(0), np.array(runs), 0.7
    real, lean = rng.random(runs[-1], np.float32), rng.random(runs[-1], np.float32) - 0.5
    p_kept, fit, sums = np.empty_like(real), np.empty(1), np.zeros((5, runs[-1]), np.float32)
    fit_runs(runs, np.array([0, len(runs) - 1]), real, lean, keep, p_kept, fit)
    add_kind(runs[[0, -1]], np.float32([0.25]), real, lean, p_kept, sums)
    terms = np.log(0.5 + np.outer([0.8, -0.8], real * lean))
    of_runs = np.add.reduceat(terms, runs[:-1], axis=1) + np.log([[keep], [1 - keep]])
    assert fit[0] == pytest.approx(logsumexp(of_runs, axis=0).sum(), rel=1e-5)
    with_cell = np.repeat(of_runs, np.diff(runs), axis=1)
    assert sums[0] == pytest.approx(0.25 * expit(np.subtract(*with_cell)), abs=1e-4)
    without_cell = expit(np.subtract(*(with_cell - terms)))
    assert sums[1] / (sums[1] + sums[2]) == pytest.approx(without_cell, abs=1e-4)


def test_the_weight_near_a_cell_is_that_of_its_window(cells):
    weights = np.random.default_rng(0).random(len(cells), np.float32)
    asked = cells.at_pairs(np.arange(0, 60 * 40, 7))
    window = np.abs(np.subtract.outer(np.arange(40), np.arange(40))) <= 3
    expected = (cells.matrix(weights) @ window)[asked.user, asked.item]
    near = np.zeros(len(asked), np.float32)
    add_weight_within(cells.starts, cells.item, weights, asked.user, asked.item, 3, near)
    assert near == pytest.approx(expected, abs=1e-5)


def test_the_low_rank_model_projects_each_row_on_the_leading_axes_of_other_folds(cells):
    model = LowRankModel.fit(cells, np.ones(len(cells)), 0)
    rows, own = cells.matrix().toarray(), model.fold == 0
    evened = rows[~own] * (rows[~own].sum(axis=1, keepdims=True) + 1) ** -0.25
    assert abs(np.linalg.svd(evened)[2][0] @ model.items[0, :, 0]) == pytest.approx(1, abs=1e-3)
    assert model.users[own] == pytest.approx(rows[own] @ model.items[0], abs=1e-4)
    finest = model.predict(cells, np.zeros(len(cells)))[-1]
    leverage = model.leverage[model.fold[cells.user], cells.item, -1]
    expected = model.predict_rows(np.arange(60))[cells.user, cells.item] / (1 - leverage).clip(0.1)
    assert finest == pytest.approx(expected, abs=1e-4)
