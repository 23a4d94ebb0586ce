import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from recleak.data.ratings import Ratings
from recleak.privacy.cell_ids import places_across
from recleak.privacy.cells import Cells
from tests.privacy.samples import truth


def test_a_repeated_pair_keeps_its_latest_rating_in_any_row_order():
    for rating, time in (([5, 1, 5], [1, 2, 3]), ([1, 5, 5], [2, 1, 3])):
        ratings = Ratings.from_columns(
            user=np.zeros(3, int), item=np.array([0, 0, 1]), rating=rating, time=time
        )
        assert Cells.of(ratings).liked.tolist() == [False, True]


@given(st.integers(0, 1000), st.integers(1, 50))
def test_top_agrees_with_a_stable_sort(seed, levels):
    cells, rng = truth().where(truth().user < 12), np.random.default_rng(seed)
    scores, counts = rng.integers(levels, size=len(cells)), rng.integers(-1, 40, cells.n_users)
    expected = np.zeros(len(cells), dtype=bool)
    for user in range(12):
        rows = np.flatnonzero(cells.user == user)
        expected[rows[np.argsort(-scores[rows], kind="stable")[: max(counts[user], 0)]]] = True
    assert np.array_equal(cells.top(scores, counts), expected)


def test_cells_are_found_within_a_grid_and_across_grids():
    cells = truth()
    some = cells.where(np.arange(len(cells)) % 3 == 1)
    assert np.array_equal(some.holds(cells), np.arange(len(cells)) % 3 == 1)
    chosen = np.arange(cells.n_users) % 2 == 1
    place, has_user = places_across(cells.of_users(chosen), cells)
    assert np.array_equal(has_user, chosen)
    assert np.array_equal(place >= 0, chosen[cells.user])
    assert np.array_equal(place[place >= 0], np.arange(chosen[cells.user].sum()))
