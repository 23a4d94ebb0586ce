import math

import numpy as np
import polars as pl
import pytest

from recleak.core.errors import InputError
from recleak.data.io.writing import to_frame
from recleak.data.loading import load
from recleak.data.ratings import Ratings
from recleak.mask.build import mask
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.epsilon import lower_bound, measure_epsilon
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes import SCHEMES, Decoys, Grouped, Ldp, make_scheme
from tests.privacy import oracle
from tests.privacy.samples import KEY, ratings_of, tasteful, truth


def masked(frame, scheme, seed=7, **options):
    return mask(frame, scheme=scheme, seed=seed, attack=False, keep_ids=True, **options).ratings


def share_kept(before, after):
    return len(before.join(after, on=before.columns)) / len(before)


@pytest.mark.parametrize("name", SCHEMES)
class TestEveryScheme:
    def test_a_key_gives_one_sorted_release_whatever_the_row_order(self, name):
        frame = to_frame(tasteful())
        release = masked(frame, name)
        assert release.equals(masked(frame.sample(fraction=1, shuffle=True, seed=1), name))
        assert release.columns == ["user", "item", "rating"]
        assert name == "padded" or set(release["rating"]) == {0, 1}
        pairs = release.select(pl.col("user").rle_id() * 1000 + pl.col("item").cast(int))
        assert (pairs.to_series().diff().drop_nulls() > 0).all()

    def test_the_size_of_a_batch_changes_nothing(self, name, monkeypatch):
        whole = masked(tasteful(), name)
        monkeypatch.setattr("recleak.privacy.batches.BATCH_CELLS", 2000)
        assert masked(tasteful(), name).equals(whole)

    def test_with_no_key_no_two_releases_agree(self, name):
        first, second = (masked(tasteful(), name, seed=None) for _ in range(2))
        assert share_kept(first, second) < 0.9

    def test_an_implicit_log_gives_a_release_with_no_ratings(self, name):
        frame = to_frame(tasteful()).select("user", "item")
        for log in (frame, frame.with_columns(rating=1)):
            release = masked(log, name)
            assert release.columns == ["user", "item"]
            assert len(release.join(frame, ["user", "item"], "anti")) > 100

    def test_defaults_make_few_fakes_on_a_wide_catalogue(self, name):
        rng = np.random.default_rng(0)
        user, item = rng.integers(2000, size=(2, 4000))
        wide = Ratings.from_columns(user=user, item=item, rating=rng.integers(2, size=4000))
        assert len(masked(wide, name)) < 4.3 * 4000

    @pytest.mark.parametrize("grid", [[[1, -1]], [[1], [-1]], [[1, -1, 0], [0, 1, 1]]])
    def test_tiny_grids_work(self, name, grid):
        options = {"ldp": {"epsilon": 0.5}, "grouped": {"beta": 0.9}, "decoys": {"beta": 0.9}}
        release = masked(ratings_of(np.array(grid)), name, **options.get(name, {}))
        assert release.select("user", "item").is_unique().all()


@pytest.mark.parametrize("name", [name for name in SCHEMES if not SCHEMES[name].invents_users])
class TestEverySchemeOfRealUsers:
    def test_the_noise_model_tells_the_truth(self, name):
        cells = truth()
        scheme = make_scheme(name).suited_to(cells)
        release, noise = scheme.mask(cells, KEY), scheme.noise
        assert len(release) == pytest.approx(scheme.expected_cells(cells).sum(), rel=0.02)
        place = release.places(cells)
        assert (place >= 0).mean() == pytest.approx(noise.show_rate, abs=0.01)
        kept = (release.liked[place] == cells.liked)[place >= 0]
        assert kept.mean() == pytest.approx(noise.keep_probability, abs=0.06)

    def test_ids_come_back_unchanged(self, name):
        ids = ["007", "7", "NA", "=1+1", "9007199254740993", "é"]
        frame = pl.DataFrame({"user": ids * 6, "item": sorted(ids * 6), "rating": [1, 5] * 18})
        release = masked(frame, name)
        assert set(release["user"]) == set(release["item"]) == set(ids)

    def test_too_many_cells_are_refused_before_any_is_made(self, name):
        ids = np.arange(120_000)
        wide = Ratings.from_columns(user=ids, item=ids, rating=ids % 2)
        options = {"ldp": {"epsilon": 4}, "padded": {"fakes": 5000}}.get(name, {"beta": 0.03})
        with pytest.raises(InputError, match="limit is 150,000,000"):
            masked(wide, name, **options)


def starred():
    frame = to_frame(tasteful())
    return frame.with_columns(rating=1 + 3 * pl.col("rating") + pl.int_range(pl.len()) % 2)


@pytest.mark.parametrize("options", [{"ratio": 0.5}, {"fakes": 7}])
def test_padding_adds_so_many_fakes_with_the_users_mean(options):
    real = starred()
    release = masked(real, "padded", **options)
    assert len(release.join(real.cast({"rating": float}), release.columns)) == len(real)
    fakes = release.join(real, ["user", "item"], "anti").group_by("user").agg(pl.len(), "rating")
    users = fakes.join(real.group_by("user").agg(n=pl.len(), mean=pl.mean("rating")), "user")
    for _, count, values, rated, mean in users.rows():
        assert count == options.get("fakes", round(0.5 * rated))
        assert values == pytest.approx([mean] * count, abs=1e-3)


def test_rounds_wear_the_fakes_and_the_noise_away():
    cells, found = Cells.of(load(starred())), []
    for rounds in (1, 2, 16):
        scheme = make_scheme("padded", fakes=30, star_noise=1, rounds=rounds).suited_to(cells)
        release = scheme.mask(cells, KEY)
        errors = release.rating[release.places(cells)] - cells.rating
        found.append((len(release) - len(cells), errors.std()))
    twice = (30**2 / (150 - cells.per_user)).sum()
    expected = [(30 * 300, 1), (twice, 0.5**0.5), (0, 0.25)]
    assert np.array(found) == pytest.approx(np.array(expected), rel=0.06)


def test_ldp_on_an_implicit_log_has_two_states():
    cells = Cells.of(tasteful().without_ratings())
    shown = oracle.dense(Ldp(epsilon=1).suited_to(cells).mask(cells, KEY))
    rates = [shown[oracle.dense(cells) == state].mean() for state in (0, 1)]
    assert rates == pytest.approx([1 / (1 + math.e), math.e / (1 + math.e)], abs=0.015)


@pytest.mark.parametrize("kind", [Grouped, Decoys])
def test_groups_flip_whole_and_each_user_fills_her_share(kind):
    cells = truth()
    grid, shown = oracle.dense(cells), oracle.dense(kind(groups=4, beta=0.1).mask(cells, KEY))
    for group in range(4):
        agreement = (grid * shown)[:, np.arange(150) * 4 // 150 == group]
        assert not ((agreement > 0).any(axis=1) & (agreement < 0).any(axis=1)).any()
    plain = oracle.mask(grid, beta=0.1, rng=np.random.default_rng(0))
    assert np.array_equal((shown != 0).sum(axis=1), (plain != 0).sum(axis=1))


def test_even_fakes_are_half_likes_and_spread_over_the_empty_cells():
    grid = oracle.dense(truth())
    fakes = oracle.dense(Grouped(beta=0.2).mask(truth(), KEY)) * (grid == 0)
    assert np.abs(fakes.sum(axis=1)).max() == 1
    empty = (grid == 0).sum(axis=0)
    misses = ((fakes != 0).sum(axis=0) - 0.2 * empty) / np.sqrt(0.16 * empty)
    assert 0.8 < misses.std() < 1.2


def test_ratio_fakes_keep_each_users_like_rate():
    cells = truth()
    release = Grouped(theta=1, beta=0.3, fake_values="ratio").mask(cells, KEY)
    wanted = cells.sum_by_user(cells.liked) / cells.per_user * release.per_user
    assert np.abs(release.sum_by_user(release.liked) - wanted).max() <= 1


def test_own_betas_and_thetas_are_uniform():
    cells = truth()
    release = Grouped(beta_max=0.4, theta_per_user=True, groups=150).mask(cells, KEY)
    betas = (release.per_user - cells.per_user) / (150 - cells.per_user)
    assert np.quantile(betas, [0, 0.25, 0.75, 1]) == pytest.approx([0, 0.1, 0.3, 0.4], abs=0.03)
    kept = cells.sum_by_user(release.liked[release.places(cells)] == cells.liked) / cells.per_user
    assert kept.mean() == pytest.approx(0.755, abs=0.03)
    assert kept[cells.per_user > 20].std() > 0.13


def test_ldp_shows_each_state_as_often_as_its_proof_says():
    cells = truth()
    grid, shown = oracle.dense(cells), oracle.dense(Ldp(epsilon=1).mask(cells, KEY))
    table = [[np.mean(shown[grid == true] == seen) for seen in (-1, 0, 1)] for true in (-1, 0, 1)]
    assert np.array(table) == pytest.approx((1 + (math.e - 1) * np.eye(3)) / (math.e + 2), abs=0.03)


@pytest.mark.parametrize("epsilon", [0.3, 1, 4])
def test_the_measured_epsilon_is_just_below_the_proven_one(epsilon):
    bound, ceiling = measure_epsilon(Ldp(epsilon=epsilon), seed=0, alpha=0.001)
    assert epsilon - 0.15 < bound <= epsilon < ceiling


def test_the_measure_exposes_a_scheme_with_no_epsilon():
    assert measure_epsilon(Grouped(), seed=0)[0] > 4
    assert lower_bound(1300, 2000) == pytest.approx(0.541, abs=0.001)
    assert lower_bound(0, 10) == lower_bound(5, 10) == 0


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("nope", {}, "no scheme named"),
        ("grouped", {"beta": 3}, "beta should be less than 1"),
        ("grouped", {"theta": float("nan")}, "theta"),
        ("grouped", {"groups": 0}, "groups"),
        ("decoys", {"beta": 0.1, "beta_max": 0.2}, "not both"),
        ("grouped", {"theta": 0.7, "theta_per_user": True}, "not both"),
        ("ldp", {"beta": 0.1}, "no setting beta"),
        ("padded", {"ratio": 1, "fakes": 2}, "not both"),
        ("ldp", {"epsilon": 0}, "epsilon"),
    ],
)
def test_bad_settings_are_named(name, options, message):
    with pytest.raises(InputError, match=message):
        make_scheme(name, **options)


def test_a_key_and_a_seed_exclude_each_other():
    with pytest.raises(InputError, match="not both"):
        mask(tasteful(), scheme="grouped", key=Key.fresh(), seed=1)
