"""Simulated logs: the paper's (Shirali, section 5), other recommenders', and the built-in one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Self

import numpy as np
import polars as pl
from pydantic import AliasChoices, Field, model_validator

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.core.seeds import DEFAULT_SEED, generator
from recleak.core.settings import Settings
from recleak.data.ratings import NANOSECONDS, Ratings, Reading
from recleak.models.logging_knn.recommender import MAX_NEIGHBOURS, Policy, run_recommender
from recleak.models.simulation.online import ONLINE_RECOMMENDERS, run_online
from recleak.models.simulation.world import World

_START = 1_700_000_000
"""When simulated logs begin, in seconds since the epoch."""
_EVENTS_A_USER = 30
_TASTES = 6
_QUALITY_SPREAD = 0.6


class SimulationSettings(Settings):
    """The defaults are the author's."""

    recommender: Literal["knn", "item-similarity", "factors", "bandit"] = "knn"
    """The paper's k-NN; items like the latest likes; an online factor model; or a bandit that
    shows everyone what is liked just now."""
    events: int = Field(default=2000, ge=1, le=2_000_000)
    """Rows in the log."""
    exploration: float = Field(default=0.1, ge=0, le=1)
    """From 0, which shows predicted likes only, to 1, which shows items at random (Eq. 4)."""
    user_count: int | None = Field(
        default=None, ge=1, le=2_000_000, validation_alias=AliasChoices("user_count", "users")
    )
    """Users, who then return and never see an item twice. Default: for knn a new user at every
    event, as in the paper; else one for every 30 events."""
    item_count: int = Field(
        default=100, ge=2, le=2000, validation_alias=AliasChoices("item_count", "items")
    )
    """Items in the catalogue."""
    dimensions: int | None = Field(default=None, ge=1, le=16)
    """The length of each user's and each item's vector. Default: 1 for knn, else 6."""
    neighbours: int = Field(default=1, ge=1, le=MAX_NEIGHBOURS)
    """For knn: the earlier events that vote on each prediction (k in Eq. 3)."""
    centres: int = Field(default=300, ge=1, le=10_000)
    """For knn: the points of each class that define the users' true tastes."""
    truth_neighbours: int = Field(default=1, ge=1, le=MAX_NEIGHBOURS)
    """For knn: the centres that vote on each rating (Eq. 9)."""

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        if self.user_count is not None and self.events > self.user_count * self.item_count:
            raise ValueError(
                f"{self.user_count:,} users and {self.item_count:,} items allow at most "
                f"{self.user_count * self.item_count:,} events, since nobody sees an item twice."
            )
        if self.truth_neighbours >= 2 * self.centres:
            raise ValueError("truth_neighbours should be fewer than the centres of both classes.")
        return self


def simulate(settings: SimulationSettings | None = None, *, seed: int = DEFAULT_SEED) -> Ratings:
    """A log of 0/1 ratings, one a minute, from the recommender that `settings` describe.

    A k-NN's log has its vectors as attributes.

    >>> simulate(SimulationSettings(events=500, user_count=40, item_count=20))
    Ratings(500 rows, 40 users, 20 items)
    """
    settings = settings or SimulationSettings()
    rng = generator(seed, "simulate")
    return _knn_log(settings, rng) if settings.recommender == "knn" else _online_log(settings, rng)


def _online_log(settings: SimulationSettings, rng: np.random.Generator) -> Ratings:
    """Likes follow a logistic factor model, of which the recommender knows the items' side."""
    items, dimensions = settings.item_count, settings.dimensions or _TASTES
    users = settings.user_count or -(-settings.events // min(_EVENTS_A_USER, items))
    arrivals = _arrivals(settings.events, users, items, rng)
    tastes, traits = (rng.normal(size=(count, dimensions)) for count in (users, items))
    quality, luck = rng.normal(0, _QUALITY_SPREAD, items), rng.logistic(size=settings.events)

    def likes(event: int, item: int) -> bool:
        fit = tastes[arrivals[event]] @ traits[item] / dimensions**0.5
        return bool(fit + quality[item] > luck[event])

    recommender = ONLINE_RECOMMENDERS[settings.recommender](users, traits, rng)
    shown, liked = run_online(recommender, arrivals, likes, exploration=settings.exploration)
    return _as_log(arrivals, shown, liked, shape=(users, items))


def _knn_log(settings: SimulationSettings, rng: np.random.Generator) -> Ratings:
    users, dimensions = settings.user_count, settings.dimensions or 1
    arrivals = _arrivals(settings.events, users, settings.item_count, rng)
    user_vectors = rng.random((users or settings.events, dimensions))
    # Evenly spaced along each axis, and in no relation to the items' ids.
    steps = [rng.permutation(settings.item_count) for _ in range(dimensions)]
    item_vectors = np.column_stack(steps) / settings.item_count
    centres = rng.random((2 * settings.centres, 2 * dimensions))
    items, liked = run_recommender(
        arrivals,
        ground_truth(centres, user_vectors[arrivals], item_vectors, settings.truth_neighbours),
        user_vectors=user_vectors,
        item_vectors=item_vectors,
        popularity=np.ones(settings.item_count),
        policy=Policy(settings.neighbours, settings.exploration),
        chances=rng.random(settings.events),
    )
    axes = [f"x{axis + 1}" for axis in range(dimensions)]
    return replace(
        _as_log(arrivals, items, liked, shape=(len(user_vectors), len(item_vectors))),
        user_attributes=pl.DataFrame(user_vectors, axes, orient="row"),
        item_attributes=pl.DataFrame(item_vectors, axes, orient="row"),
    )


def ground_truth(
    centres: Floats, event_users: Floats, item_vectors: Floats, voters: int
) -> Callable[[int, int], bool]:
    """The feedback function f* (Eq. 9). The first half of the centres are likes."""
    # The expanded square, less the asking point's own length, which changes no rank.
    lengths = (centres**2).sum(axis=1)
    by_user, by_item = np.split(np.ascontiguousarray(-2 * centres.T), 2)

    def likes(event: int, item: int) -> bool:
        distance = lengths + event_users[event].dot(by_user) + item_vectors[item].dot(by_item)
        if voters == 1:
            return bool(2 * distance.argmin() < len(centres))
        nearest = distance.argpartition(voters - 1)[:voters]
        return bool(2 * np.count_nonzero(2 * nearest < len(centres)) >= voters)

    return likes


def _arrivals(events: int, users: int | None, items: int, rng: np.random.Generator) -> Ints:
    if users is None:
        return rng.permutation(events)
    return rng.choice(users * items, events, replace=False) // items


def builtin_log(seed: int = DEFAULT_SEED, *, exploration: float = 0.2) -> Ratings:
    """The log that `recleak audit` uses when given none: film ratings from 1 to 5.

    The same recommender chooses the films, from age, gender and genres. A mood that lasts for a
    sitting makes the times leak. Ids are given out at random, and leak nothing. At `exploration` 1
    the recommender heeds popularity alone, and leaks nothing either.
    """
    world = World.draw(generator(seed, "built-in log"))
    items, _ = run_recommender(
        world.arrivals,
        lambda event, item: bool(world.rating(event, item) > 3),
        user_vectors=world.user_vectors,
        item_vectors=world.item_vectors,
        popularity=world.popularity,
        policy=Policy(neighbours=3, exploration=exploration),
        chances=generator(seed, "built-in draws").random(len(world.arrivals)),
    )
    stars, shape = world.rating(np.arange(len(items)), items), (len(world.users), len(world.items))
    return replace(
        _as_log(world.arrivals, items, stars, shape=shape),
        time=(_START + world.seconds) * NANOSECONDS,
        user_attributes=world.users,
        item_attributes=world.items,
        like_above=3.0,
        reading=Reading(source="the built-in log", form="simulated", simulated=True),
    )


def _as_log(users: Ints, items: Ints, ratings: Numbers, *, shape: tuple[int, int]) -> Ratings:
    """Items that were never shown keep their codes: Eq. 7 counts the whole catalogue."""
    user_ids, item_ids = (pl.Series("id", np.arange(size) + 1).cast(pl.String) for size in shape)
    return Ratings(
        user=users.astype(np.int32),
        item=items,
        user_ids=user_ids,
        item_ids=item_ids,
        position=np.arange(len(users), dtype=np.int32),
        rating=ratings.astype(float),
        time=(_START + 60 * np.arange(len(users))) * NANOSECONDS,
        like_above=0.5,
        reading=Reading(source="a simulated log", form="simulated", simulated=True),
    )
