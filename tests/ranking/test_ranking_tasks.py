"""The honest models, and what the tasks accept."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import recleak
from recleak.models.products import dots_at, overlaps, products_at, top_products
from recleak.tasks import prepare
from tests.ranking import worlds
from tests.ranking.worlds import LAST, next_item, shown, walks


def few_walks():
    return walks(800, 200)


def test_parts_of_a_product_agree_with_the_whole():
    rng = np.random.default_rng(0)
    left, right, skip = (rng.random((30, 30)) * (rng.random((30, 30)) < 0.2) for _ in range(3))
    left[10:20] = left[:2].repeat(5, axis=0)
    whole, scale = left @ right, rng.random(30)
    keys = whole * scale * (skip == 0)
    expected = whole * (keys > np.sort(keys)[:, [-6]])
    factors, cells = (csr_array(left), csr_array(right)), csr_array(skip)
    top = top_products(*factors, 5, scale=scale, skip=cells)
    np.testing.assert_allclose(top.toarray(), expected, rtol=1e-5)
    np.testing.assert_allclose(products_at(*factors, cells), whole[skip > 0], rtol=1e-5)
    paired = overlaps(factors[0], csr_array(right.T), *skip.nonzero())
    np.testing.assert_allclose(paired, whole[skip > 0], rtol=1e-5)
    np.testing.assert_allclose(dots_at(left, right.T, cells), whole[skip > 0], rtol=1e-5)


@pytest.mark.parametrize("task", [next_item, worlds.top_n])
def test_the_honest_model_beats_popularity_and_a_missed_item_scores_zero(task):
    split = task(walks(1000, stride=5))
    problem = prepare(split, metric="recall@20")
    listed = pl.DataFrame({"user": problem.candidates.user, "item": problem.candidates.item})
    top = listed.with_columns(score=problem.honest).sort("score").group_by("user").tail(20)
    hidden = pl.DataFrame({"user": split.test.user, "item": split.test.item})

    def recall(hits):
        return hidden.with_columns(hit=hits).group_by("user").agg(pl.mean("hit"))["hit"].mean()

    found = hidden.join(top, on=["user", "item"], how="left", maintain_order="left")["score"]
    assert problem.honest_score == pytest.approx(recall(found.is_not_null()))
    popular = np.argsort(-np.bincount(split.train.item))[:20]
    assert problem.honest_score > 2 * recall(np.isin(split.test.item, popular))


def test_seen_items_are_offered_only_where_users_repeat_them():
    split = next_item(few_walks())
    candidates = prepare(split).candidates
    assert not np.isin(
        candidates.user * split.train.n_items + candidates.item, split.train.pairs
    ).any()
    loyal = few_walks().with_columns(item=pl.col("item").first().over("user"))
    assert prepare(next_item(loyal)).honest_score > 0.99


def test_the_honest_model_gains_nothing_from_ids_or_overlapping_prefixes():
    events = walks(1500, 2000)
    plain = prepare(next_item(events)).honest_score
    numbered = prepare(next_item(worlds.by_first_appearance(events))).honest_score
    assert numbered == pytest.approx(plain, abs=0.015)
    assert prepare(worlds.prefixes(few_walks(), every=True)).honest_score < 0.3


def test_the_number_of_workers_changes_nothing():
    split = worlds.prefixes(few_walks(), every=False)
    with recleak.workers(1):
        alone = prepare(split).honest
    with recleak.workers(2):
        np.testing.assert_array_equal(prepare(split).honest, alone)


def test_the_honest_model_of_impressions_learns_quality():
    assert prepare(worlds.impressions(shown(2000))).honest_score > 0.68


def test_a_column_that_is_known_in_advance_joins_the_honest_model():
    events = few_walks().select("user", "item", shelf=pl.col("item") % 40)
    plain, helped = (
        prepare(recleak.load_split(events, task="next-item"), known_in_advance=known).honest_score
        for known in ((), ["shelf"])
    )
    assert helped > plain + 0.3


class TestOwnBaseline:
    def lists(self):
        """The right item in second place, after the user's first one."""
        ends = pl.concat_str(pl.col("item").first(), pl.col("item").last(), separator=" ")
        return few_walks().group_by("user").agg(items=ends)

    def test_the_owners_lists_are_the_honest_model(self):
        settings = recleak.OrderSettings(metric="mrr@5")
        report = recleak.audit_order(next_item(few_walks()), settings, baseline=self.lists())
        assert {f.baseline for f in report.findings if f.verdict != "not-applicable"} == {0.5}

    @pytest.mark.parametrize(
        ("change", "cause"),
        [
            (lambda lists: lists[1:], "one list for each test user"),
            (lambda lists: lists.with_columns(items=pl.lit("x")), "not in the data"),
            (lambda lists: lists.with_columns(more=1), "two columns"),
        ],
    )
    def test_faulty_lists_are_refused(self, change, cause):
        with pytest.raises(recleak.InputError, match=cause):
            prepare(next_item(few_walks()), baseline=change(self.lists()))

    def test_the_owners_scores_of_given_candidates(self):
        split = worlds.with_negatives(few_walks(), matched=True, shuffled=True)
        assert prepare(split, baseline=split.test.values).honest_score == 1


@pytest.mark.parametrize(
    "split",
    [
        next_item(walks(3, 4, 3), timed=True),
        next_item(walks(40, 5, 2)),
        worlds.top_n(walks(5, 6)),
        worlds.prefixes(walks(6, 5, 3), every=True),
        worlds.with_negatives(walks(9, 5, 2), matched=False, shuffled=True),
        worlds.impressions(shown(12, 2, 8, 3)),
        worlds.impressions(shown(30, 5, 8, 3), timed=False),
    ],
)
def test_a_tiny_release_is_never_cleared(split):
    verdicts = {finding.verdict for finding in recleak.audit_order(split).findings}
    assert "inconclusive" in verdicts
    assert "none-found" not in verdicts


def test_parts_that_write_their_items_differently_are_refused():
    events = few_walks().with_columns(item=pl.col("item") + 1000 * LAST.cast(int))
    with pytest.raises(recleak.InputError, match="would look like an all-clear"):
        prepare(next_item(events))


def test_a_metric_of_ratings_is_refused():
    with pytest.raises(recleak.InputError, match="cannot score the next-item task"):
        prepare(next_item(few_walks()), metric="auc")
