"""Small competitions with a known structure."""

from dataclasses import replace

import numpy as np

from recleak.data.ratings import NANOSECONDS, Ratings
from recleak.data.splits import make_split
from recleak.leaderboard.description import Budget
from recleak.metrics import Answers, Metric, get_metric
from recleak.probe.contest import Contest
from recleak.probe.groupings import untrained_groupings
from recleak.probe.lists import RankedLists
from recleak.probe.partition import Partition
from recleak.probe.prior import LIKE_LEVELS, Grouping, Prior

METRICS = ["error", "auc", "logloss", "rmse"]


class Brier(Metric):
    """A user's metric, with a term for each row."""

    name = "brier"

    def terms(self, answers, predictions):
        return (predictions - answers.labels) ** 2


class F1(Metric):
    """A user's metric that is no mean over rows."""

    name = "f1"
    higher_is_better = True

    def terms(self, answers, predictions):
        chosen = predictions > 0.5
        score = 2 * answers.labels[chosen].sum() / (chosen.sum() + answers.labels.sum())
        return np.full(len(predictions), score)


def ratings(rows, *, effects=0.5, mean=3.5, seed=0):
    """Ratings from 1 to 5: a user's and an item's effect, and noise."""
    rng = np.random.default_rng(seed)
    users, items = rows // 20 + 1, rows // 25 + 2
    user, item = rng.integers(users, size=rows), rng.integers(items, size=rows)
    taste = effects * (rng.normal(size=users)[user] + rng.normal(size=items)[item])
    rating = np.rint(mean + taste + rng.normal(0, 0.8, rows)).clip(1, 5)
    time = np.arange(rows) * 60 * NANOSECONDS
    return Ratings.from_columns(user=user, item=item, rating=rating, time=time, like_above=3)


def split(test_rows, **options):
    return make_split(ratings(5 * test_rows, **options), "random", seed=0)


def contest(rows, metric="error", *, trained=False, public_share=1.0, likes=0.5, seed=0):
    """Independent labels. A trained attacker is given their true probabilities."""
    rng, rated = np.random.default_rng(seed), metric == "rmse"
    chance = rng.beta(3, 3 * (1 - likes) / likes, rows) if trained else np.full(rows, likes)
    chance = chance.clip(1e-6, 1 - 1e-6)
    draws, levels = (4, np.arange(5.0) + 1) if rated else (1, LIKE_LEVELS)
    honest = Prior(levels[0] + draws * chance, draws * chance * (1 - chance), levels, True, rated)
    table, labels = ratings(rows, seed=seed + 1), levels[0] + rng.binomial(draws, chance)
    return Contest(
        rows=table.without_ratings(),
        metric=get_metric(metric),
        answers=Answers(labels),
        prior=honest if trained else Prior.flat(rows, levels, rated=rated),
        parts=Partition(labels > labels.mean(), public_share, needs_both=metric == "auc"),
        groupings=tuple(untrained_groupings(table)),
    )


def relabelled(game, labels):
    parts = replace(game.parts, is_high=labels > labels.mean())
    return replace(game, answers=Answers(labels), parts=parts)


def alike(rows, metric="error", *, effects=0.5):
    """Labels that users and items have in common, and an attacker with no training data."""
    table = ratings(rows, effects=effects)
    labels = table.values if metric == "rmse" else table.liked * 1.0
    game = replace(relabelled(contest(rows, metric), labels), rows=table.without_ratings())
    return replace(game, groupings=tuple(untrained_groupings(table)))


def list_contest(queries, metric="ndcg@10", *, size=40, public_share=1.0, trend=0.0, seed=0):
    """Lists with at most one right item. `trend` is an effect of items that the model lacks."""
    rng, metric = np.random.default_rng(seed), get_metric(metric)
    chance = 0.7 * (falling := 1 / np.arange(2, size + 2)) / falling.sum()
    item = np.argsort(rng.random((queries, 2 * size)), axis=1)[:, :size]
    odds = chance * np.exp(trend * rng.normal(size=2 * size))[item]
    hit = np.argmax(np.log(odds) + rng.gumbel(size=odds.shape), axis=1)
    labels = (np.arange(size) == hit[:, None]) & (rng.random((queries, 1)) < 0.7)
    starts, ones = np.arange(queries + 1) * size, np.ones(queries, dtype=int)
    return Contest(
        rows=ratings(queries).without_ratings(),
        metric=metric,
        answers=Answers(labels.ravel(), starts, ones),
        prior=Prior.of_chances(np.tile(chance, queries)),
        parts=Partition(ones == 0, public_share),
        groupings=(Grouping("item", item.ravel(), np.full(2 * size, 0.1)),),
        lists=RankedLists.of(metric, starts, ones),
    )


def play(game, kind, mechanism, queries, *, accounts=1, trials=2):
    budget = Budget(queries, accounts)
    attack = kind.prepare(game.view(mechanism, budget), seed=0)
    return game.play(attack, mechanism, budget, trials=trials, seed=0)
