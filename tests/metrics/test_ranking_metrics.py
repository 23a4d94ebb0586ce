"""The ranking metrics against trec_eval, and under ties against the mean over every order."""

from itertools import permutations

import numpy as np
import polars as pl
import pytest
import pytrec_eval

from recleak import InputError, score_rankings
from recleak.metrics import Answers, get_metric

NAMES = [f"{family}@{k}" for family in ("ndcg", "mrr", "recall", "hit", "map") for k in (1, 3, 9)]


def plain(name, hits, relevant):
    """One list's score, from its labels in rank order."""
    family, _, cutoff = name.partition("@")
    ranks = [rank for rank, hit in enumerate(hits, 1) if hit and rank <= int(cutoff or len(hits))]
    if family == "list-auc":
        wrong = [rank for rank, hit in enumerate(hits, 1) if not hit]
        pairs = relevant * len(wrong)
        return sum(a < b for a in ranks for b in wrong) / pairs if pairs else 0.5
    if not ranks:
        return 0.0
    room = min(relevant, int(cutoff))
    return {
        "ndcg": sum(1 / np.log2(np.add(ranks, 1))) / sum(1 / np.log2(np.arange(room) + 2)),
        "mrr": 1 / ranks[0],
        "recall": len(ranks) / relevant,
        "hit": 1.0,
        "map": sum(count / rank for count, rank in enumerate(ranks, 1)) / room,
    }[family]


def random_answers(rng, queries, longest):
    starts = np.cumsum([0, *rng.integers(0, longest + 1, queries)])
    labels = rng.random(starts[-1]) < 0.4
    found = np.array([part.sum() for part in np.split(labels, starts[1:-1])])
    return Answers(labels, starts, found + rng.integers(0, 2, queries))


@pytest.mark.parametrize("name", [*NAMES, "list-auc"])
def test_a_tie_is_worth_the_mean_over_its_orders(name):
    rng = np.random.default_rng(0)
    answers = random_answers(rng, 60, 5)
    scores = rng.choice([-np.inf, 0.0, 0.5], len(answers.labels))
    expected = []
    for query, relevant in enumerate(answers.relevant):
        rows = range(*answers.starts[query : query + 2])
        orders = [sorted(order, key=lambda row: -scores[row]) for order in permutations(rows)]
        expected.append(np.mean([plain(name, answers.labels[o], relevant) for o in orders]))
    np.testing.assert_allclose(get_metric(name).terms(answers, scores), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("ndcg@10", "ndcg_cut_10"),
        ("recall@5", "recall_5"),
        ("hit@5", "success_5"),
        ("mrr@30", "recip_rank"),
        ("map@30", "map_cut_30"),
    ],
)
def test_agrees_with_trec_eval(name, theirs):
    rng = np.random.default_rng(1)
    answers = random_answers(rng, 200, 30)
    scores = rng.permutation(len(answers.labels)).astype(float)
    truth, run = {}, {}
    for query in np.flatnonzero(answers.relevant * np.diff(answers.starts)):
        rows = range(*answers.starts[query : query + 2])
        missed = answers.relevant[query] - answers.labels[rows].sum()
        truth[str(query)] = {str(row): int(answers.labels[row]) for row in rows}
        truth[str(query)]["missed"] = int(missed)
        run[str(query)] = {str(row): scores[row] for row in rows}
    results = pytrec_eval.RelevanceEvaluator(truth, {theirs}).evaluate(run)
    assert len(results) > 150
    ours = get_metric(name).terms(answers, scores)[list(map(int, results))]
    np.testing.assert_allclose(ours, [result[theirs] for result in results.values()])


def test_a_constant_model_earns_chance_wherever_the_positive_stands():
    answers = Answers(np.tile(np.arange(100) == 0, 3), np.arange(4) * 100)
    assert get_metric("hit@10").score(answers, np.zeros(300)) == pytest.approx(0.1)


@pytest.mark.parametrize("size", [0, 4])
def test_no_hit_at_all_scores_zero(size):
    answers = Answers(np.zeros(size), np.array([0, size]), np.array([1]))
    assert [get_metric(name).score(answers, np.ones(size)) for name in NAMES] == [0] * len(NAMES)


@pytest.mark.parametrize("name", ["ndcg", "ndcg@0", "map@-1", "hit@1.5", "recall@1001"])
def test_a_cutoff_is_needed(name):
    with pytest.raises(InputError, match="cutoff from 1 to"):
        get_metric(name)


FORMS = {
    "lists": lambda lists: lists,
    "text": lambda lists: [tuple(map(str, each)) for each in lists],
    "arrays": lambda lists: [np.array(each) for each in lists],
    "column": lambda lists: pl.Series(lists, dtype=pl.List(pl.Int64)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_rankings_in_memory_score_as_the_plain_definitions_do(form):
    rng = np.random.default_rng(0)
    rankings = [rng.permutation(15)[: rng.integers(13)].tolist() for _ in range(100)]
    relevant = [rng.integers(15, size=rng.integers(6)).tolist() for _ in range(100)]
    scores = score_rankings(form(rankings), form(relevant), NAMES)
    for name in NAMES:
        pairs = zip(rankings, relevant, strict=True)
        expected = [plain(name, np.isin(ranked, right), len(set(right))) for ranked, right in pairs]
        np.testing.assert_allclose(scores.per_list[name], expected, atol=1e-12)
        assert scores.mean[name] == pytest.approx(np.mean(expected))


def test_dicts_are_matched_by_user_and_a_matrix_by_row():
    scores = score_rankings({"b": [1, 2], "a": [2, 1]}, {"a": {1}, "b": {1}}, "mrr@1000")
    assert scores.per_list["mrr@1000"].tolist() == [0.5, 1]
    assert score_rankings(np.array([[1, 2], [2, 1]]), [[3], [3]]).mean == {"ndcg@10": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1], [2, 2]], [[1], [2]]), "Ranking 1, counted from 0, has a repeated"),
        (([[1]], [[1], [2]]), "1 rankings and 2 lists"),
        (([], []), "0 rankings"),
        (({"a": [1]}, {"b": [1], "a": [1]}), "'b' is in only one"),
        (({"a": [1]}, [[1]]), "both"),
        (([{1: 0.2, 2: 0.9}], [[1]]), "not a dict"),
        (([{1, 2}], [[1]]), "not a set"),
        ((["1 2"], [[1]]), "not a str"),
        (([[1]], [1]), "relevant should hold lists of item ids"),
        ((None, [[1]]), "rankings should hold"),
        (([[[1]]], [[1]]), "numbers or text"),
        (([[1]], [["1"]]), "text in one"),
        (([[1]], [[1]], "auc"), "AUC does not score"),
    ],
)
def test_rankings_that_would_score_wrongly_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        score_rankings(*arguments)
