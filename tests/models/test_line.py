import numpy as np
import pytest

from recleak.core.codes import dense_codes
from recleak.models.line import Chain, Line
from recleak.models.line_kernels import means_nearby


def rows_in(line, window, row):
    place = line.place[row]
    return set(line.order[window.start[place] : window.stop[place]].tolist())


@pytest.mark.parametrize("unit", [1, 10**12, 0.5])
@pytest.mark.parametrize("regrouped", [False, True])
def test_windows_hold_the_rows_that_a_plain_search_finds(unit, regrouped):
    rng = np.random.default_rng(0)
    key, group = rng.integers(-6, 9, 80) * unit, rng.choice([-1, 3, 10**9], 80)
    line = Line(key, seed=1).by(group) if regrouped else Line(key, group, seed=1)
    for row in range(80):
        ahead, fellows = key - key[row], group == group[row]
        for window, wanted in (
            (line.tied, ahead == 0),
            (line.earlier, ahead < 0),
            (line.within_last(2 * unit), (ahead < 0) & (ahead >= -2 * unit)),
            (line.within_next(3 * unit), (ahead > 0) & (ahead <= 3 * unit)),
        ):
            assert rows_in(line, window, row) == set(np.flatnonzero(wanted & fellows).tolist())


def test_ties_do_not_keep_the_order_of_the_file():
    order = Line(np.zeros(2000, int), seed=0).order
    assert abs(np.corrcoef(order, np.arange(2000))[0, 1]) < 0.1


def test_a_chain_passes_over_the_rows_of_one_step():
    chain = Chain.of(np.arange(5), np.array([0, 0, 1, 0, 0]), steps=np.array([7, 7, 7, 8, 9]))
    assert chain.next.tolist() == [3, 3, 5, 4, 5]
    assert chain.previous.tolist() == [5, 5, 5, 1, 3]


def test_means_nearby_leave_out_the_place_itself():
    rng = np.random.default_rng(0)
    known = rng.random(30) < 0.7
    values, line = rng.normal(size=30) * known, Line(rng.integers(9, size=30), seed=0)
    windows = line.around(2), line.after(3)
    found = means_nearby(values, known, *map(np.array, zip(*windows, strict=True)), 1.5)
    for place in range(30):
        others = [at for w in windows for at in range(w.start[place], w.stop[place]) if at != place]
        wanted = values[others].sum() / (known[others].sum() + 3)
        assert found[place] == pytest.approx(wanted, abs=1e-6)


@pytest.mark.parametrize("values", [[], [5], [-128, 127] * 40, [3, -2, 3, 0]])
def test_dense_codes_agree_with_sorting(values):
    values = np.array(values, np.int8)
    for ours, theirs in zip(
        dense_codes(values), np.unique(values, return_inverse=True), strict=True
    ):
        assert ours.tolist() == theirs.tolist()
