import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import recleak
from recleak.cli.app import run
from recleak.core import progress
from tests.harden.helpers import harden, restored, verdicts


@pytest.fixture(scope="module")
def moody():
    """Ratings whose mood changes every ten minutes of a user's one hour, sorted by rating."""
    rng = np.random.default_rng(0)
    user, place = np.divmod(np.arange(12_000), 60)
    mood = rng.normal(size=1200)[user * 6 + place // 10]
    item = rng.permuted(np.tile(np.arange(60), (200, 1)), axis=1).ravel()
    liked = mood + rng.normal(size=60)[item] + rng.normal(size=12_000) > 0
    time = 1_599_955_200 + 3600 * user + 60 * place
    rows = pl.DataFrame({"user": user, "item": item, "rating": 1 + 4 * liked, "time": time})
    return rows.sort("rating")


@pytest.fixture(scope="module")
def small(moody):
    return moody.filter(pl.col("user") < 20).sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture(scope="module")
def hardened(moody, tmp_path_factory):
    return harden(moody, tmp_path_factory.mktemp("out") / "c")


def test_planted_leaks_are_closed_by_the_mildest_change(hardened):
    before, after = verdicts(hardened.before), verdicts(hardened.report)
    assert (before["time"], before["row-order"]) == ("leak", "leak")
    assert {after["time"], after["row-order"], after["ids"]} == {"none-found"}
    assert hardened.time == "hour"


def test_the_public_folder_holds_no_label_and_no_secret(hardened):
    public = hardened.folder / "public"
    names = {path.name for path in public.iterdir()}
    assert names == {"train.csv", "test.csv", "sample_submission.csv", "README.md"}
    assert pl.read_csv(public / "test.csv").columns == ["id", "user", "item", "time"]
    assert pl.read_csv(public / "sample_submission.csv")["label"].n_unique() == 1
    assert json.loads((hardened.folder / "private/report.json").read_text())["seed"] is None


def test_the_maps_lead_back_to_every_row_and_its_label(hardened, moody):
    private = hardened.folder / "private"
    solution, rows = (pl.read_csv(private / name) for name in ("solution.csv", "row_map.csv"))
    source = moody.with_columns(pl.col("time") // 3600 * 3600)
    tested = source[rows["original"] - 1]
    assert restored(hardened, "test.csv").drop("id").equals(tested.drop("rating"))
    assert (solution["label"] == (tested["rating"] > 3)).all()
    every = pl.concat([restored(hardened, "train.csv"), tested])
    assert every.sort(pl.all()).equals(source.sort(pl.all()))
    assert dict(solution["Usage"].value_counts().iter_rows()) == {"Public": 720, "Private": 1680}


def test_copies_of_test_rows_go_even_if_stamped_earlier(small, tmp_path):
    earlier = small.with_columns(pl.col("time") - 1)
    result = harden(earlier, tmp_path / "c", test=small.head(240), time="drop")
    assert [change.training_rows_removed for change in result.changes] == [0, 240]
    train, test = (pl.read_csv(tmp_path / f"c/public/{name}.csv") for name in ("train", "test"))
    assert train.join(test, on=["user", "item"]).is_empty()
    with pytest.raises(recleak.InputError, match="100% of the training rows repeat"):
        harden(small, tmp_path / "d", test=small)


def test_a_cut_in_time_keeps_earlier_visits_as_history(small, tmp_path):
    visits = small.with_columns(pl.col("item") % 10, time=pl.int_range(1200) + 1_600_000_000)
    harden(visits, tmp_path / "c", time="split")
    train, test = (pl.read_csv(tmp_path / f"c/public/{name}.csv") for name in ("train", "test"))
    assert (len(train), len(test)) == (960, 240)
    assert train["time"].max() < test["time"].min()


def test_only_an_unscored_competition_is_replaced(small, tmp_path):
    folder = tmp_path / "c"
    (tmp_path / "mine/public").mkdir(parents=True)
    (tmp_path / "mine/public/train.csv").write_text("mine")
    with pytest.raises(recleak.InputError, match="harden did not write"):
        harden(small, tmp_path / "mine", overwrite=True)

    harden(small, folder, time="drop", seed=None)
    first = (folder / "private/user_map.csv").read_text()
    with pytest.raises(recleak.InputError, match="already exists"):
        harden(small, folder)
    harden(small, folder, time="drop", seed=None, overwrite=True)
    assert (folder / "private/user_map.csv").read_text() != first

    def score_once(label, total):
        if not recleak.board(folder).standings:
            recleak.score(folder, folder / "public/sample_submission.csv", team="early")
        return progress.silent(label, total)

    with (
        progress.listening(score_once),
        pytest.raises(recleak.InputError, match="holds recorded scores"),
    ):
        harden(small, tmp_path / "nope/../c", time="drop", overwrite=True)
    assert len(recleak.board(folder).standings) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c", "mine"]


def test_a_leak_is_written_only_if_accepted_and_the_seed_is_not_told(moody, tmp_path, capsys):
    moody.filter(pl.col("user") < 100).write_csv(tmp_path / "ratings.csv")
    command = ["harden", f"{tmp_path}/ratings.csv", f"--out={tmp_path}/c", "--time=keep"]
    command += ["--queries=5", "--mechanism=ladder-free", "--seed", "987654321"]
    assert run(command) == 1
    assert re.search(r"time gains 0\.\d+ AUC.*--accept-leak", capsys.readouterr().err)
    assert [path.name for path in tmp_path.iterdir()] == ["ratings.csv"]

    assert run([*command, "--accept-leak", "--fail-on-leak"]) == 1
    assert "This release leaks through timestamps" in capsys.readouterr().out
    private = tmp_path / "c/private"
    assert json.loads((private / "scorer.json").read_text())["mechanism"] == {"name": "ladder-free"}
    assert "987654321" not in (private / "report.json").read_text()


def test_movielens_keeps_its_use_and_loses_its_leak(real_data, tmp_path):
    result = harden(
        real_data / "ml-100k", tmp_path / "c", leaderboard=recleak.ProbeSettings(queries=20)
    )
    after = verdicts(result.report)
    assert verdicts(result.before)["time"] == "leak"
    assert {after["time"], after["row-order"], after["ids"]} == {"none-found"}
    assert result.honest_loss <= 0.002
    users = pl.read_csv(tmp_path / "c/public/users.csv")
    assert (len(users), users.columns) == (943, ["user", "age", "gender", "occupation", "zip code"])
    assert users.group_by(users.columns[1:]).len()["len"].min() >= 5


def test_an_unscored_competition_of_format_1_is_replaced(small, tmp_path):
    stored = Path(__file__).parents[1] / "fixtures/competitions/ladder"
    folder = tmp_path / "c"
    for part in ("public", "private"):
        shutil.copytree(stored / part, folder / part)
    with pytest.raises(recleak.InputError, match="holds recorded scores"):
        harden(small, folder, time="drop", overwrite=True)
    with closing(sqlite3.connect(folder / "private/scores.sqlite")) as store:
        store.executescript("DELETE FROM submissions; DELETE FROM states")
    harden(small, folder, time="drop", overwrite=True)
    assert json.loads((folder / "private/scorer.json").read_text())["format"] == 2
    assert recleak.score(folder, folder / "public/sample_submission.csv", team="a").submission == 1
