import polars as pl
import pytest

from tests.order.contract import ChannelContract
from tests.order.releases import (
    LIKED,
    clean,
    finding,
    hint,
    means,
    noise,
    place,
    small,
    two_files,
    with_cold,
)


class TestIds(ChannelContract):
    name = "ids"

    def leaky(self):
        return two_files(clean().with_columns(id=place(hint(clean()))))

    def scrambled(self):
        return two_files(clean().with_columns(id=place(noise(clean()))))

    def leaky_elsewhere(self):
        return two_files(clean().with_columns(id=place(noise(clean(), 2))).sort(hint(clean())))


def test_text_row_ids_sort_as_they_read_also_in_the_test_file_alone():
    number = place(pl.when("test").then(100 + hint(clean())).otherwise(noise(clean(), 2)))
    assert finding(clean().with_columns(id=pl.format("row{}", number)), "ids").verdict == "leak"


@pytest.mark.parametrize("role", ["user", "item"])
@pytest.mark.parametrize("are_new", [True, False])
def test_ids_in_order_of_outcome_are_a_leak(role, are_new):
    table = means(clean(), role).sort("mean")
    rows = (with_cold(clean(), role) if are_new else clean()).with_columns(
        pl.col(role).replace(table[role], range(len(table)))
    )
    assert finding(rows, "ids").verdict == "leak"


def test_hashes_for_ids_are_clean():
    hashed = (pl.format("x{}", pl.col(role).hash(1)).alias(role) for role in ("user", "item"))
    assert finding(clean().with_columns(hashed), "ids").verdict == "none-found"


def test_ids_that_run_late_after_a_like_are_a_leak():
    written = clean()["time"] + 30_000 * hint(clean())
    assert finding(clean().with_columns(id=place(written)), "ids").verdict == "leak"


def test_a_check_digit_is_a_leak():
    ids = 13 * place(noise(clean(), 2)) + 5 * (hint(clean()) > 0.5).cast(pl.Int64)
    assert finding(clean().with_columns(id=ids), "ids").verdict == "leak"


def test_as_many_likes_as_dislikes_for_each_test_user_are_a_leak():
    rows = clean().with_columns(liked=pl.col("rating") > 3)
    nth = pl.int_range(pl.len()).over("user", "liked")
    fewer = pl.min_horizontal(pl.col("liked").sum(), (~pl.col("liked")).sum()).over("user")
    found = finding(rows.with_columns(test=nth < fewer * 2 // 3).drop("liked"), "ids")
    assert found.verdict == "leak"
    assert "without regard" in found.fix


def test_repeated_test_dislikes_are_named_as_such():
    again = clean().filter("test", pl.col("rating") <= 3)[::4]
    found = finding(pl.concat([clean(), again]).sample(fraction=1, shuffle=True, seed=0), "ids")
    assert found.verdict == "leak"
    assert "repeated rows" in found.reason


def copied(rows):
    return pl.concat([rows, rows.filter("test").with_columns(test=False)])


@pytest.mark.parametrize("metric", ["auc", "error", "logloss", "rmse"])
def test_copied_rows_are_a_total_leak_over_an_ordinary_baseline(metric):
    found = finding(copied(small()), "ids", metric=metric)
    assert found.verdict == "leak"
    assert found.attacked == pytest.approx(1.0 if metric == "auc" else 0.0, abs=0.01)
    assert found.baseline == pytest.approx(
        finding(small(), "ids", metric=metric).baseline, abs=0.05
    )
    assert "Remove" in found.fix


def test_copies_with_new_times_are_still_copies():
    rows = copied(small()).with_columns(pl.col("time").shuffle(0))
    assert finding(rows, "ids").attacked > 0.99


@pytest.mark.parametrize(("changes", "verdict"), [(False, "leak"), (True, "inconclusive")])
def test_repeats_are_copies_only_if_the_rating_never_changes(changes, verdict):
    again = small().with_columns(pl.col("time", "test", *["rating"] * changes).shuffle(0))
    assert finding(pl.concat([small(), again]), "ids").verdict == verdict


@pytest.mark.parametrize(
    "hashed",
    [(pl.col("user") + pl.col("item")) % 5, (31 * pl.col("user") + pl.col("item")) % 8],
    ids=["sum", "polynomial"],
)
def test_dislikes_that_were_dropped_by_a_hash_of_both_ids_are_a_leak(hashed):
    assert finding(clean().filter(LIKED | (hashed > 0)), "ids").gain > 0.02
    assert finding(clean().filter(hashed > 0), "ids").verdict == "none-found"
