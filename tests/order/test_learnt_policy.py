"""Recommenders that the attack has no model of."""

import numpy as np
import polars as pl
import pytest

import recleak
from recleak.data.io.writing import to_frame
from recleak.models.line import Line
from recleak.models.logging_policy.sequences import Sequences
from tests.order.contract import ChannelContract
from tests.order.releases import finding

NAME = "logging-policy"
USERS, ITEMS, STEPS = 400, 120, 25


def simulated(recommender, **options):
    settings = recleak.SimulationSettings(recommender=recommender, events=12_000, **options)
    return recleak.simulate(settings).take(np.random.default_rng(0).permutation(12_000))


def logged(weights):
    """`weights(item, liked)` is the chance of each item to be shown next."""
    rng, rows = np.random.default_rng(0), []
    quality = rng.normal(0, 0.7, ITEMS)
    for user in range(USERS):
        item, now = rng.integers(ITEMS), rng.integers(10**6)
        for step in range(STEPS):
            liked = quality[item] > rng.logistic()
            rows.append((user, item, int(liked), 1_600_000_000 + now + 60 * step))
            chance = weights(item, liked)
            item = rng.choice(ITEMS, p=chance / chance.sum())
    return pl.DataFrame(rng.permutation(rows), ["user", "item", "rating", "time"], orient="row")


class TestLoggingPolicy(ChannelContract):
    name = NAME

    def leaky(self):
        return recleak.load_split(simulated("item-similarity"))

    def scrambled(self):
        log = to_frame(simulated("item-similarity"))
        return recleak.load_split(log.with_columns(pl.col("time").shuffle(seed=0)), test_share=0.5)

    def leaky_elsewhere(self):
        log = to_frame(simulated("item-similarity", exploration=1))
        late = pl.col("time") + 200_000 * pl.col("rating")
        return recleak.load_split(log.with_columns(late), test_share=0.5)


@pytest.mark.parametrize(
    ("recommender", "least"), [("item-similarity", 0.12), ("factors", 0.025), ("bandit", 0.08)]
)
def test_each_simulated_recommender_is_learnt(recommender, least):
    found = finding(simulated(recommender), NAME)
    assert (found.verdict, found.gain > least) == ("leak", True)


@pytest.mark.parametrize(
    "weights",
    [
        pytest.param(lambda item, liked: (np.arange(ITEMS) + 3.0) ** (-1 + 0.7 * liked), id="fame"),
        pytest.param(lambda item, liked: 1 + 30.0 * liked * (np.arange(ITEMS) == item), id="again"),
        pytest.param(
            lambda item, liked: 1 + 9.0 * ~liked * (np.arange(ITEMS) % 6 == item % 6), id="contrary"
        ),
        pytest.param(
            lambda item, liked: 1 + 20.0 * liked * (np.arange(ITEMS) % 8 == (item + 3) % 8),
            id="complement",
        ),
        pytest.param(
            lambda item, liked: 1 + 90.0 * liked * (np.arange(ITEMS) == (item * 7 + 1) % ITEMS),
            id="sequel",
        ),
    ],
)
def test_other_reactions_are_learnt(weights):
    found = finding(recleak.load_split(logged(weights)), NAME)
    assert (found.verdict, found.gain > 0.025) == ("leak", True)


def test_a_recommender_that_ignores_labels_is_not_flagged():
    similar = logged(lambda item, liked: 1 + 9.0 * (np.arange(ITEMS) % 6 == item % 6))
    assert finding(recleak.load_split(similar, test_share=0.5), NAME).verdict == "none-found"


def test_row_ids_stand_in_for_time():
    log = to_frame(simulated("item-similarity")).with_columns(id=pl.col("time").rank()).drop("time")
    assert finding(recleak.load_split(log), NAME).gain > 0.1


def test_fading_sums_agree_with_a_plain_loop():
    rng = np.random.default_rng(0)
    clock, user, item = rng.permutation(60), rng.integers(4, size=60), rng.integers(9, size=60)
    vectors, weight = rng.normal(size=(9, 3)), rng.normal(size=60)
    found = Sequences(Line(clock, user, seed=0), np.arange(60)).similarities(
        vectors, item, [0.7], weight
    )
    for direction, column in zip((1, -1), found, strict=True):
        for row in range(60):
            ahead = direction * (clock - clock[row])
            others = [r for r in np.argsort(ahead) if ahead[r] > 0 and user[r] == user[row]]
            fading = 0.7 ** np.arange(len(others))
            total = (fading * weight[others]) @ vectors[item[others]] @ vectors[item[row]]
            assert column[row] == pytest.approx(total / (fading.sum() + 0.1) ** 0.5, abs=1e-4)
