"""Each kind of planted leak is found and blamed rightly; no kind of clean release is flagged."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import trust_cases as cases
from recleak.data.loading import load_split
from recleak.data.ratings import Ratings
from recleak.order.audit import OrderSettings, audit_order
from tests.order.synthetic import draft

THREE = OrderSettings(channels=("time", "row-order", "ids"))


def flagged(release):
    result = audit_order(release.split(), THREE)
    return {finding.name for finding in result.findings if finding.verdict == "leak"}


def only(channel, release, **settings):
    settings = OrderSettings(channels=(channel,), **settings)
    return audit_order(release.split(), settings).finding(channel)


@pytest.mark.parametrize("kind", cases.PLANTED)
def test_a_planted_leak_is_blamed_on_its_channel_alone(kind):
    channel, plant = cases.PLANTED[kind]
    leaky, _ = cases.plant_worth(0.05, plant, draft(12_000, 240, 200), seed=2)
    assert flagged(leaky) == {channel}


@pytest.mark.parametrize("kind", cases.CLEAN)
def test_a_clean_release_is_not_flagged(kind):
    assert flagged(cases.CLEAN[kind](draft(12_000, 240, 200), np.random.default_rng(2))) == set()


def test_drift_is_measured_and_is_no_leak():
    finding = only("time", cases.drift(draft(), np.random.default_rng(2)), tolerance=0.008)
    assert finding.figures["whole"]["low"] > 0.008
    assert finding.figures["past_only"]["low"] > 0.008
    assert finding.verdict == "none-found"
    assert finding.high < finding.tolerance
    assert finding.attacked - finding.baseline == pytest.approx(finding.gain)


def test_the_same_instant_is_not_the_past():
    leaky, _ = cases.sittings_by_outcome(draft(), 0.6, np.random.default_rng(2))
    finding = only("time", leaky)
    assert finding.baseline == finding.figures["honest"]
    assert finding.figures["past_only"]["value"] < 0.2 * finding.gain
    assert "biases" in finding.figures["overtaking_models"]


def test_test_times_sorted_by_label_are_no_drift_even_after_a_cut():
    clean = draft(8_000, 160, 100)
    seconds = cases.rank(clean.hidden, clean.hidden & clean.rows.liked, clean.key)
    assert only("time", clean.timed(seconds)).verdict == "leak"


@pytest.mark.parametrize("metric", ["auc", "error", "logloss", "rmse"])
def test_copied_rows_are_a_total_leak_over_an_ordinary_baseline(metric):
    clean = draft(4_000, 80, 100)
    copied, _ = cases.copied_rows(clean, 1.0, np.random.default_rng(2))
    finding = only("ids", copied, metric=metric)
    assert finding.verdict == "leak"
    assert finding.attacked == pytest.approx(1.0 if metric == "auc" else 0.0, abs=0.001)
    assert finding.baseline == pytest.approx(only("ids", clean, metric=metric).baseline, abs=0.03)
    assert "Remove" in finding.fix


def test_copies_with_new_times_are_still_copies():
    copied, _ = cases.copied_rows(draft(4_000, 80, 100), 1.0, np.random.default_rng(2))
    assert only("ids", copied.timed(copied.key)).attacked > 0.999


@pytest.mark.parametrize(("changed", "verdict"), [(0.0, "leak"), (0.5, "inconclusive")])
def test_repeats_are_copies_only_if_the_rating_never_changes(changed, verdict):
    rng = np.random.default_rng(2)
    rows = draft(4_000, 80, 100).rows
    rows = rows.take(np.tile(np.arange(len(rows)), 2))
    rating = np.where(rng.random(len(rows)) < changed, rng.permutation(rows.rating), rows.rating)
    key = rng.permutation(len(rows))
    twice = cases.Draft(replace(rows, rating=rating), key % 5 == 0, key).timed(key)
    assert only("ids", twice).verdict == verdict


def test_one_file_given_as_both_parts_is_a_leak():
    split = draft(4_000, 80, 100).split()
    result = audit_order(replace(split, test=split.train), OrderSettings(channels=("ids",)))
    assert result.finding("ids").verdict == "leak"
    assert result.figures["test_row_shares"]["pair_in_training"] == 1


@pytest.mark.parametrize("layout", ["runs", "alternating", "either way within users"])
def test_a_test_file_grouped_by_label_is_found(layout):
    clean = draft(8_000, 160, 100)
    liked, user = clean.rows.liked, clean.rows.user
    nth = cases.rank(~clean.hidden, liked, clean.key) - liked * (clean.hidden & ~liked).sum()
    key = {
        "runs": np.random.default_rng(2).random(2 * len(nth))[2 * (nth // 40) + liked],
        "alternating": 2 * nth + liked,
        "either way within users": 2 * user + (liked ^ (user % 2 == 0)),
    }[layout]
    finding = only("row-order", clean.sorted_by(np.where(clean.hidden, key, 0), clean.key))
    assert finding.verdict == "leak"


def test_a_few_items_that_line_up_by_luck_are_no_leak_but_a_sorted_file_is():
    rng = np.random.default_rng(0)
    item, hidden = np.arange(1_500) % 3, np.arange(1_500) >= 1_000
    liked = rng.random(1_500) < np.where(hidden, 0.3 + 0.2 * item, 0.5)
    rows = Ratings.from_columns(user=np.arange(1_500), item=item, rating=liked * 1)
    by_item = cases.Draft(rows, hidden, cases.rank(item, rng.random(1_500)))
    assert only("row-order", by_item).verdict == "inconclusive"
    assert only("row-order", by_item.sorted_by(liked & hidden, by_item.key)).verdict == "leak"


def test_drift_within_items_is_no_leak_through_a_file_in_their_order_of_time():
    rng, count = np.random.default_rng(0), np.arange(3_000)
    liked = rng.random(3_000) < np.where(count < 2_000, 0.7, 0.7 - (count - 2_000) / 2_000)
    rows = Ratings.from_columns(user=count, item=count % 30, rating=liked * 1)
    release = cases.Draft(rows, count >= 2_000, cases.rank(rows.item, -count)).timed(count)
    finding = only("row-order", release)
    assert finding.figures["whole"]["low"] > 0.05
    assert finding.verdict != "leak"


def test_ml_100k_leaks_through_time_over_a_strong_baseline(real_data):
    home = real_data / "ml-100k"
    split = load_split(home / "u3.base", test=home / "u3.test")
    finding = audit_order(split, OrderSettings(channels=("time",))).finding("time")
    assert finding.verdict == "leak"
    assert finding.baseline > 0.80
    assert finding.gain > 0.011
    assert finding.figures["past_only"]["value"] < finding.gain / 2
