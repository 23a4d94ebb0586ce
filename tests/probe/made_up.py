"""Small competitions with a known structure."""

from dataclasses import replace

import numpy as np

from recleak.data.ratings import NANOSECONDS, Ratings
from recleak.data.splits import make_split
from recleak.probe.contest import Contest
from recleak.probe.view import LIKE_LEVELS, Budget, Prior, flat_prior

METRICS = ["error", "auc", "logloss", "rmse"]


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
    rng = np.random.default_rng(seed)
    chance = rng.beta(3, 3, rows) if trained else np.full(rows, likes)
    draws = 4 if metric == "rmse" else 1
    levels = np.arange(5.0) + 1 if metric == "rmse" else LIKE_LEVELS
    honest = Prior(levels[0] + draws * chance, draws * chance * (1 - chance), trained=True)
    return Contest(
        rows=ratings(rows, seed=seed + 1).without_ratings(),
        metric=metric,
        labels=levels[0] + rng.binomial(draws, chance),
        levels=levels,
        prior=honest if trained else flat_prior(rows, levels),
        public_share=public_share,
    )


def alike(rows, metric="error", *, effects=0.5):
    """Labels that users and items have in common, and an attacker with no training data."""
    table = ratings(rows, effects=effects)
    labels = table.values if metric == "rmse" else table.liked * 1.0
    return replace(contest(rows, metric), rows=table.without_ratings(), labels=labels)


def play(game, kind, mechanism, queries, *, accounts=1, trials=2):
    budget = Budget(queries, accounts)
    attack = kind.prepare(game.view(mechanism, budget), seed=0)
    return game.play(attack, mechanism, budget, trials=trials, seed=0)
