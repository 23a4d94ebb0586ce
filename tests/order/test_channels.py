from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import trust_cases as cases
from recleak.models.honest.model import fit_honest
from recleak.models.honest.outcome import Outcome
from recleak.order.channels.alignment import merged_places
from recleak.order.channels.features import Features
from recleak.order.channels.time import future_clues, past_clues
from recleak.order.leaderboard import Leaderboard, Move
from recleak.order.line import Line
from recleak.order.release import Release
from tests.order.synthetic import draft


@pytest.fixture(scope="module")
def fitted():
    clean = draft(2_000, 50, 60)
    release = Release.of(cases.in_sittings(clean, clean.key, np.random.default_rng(0))[0].split())
    return release, fit_honest(release.train, release.test, target="like", seed=0)


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 2)), min_size=1), st.integers(0, 6))
def test_windows_hold_the_rows_that_a_search_finds(rows, span):
    key, group = np.transpose(rows)
    line = Line(key, group, seed=0)
    last, coming, before = line.within_last(span), line.within_next(span), line.before(span)

    def held(window, row):
        place = line.place[row]
        return sorted(line.order[window.start[place] : window.stop[place]])

    for row in range(len(key)):
        gap = np.where(group == group[row], key - key[row], np.nan)
        assert held(line.tied, row) == list(np.flatnonzero(gap == 0))
        assert held(last, row) == list(np.flatnonzero((gap < 0) & (gap >= -span)))
        assert held(coming, row) == list(np.flatnonzero((gap > 0) & (gap <= span)))
        assert sorted(-gap[held(before, row)]) == sorted(-gap[gap < 0])[:span]


def test_surprises_match_a_plain_loop(fitted):
    release, model = fitted
    line = Line(release.time, release.user, seed=0)
    (surprises,) = Features(model, line).surprises(line.tied)
    for fold in model.folds:
        for place in fold.asks[:20]:
            row = model.asked[place]
            tied = (release.instants == release.instants[row]) & fold.known
            assert not fold.known[row]
            expected = fold.residual[tied].sum() / (tied.sum() + 1.5)
            assert surprises[place] == pytest.approx(expected, abs=1e-5)


def test_past_clues_ignore_ratings_of_the_same_instant_and_later(fitted):
    release, model = fitted
    moment = np.sort(release.time[model.asked])[len(model.asked) // 2]
    later = release.time >= moment
    folds = [replace(f, residual=np.where(later, -f.residual, f.residual)) for f in model.folds]
    changed = replace(model, folds=tuple(folds))
    until = release.time[model.asked] <= moment

    def moves(clues):
        before, after = (np.array(clues(release, m, 0).features) for m in (model, changed))
        return np.abs(before - after)[:, until].max()

    assert moves(past_clues) < 1e-5
    assert moves(future_clues) > 0.1


def test_two_files_in_order_of_time_are_merged_again():
    clean = draft()
    timed, _ = cases.in_sittings(clean, clean.key, np.random.default_rng(0))
    release = Release.of(timed.sorted_by(timed.rows.time).split())
    keys = release.train.position, release.test.position
    places = merged_places(keys, release.user, seed=0)[len(release.train) :]
    beside = np.rint(places).astype(int) - 1
    assert np.mean(release.train.time[beside] == release.test.time) > 0.9


def test_no_move_is_picked_by_the_labels_of_the_rows_that_it_changes():
    outcome = Outcome.of(draft(2_000, 50, 60).rows, "like")
    truth, users = np.random.default_rng(0).integers(2, size=800) * 1.0, np.arange(800) // 100
    board = Leaderboard(outcome, truth, users, 0, ranks_only=False, standard_errors=0)
    answers = Move("answers", 2 * truth - 1, (1.0,))
    of_one_user = replace(answers, change=answers.change * (users == 0))
    assert (board.climb(np.zeros(800), [[answers]]).score == answers.change).all()
    assert not board.climb(np.zeros(800), [[of_one_user]]).score.any()
