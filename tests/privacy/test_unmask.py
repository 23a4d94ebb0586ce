import numpy as np
import polars as pl
import pytest

from recleak import Key, mask, unmask
from recleak.core.errors import InputError
from recleak.data.io.writing import to_frame
from recleak.metrics.auc import auc
from recleak.privacy.evaluation.scoring import calibration_error
from tests.privacy import oracle
from tests.privacy.samples import foreign_release, published, tasteful, truth

KNOWN = {"theta": 0.65, "groups": 3, "beta": 0.1}


def settings_of(result):
    return {setting.name: (setting.value, setting.source) for setting in result.settings}


def real_auc(rows, result):
    return auc(rows["real"].to_numpy(), result.guesses["p_real"].to_numpy()[: len(rows)])


def test_settings_are_read_off_a_foreign_file_and_rows_keep_their_order():
    rows = foreign_release(size=(500, 500), theta=0.7, groups=4)
    result = unmask(published(rows))
    assert settings_of(result) == {
        "beta": (pytest.approx(0.1, abs=0.01), "estimated"),
        "theta": (pytest.approx(0.7, abs=0.05), "estimated"),
        "groups": (4, "estimated"),
    }
    assert result.guesses.columns == ["user", "item", "p_real", "p_like"]
    assert result.guesses.select("user", "item").equals(rows.select("user", "item").cast(str))
    real, liked = rows["real"].to_numpy(), rows["liked"].to_numpy()
    assert real_auc(rows, result) > 0.85
    assert calibration_error(result.guesses["p_real"].to_numpy(), real) < 0.05
    assert np.mean((result.guesses["p_like"].to_numpy() > 0.5)[real] == liked[real]) > 0.85
    assert result.audit.finding("who-rated-what").verdict == "inconclusive"


def test_a_beta_for_each_user_is_noticed():
    result = unmask(published(foreign_release(size=(500, 500), beta_max=0.4)), theta=0.65, groups=3)
    assert settings_of(result)["beta_max"] == (pytest.approx(0.4, abs=0.06), "estimated")


def test_a_coin_for_each_fake_is_not_taken_for_an_exact_count():
    grid, rng = oracle.dense(truth()), np.random.default_rng(0)
    shown = np.where(grid, grid, rng.choice([0, 1, -1], grid.shape, p=[0.8, 0.1, 0.1]))
    user, item = np.nonzero(shown)
    rows = pl.DataFrame({"user": user, "item": item, "rating": 1 * (shown[user, item] > 0)})
    p_real = unmask(rows, theta=1, groups=1, beta=0.2).guesses["p_real"].to_numpy()
    assert calibration_error(p_real, grid[user, item] != 0) < 0.03


def test_truth_scores_the_attack_and_changes_no_guess():
    rows = published(foreign_release())
    scored = unmask(rows, truth=tasteful(), **KNOWN)
    assert scored.guesses.equals(unmask(rows, **KNOWN).guesses)
    finding = scored.audit.finding("who-rated-what")
    assert finding.verdict == "leak"
    assert scored.audit.figures["expected_car"] == pytest.approx(finding.figures["car"], abs=0.03)


@pytest.mark.parametrize(
    "order", ["fakes last in file", "fakes last in user", "fakes first, sorted"]
)
def test_an_order_that_tells_is_found_and_used(order, monkeypatch):
    monkeypatch.setattr("recleak.privacy.batches.BATCH_CELLS", 3000)
    monkeypatch.setattr("recleak.privacy.unmasking.files.MAX_ATTACKED_CELLS", 5000)
    rows = foreign_release(order=order)
    result = unmask(published(rows), **KNOWN)
    assert result.audit.finding("row-order").verdict == "leak"
    assert real_auc(rows, result) > 0.995


@pytest.mark.parametrize("order", ["shuffled", "sorted", "by popularity"])
def test_an_order_that_does_not_tell_raises_no_alarm(order):
    result = unmask(published(foreign_release(order=order)), **KNOWN)
    assert result.audit.finding("row-order").verdict == "none-found"


def test_decoys_put_last_get_no_all_clear():
    release = mask(
        tasteful(), scheme="decoys", seed=7, keep_ids=True, attack=False, beta=0.15
    ).ratings
    real = to_frame(tasteful()).select("user", "item", real=True)
    rows = release.join(real, ["user", "item"], "left").sample(fraction=1, shuffle=True, seed=0)
    rows = published(rows.sort(pl.col("real").is_null(), maintain_order=True))
    options = {"scheme": "decoys", **KNOWN, "beta": 0.15}
    assert unmask(rows, **options).audit.finding("row-order").verdict != "none-found"
    assert unmask(rows, truth=tasteful(), **options).audit.finding(
        "row-order"
    ).attacked == pytest.approx(1)


def test_an_order_tells_even_where_fakes_are_rare():
    rows = foreign_release(order="fakes last in user", beta=0.004)
    result = unmask(published(rows), truth=tasteful(), theta=0.65, groups=3, beta=0.004)
    assert result.audit.finding("row-order").verdict == "leak"


def test_redrawn_decoys_cancel_with_no_setting_given():
    releases = [
        mask(tasteful(), scheme="decoys", seed=seed, keep_ids=True, attack=False, beta=0.1).ratings
        for seed in (1, 2)
    ]
    assert (
        unmask(releases, theta=0.65, groups=3).audit.finding("repeated-releases").verdict == "leak"
    )


def test_times_that_tell_are_found():
    rows = foreign_release(order="sorted")
    time = (
        pl.when("real")
        .then(1_500_000_000 + pl.int_range(pl.len()).shuffle(0))
        .otherwise(1_700_000_000)
    )
    result = unmask(rows.select("user", "item", "rating", time=time), **KNOWN)
    verdicts = [result.audit.finding(name).verdict for name in ("row-order", "time")]
    assert verdicts == ["none-found", "leak"]


def test_redrawn_fakes_cancel():
    first, second = foreign_release(0), foreign_release(1).filter(pl.col("user") > 20)
    result = unmask([published(first), published(second)], **KNOWN)
    assert len(result.guesses) == len(first) + len(second)
    assert result.audit.finding("repeated-releases").verdict == "leak"
    assert real_auc(first, result) > 0.97


def test_a_kept_key_does_not_cancel_as_the_data_grows():
    frame = to_frame(tasteful())
    key = Key.from_seed(7)
    earlier = frame.filter((pl.int_range(pl.len()) % 25 > 0) | pl.col("item").is_first_distinct())
    releases = [
        mask(part, scheme="grouped", key=key, attack=False, accept_leak=True, beta=0.1).ratings
        for part in (earlier, frame)
    ]
    result = unmask(releases, **KNOWN)
    assert result.audit.finding("repeated-releases").verdict == "none-found"


def test_decoys_are_recognised_and_not_overrated():
    release = mask(
        tasteful(), scheme="decoys", seed=7, keep_ids=True, attack=False, beta=0.15
    ).ratings
    result = unmask(release, theta=0.65, groups=3, beta=0.15)
    assert "attacked as decoys" in " ".join(result.audit.notes)
    assert result.guesses["p_real"].sum() == pytest.approx(len(tasteful()), rel=0.03)
    with pytest.raises(InputError, match="Give --beta"):
        unmask(release, scheme="decoys")


def test_epsilon_is_estimated_for_ldp():
    release = mask(tasteful(), scheme="ldp", seed=7, attack=False, epsilon=2).ratings
    value, source = settings_of(unmask(release, scheme="ldp"))["epsilon"]
    assert (value, source) == (pytest.approx(2, abs=0.15), "estimated")


def test_a_beta_that_the_file_contradicts_is_pointed_out():
    result = unmask(published(foreign_release()), theta=0.65, groups=3, beta=0.5)
    assert "fewer cells" in " ".join(result.audit.notes)


@pytest.mark.parametrize("options", [{}, {"beta": 0.3}, {"beta_max": 0.5}, {"scheme": "ldp"}])
@pytest.mark.parametrize(
    "rows",
    [
        [("a", "x", 1)],
        [("a", "x", 0), ("a", "x", 0), ("a", "y", 0)],
        [(str(n), str(n), n % 2) for n in range(12)],
    ],
)
def test_tiny_files_get_probabilities(rows, options):
    result = unmask(pl.DataFrame(rows, ["user", "item", "rating"], orient="row"), **options)
    chances = result.guesses.select("p_real", "p_like").to_numpy()
    assert chances.shape == (len(rows), 2)
    assert np.all((chances >= 0) & (chances <= 1))


def test_wrong_files_are_refused():
    rows = published(foreign_release())
    strangers = rows.with_columns(pl.col("user") + 1000)
    with pytest.raises(InputError, match="ids match"):
        unmask(rows, truth=strangers)
    with pytest.raises(InputError, match="share no user"):
        unmask([rows.head(50), strangers.head(50)], **KNOWN)
