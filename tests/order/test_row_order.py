import numpy as np
import polars as pl
import pytest

from tests.order.contract import ChannelContract
from tests.order.releases import (
    LIKED,
    START,
    audited,
    clean,
    finding,
    hint,
    in_sittings,
    means,
    noise,
    one_file,
    place,
    two_files,
    verdicts,
    with_cold,
)


class TestRowOrder(ChannelContract):
    name = "row-order"

    def leaky(self):
        return two_files(clean().sort(hint(clean())))

    def scrambled(self):
        return two_files(clean())

    def leaky_elsewhere(self):
        return two_files(in_sittings(clean(), hint(clean(), 2)))


def in_test(key):
    return pl.when("test").then(key).otherwise(0)


NTH = pl.int_range(pl.len()).over("test", LIKED)
LEAKS = {
    "the test file alone": lambda rows: two_files(rows.sort(in_test(hint(rows)))),
    "within each user": lambda rows: two_files(rows.sort("user", in_test(hint(rows)))),
    "runs": lambda rows: two_files(rows.sort(in_test((NTH // 40 * 2 + LIKED).hash(1) % 9999))),
    "alternating": lambda rows: two_files(rows.sort(in_test(2 * NTH + LIKED))),
    "either way within users": lambda rows: two_files(
        rows.sort("user", in_test(LIKED ^ (pl.col("user") % 2 == 0)))
    ),
    "ties in time": lambda rows: one_file(
        in_sittings(rows, noise(rows, 2)).sort("time", hint(rows))
    ),
    "one file as a clock": lambda rows: one_file(
        in_sittings(rows, hint(rows, 2)).sort("time", maintain_order=True).drop("time")
    ),
    "two files as a clock": lambda rows: two_files(
        in_sittings(rows, hint(rows, 2)).sort("time", maintain_order=True).drop("time")
    ),
}
CLEAN = {
    "sorted by ids": lambda rows: two_files(rows.sort("user", "item")),
    "one file by item": lambda rows: one_file(rows.sort("item", maintain_order=True)),
    "only training by rating": lambda rows: two_files(
        rows.sort(pl.col("rating") * ~pl.col("test"))
    ),
    "cold users": lambda rows: two_files(with_cold(rows, "user").sort("user", "item")),
    "in time, with row ids": lambda rows: one_file(
        in_sittings(rows, noise(rows)).sort("time", "item").with_row_index("id")
    ),
    "a table of mean ratings": lambda rows: two_files(rows, items=means(rows, "item")),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_found(kind):
    assert finding(LEAKS[kind](clean()), "row-order").verdict == "leak"


@pytest.mark.parametrize("kind", CLEAN)
def test_ordinary_structure_is_cleared(kind):
    report = audited(CLEAN[kind](clean()), "time", "row-order", "ids", tolerance=0.01)
    assert set(verdicts(report).values()) == {"none-found"}


def test_a_guess_that_the_test_labels_picked_is_called_an_upper_bound():
    assert "upper bound" in finding(LEAKS["the test file alone"](clean()), "row-order").reason


def test_a_few_items_that_line_up_by_luck_are_no_leak_but_a_sorted_file_is():
    count = np.arange(1_500)
    item, test = count % 3, count >= 1_000
    liked = np.random.default_rng(0).random(1_500) < np.where(test, 0.3 + 0.2 * item, 0.5)
    rows = pl.DataFrame({"user": count, "item": item, "rating": liked * 1, "test": test})
    assert finding(rows.sort("item", noise(rows)), "row-order").verdict == "inconclusive"
    assert finding(rows.sort(in_test("rating"), noise(rows)), "row-order").verdict == "leak"


def test_a_test_file_sorted_within_users_is_not_blamed_on_the_recommender():
    rows = clean().drop("time")
    rows = rows.sort("user", pl.when("test").then(hint(rows, 1.5)).otherwise(noise(rows, 2)))
    report = audited(rows, "row-order", "logging-policy")
    assert [each.verdict for each in report.findings] == ["leak", "inconclusive"]
    assert "order of the test rows" in report.findings[1].reason


@pytest.mark.parametrize("strength", [1, 0])
def test_line_ends_that_follow_the_labels_are_a_leak(tmp_path, strength):
    rows = clean().with_row_index("id").with_columns(windows=hint(clean(), strength) > 1)
    train, test = rows.filter(~pl.col("test")), rows.filter("test")
    train.select("id", "user", "item", "rating").write_csv(tmp_path / "train.csv")
    test.select("id", "rating").write_csv(tmp_path / "solution.csv")
    lines = test.select("id", "user", "item", "windows").rows()
    text = "".join(
        f"{n},{user},{item}" + "\r" * is_windows + "\n" for n, user, item, is_windows in lines
    )
    (tmp_path / "test.csv").write_bytes(f"id,user,item\n{text}".encode())
    found = finding(tmp_path, "row-order")
    assert found.verdict == ("leak" if strength else "none-found")
    assert ("one program" in found.fix) == bool(strength)


def test_drift_within_items_is_no_leak_through_a_file_in_their_order_of_time():
    count = np.arange(3_000)
    liked = np.random.default_rng(0).random(3_000) < np.minimum(0.7, 1.7 - count / 2_000)
    rows = pl.DataFrame({"user": count, "item": count % 30, "rating": liked * 1})
    rows = rows.with_columns(time=START + count, test=count >= 2_000)
    found = finding(rows.sort("item", -place(pl.col("time"))), "row-order")
    assert found.figures["null_gain"] > 0.05
    assert found.verdict != "leak"


def test_a_quick_return_after_a_like_is_a_leak_of_the_order_alone():
    rows = clean().drop("time").with_columns(pause=(-0.6 * hint(clean())).exp())
    pause = pl.col("pause")
    rows = rows.sort(((pause.cum_sum() - pause) / pause.sum()).over("user"), noise(rows, 2))
    rows = rows.drop("pause").with_columns(test=pl.int_range(pl.len()) > 0.7 * pl.len())
    assert verdicts(audited(rows, "row-order", "ids")) == {"row-order": "leak", "ids": "none-found"}
