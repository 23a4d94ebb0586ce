import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import recleak
from recleak.cli.app import run
from recleak.tasks import rating
from tests.order.releases import START, audited, clean, finding, hint, small, two_files, verdicts

THREE = ("time", "row-order", "ids")


def test_few_rows_are_inconclusive_and_enough_are_an_all_clear():
    assert set(verdicts(audited(small(), *THREE)).values()) == {"inconclusive"}
    assert set(verdicts(audited(clean(), *THREE)).values()) == {"none-found"}


def test_neither_workers_nor_the_other_channels_change_a_finding():
    rows = small().sort(hint(small()))
    with recleak.workers(1):
        alone = finding(rows, "row-order")
    with recleak.workers(3):
        assert audited(rows, *THREE).finding("row-order") == alone


def test_all_findings_have_one_baseline():
    report = audited(small().sort(hint(small())))
    assert {found.baseline for found in report.findings} == {report.audits[0].figures["honest"]}


def test_the_honest_score_survives_shuffling_and_renumbering():
    other = clean().reverse().with_columns(pl.col("user", "item").hash(1) % 10**9)
    assert finding(other, "ids").baseline == pytest.approx(
        finding(clean(), "ids").baseline, abs=0.004
    )


def test_parts_that_share_no_ids_are_refused():
    rows = small().with_columns(pl.col("user", "item") + 999 * pl.col("test"))
    with pytest.raises(recleak.InputError, match="0% of"):
        audited(rows)


def test_large_data_is_sampled_by_user_and_says_so(monkeypatch):
    monkeypatch.setattr(rating, "MOST_ROWS", 3_000)
    report = audited(clean().sort(pl.col("rating") * pl.col("test")), "row-order")
    assert 2_800 < sum(report.audits[0].figures["rows_audited"].values()) <= 3_000
    assert any("drawn at random" in note for note in report.notes)
    assert report.finding("row-order").attacked > 0.99


def odd_tables():
    rng = np.random.default_rng(0)
    count = np.arange(600)
    plain = {"user": count % 30, "item": rng.integers(40, size=600), "rating": count % 7 % 2}
    plain["time"] = rng.integers(10**18, size=600)
    return {
        "tiny": {name: column[:60] for name, column in plain.items()},
        "one user": plain | {"user": 0 * count},
        "one item": plain | {"item": 0 * count},
        "a new user in every row": plain | {"user": count},
        "one time": plain | {"time": 0 * count},
        "times before 1970": plain | {"time": -plain["time"]},
        "rare likes": plain | {"rating": (count % 40 == 0) * 1},
        "many repeats": plain | {"item": count % 4, "time": None},
        "huge ratings": plain | {"rating": 1e9 + 1e6 * (count % 7)},
    }


@pytest.mark.parametrize("metric", ["auc", "rmse"])
@pytest.mark.parametrize("kind", odd_tables())
def test_odd_but_valid_data_gives_findings(kind, metric):
    report = audited(recleak.Ratings.from_columns(**odd_tables()[kind]), *THREE, metric=metric)
    assert tuple(verdicts(report)) == THREE
    assert "none-found" not in verdicts(report).values()


def test_overlaps_are_counted():
    rows = pl.DataFrame(
        {
            "user": [1, 1, 2, 1, 2, 2, 3],
            "item": [7, 8, 7, 7, 8, 9, 9],
            "rating": [1, 5, 1, 5, 1, 5, 1],
            "time": START + np.array([10, 30, 20, 10, 25, 40, 5]),
            "test": [False] * 3 + [True] * 4,
        }
    )
    assert audited(pl.concat([rows] * 4), "ids").audits[0].figures["test_row_shares"] == {
        "pair_in_training": 0.25,
        "later_training": 0.75,
        "later_training_of_user": 0.25,
        "later_training_of_item": 0.5,
        "tied_with_training": 0.25,
        "cold_user": 0.25,
        "cold_item": 0.5,
    }


def test_the_sorting_of_a_file_is_described_with_its_tie_breaks():
    rows = small().sort(
        pl.col("user") * ~pl.col("test"), pl.col("rating") * ~pl.col("test"), hint(small())
    )
    note = audited(rows, "ids").notes[0]
    assert "training file is sorted by user, then the answer; the test file is not sorted" in note


@pytest.mark.parametrize("bad", [{"tolerance": 0}, {"exploration": 2}, {"metric": 3}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(recleak.InputError, match=next(iter(bad))):
        recleak.OrderSettings(**bad)


def test_an_unknown_channel_is_refused_with_the_known_ones():
    with pytest.raises(recleak.InputError, match=r"no channel 'clock'.*time, row-order"):
        audited(small(), "clock")


def test_the_command_reports_a_leak(tmp_path, capsys):
    small().sort("rating").drop("test").write_csv(tmp_path / "data.csv")
    command = ["order", str(tmp_path / "data.csv"), "--channel", "row-order", "--metric", "logloss"]
    assert run([*command, "--json", "--fail-on-leak"]) == 1
    (found,) = json.loads(capsys.readouterr().out)["findings"]
    assert (found["name"], found["metric"]) == ("row-order", "logloss")


class OddPositions(recleak.Channel):
    name = "odd positions"

    def features(self, public, baseline, seed):
        position = np.concatenate([public.train.position, public.test.position])
        return recleak.Features(learnt=[position[baseline.candidates.row] % 2])

    def null(self, public, rng):
        return public.shuffled("position", rng)


class Brier(recleak.Metric):
    name = "brier"

    def terms(self, answers, predictions):
        return (predictions - answers.labels) ** 2


def test_a_channel_and_a_metric_of_ones_own():
    split = two_files(small())
    train, test = (
        replace(part, position=2 * part.position + part.liked) for part in (split.train, split.test)
    )
    found = finding(replace(split, train=train, test=test), OddPositions(), metric=Brier())
    assert (found.name, found.metric, found.verdict) == ("odd positions", "brier", "leak")
    assert found.attacked < 0.01 < 0.15 < found.baseline
    assert finding(split, OddPositions(), metric=Brier()).gain == 0
