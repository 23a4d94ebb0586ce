"""Lists that share new items, which no draw of whole groups can keep apart."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from recleak import ProbeSettings, harden, make_mechanism, score
from recleak.harden.usage import with_usage
from recleak.probe.choice.block_split import block_splits
from recleak.probe.choice.mechanism import choose_mechanism
from recleak.probe.choice.usage import choose_usage
from recleak.probe.make_contest import make_contest
from recleak.tasks import prepare
from tests.ranking import worlds

BOARD = ProbeSettings(queries=40, trials=4, tolerance=0.01)


@cache
@cache
def news(*, timed=True):
    return prepare(worlds.impressions(worlds.news(), timed=timed))


@pytest.mark.parametrize("timed", [True, False])
def test_new_items_leak_through_drawn_lists_and_a_stretch_closes_that(timed):
    posed, usage = with_usage(news(timed=timed), BOARD, seed=0, secret=1)
    assert usage.gains["list"].low > 0.1
    assert ("cluster" in usage.name) != timed
    assert usage.block.share == pytest.approx(0.3, abs=0.01)
    test = posed.whole.test
    assert not set(test.query[test.is_public]) & set(test.query[~test.is_public])
    guarded = choose_mechanism(posed, BOARD, seed=0).guarded
    assert guarded.final_ranking.verdict == "none-found"
    assert guarded.main.right_order >= 0.9


def test_harden_scores_no_list_of_the_gap(tmp_path):
    rows = worlds.news().rename({"list": "slate_id", "rating": "click"})
    board = BOARD.model_copy(update={"tolerance": 0.06})
    contest = harden(
        rows, tmp_path / "c", leaderboard=board, seed=0, split="global-time", test_share=0.5
    )
    assert contest.report.finding("final-ranking").verdict == "none-found"
    solution = pl.read_csv(contest.folder / "private/solution.csv")
    test = pl.read_csv(contest.folder / "public/test.csv").join(solution, ["id", "slate_id"])
    assert test.group_by("slate_id").n_unique()["Usage"].max() == 1
    assert set(test["Usage"]) == {"Public", "Private", "Ignored"}
    private, public = (test.filter(Usage=part)["item"] for part in ("Private", "Public"))
    assert private.is_in(public.implode()).mean() < 0.02
    assert score(contest.folder, solution.select("id", "click"), team="oracle").score == 1


def test_a_share_that_was_asked_for_is_kept():
    settings = BOARD.model_copy(update={"public_share": 0.6})
    tried = [name for name in choose_usage(news(), settings, seed=0).gains if "%" in name]
    assert {name.split()[1] for name in tried} == {"60%"}


def test_equal_times_stay_together_and_a_board_keeps_a_hundred_lists():
    def found(rows):
        split = replace(news().whole, test=rows)
        every = block_splits(split, rows.query, 0.3, may_shrink=True, seed=0)
        return {each.name: each.public for each in every if not each.gap.any()}

    rows = news().whole.test
    rows = rows.take(rows.query < np.unique(rows.query)[600])
    assert list(found(rows)) == ["earliest 30%", "latest 30%", "earliest 20%", "latest 20%"]
    latest = found(rows)["latest 20%"]
    assert rows.time[latest].min() > rows.time[~latest].max()
    assert not found(replace(rows, time=rows.time * 0))


def test_the_attacker_knows_which_lists_a_stretch_holds():
    game = make_contest(with_usage(news(), BOARD, seed=0, secret=1)[0], BOARD, seed=0)
    view = game.view(make_mechanism("rounded"), BOARD.budget)
    assert np.array_equal(view.scored, game.parts.given[game.lists.query])
