"""The order of a user's events that have the same time."""

from dataclasses import replace
from functools import partial

import numpy as np

from recleak.core.arrays import Bools, Ints
from recleak.core.measurement import Unmeasured
from recleak.data.ratings import Ratings
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.baseline import RetrievalBaseline
from recleak.models.baselines.ranking.history import Histories
from recleak.order.channels.base import Channel, Features
from recleak.order.channels.ranking.ids import id_ranks
from recleak.order.remedies import BreakTies
from recleak.tasks import Problem, Public

_MOST_EVENTS = 300_000
_SORTED_SHARE = 0.7
"""A true order seldom makes this share of steps go one way. Chance makes half."""
_STANDARD_ERRORS = 3.5


class TieChannel(Channel):
    """Any sequential model learns an order that was made by sorting, so the null is a refit."""

    name = "ties"
    remedies = (BreakTies(),)
    refits = True

    def __init__(self, problem: Problem) -> None:
        self._published, self._fitted = problem.public, problem.fitted
        assert isinstance(problem.fitted, RetrievalBaseline)
        self._events = problem.fitted.views[1].events
        self._refit = partial(problem.task.baseline, metric=problem.metric)

    def obstacle(self, public: Public) -> Unmeasured | None:
        if public.train.time is None:
            return Unmeasured("not-applicable", "The events have no times, so ties cannot be told.")
        if not len(_tied_events(public.train, self._events)[0]):
            return Unmeasured("not-applicable", "No user has two events with the same time.")
        return None

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        is_null = public is not self._published
        return Features(baseline=self._refit(public, seed=seed) if is_null else self._fitted)

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        """Ties in a random order, or in the true one, are their own null."""
        tie, item = _tied_events(public.train, self._events)
        rank = id_ranks(public.train.item_ids)
        if not _looks_sorted(
            tie, rank[item], np.bincount(public.train.item, minlength=len(rank))[np.argsort(rank)]
        ):
            return public
        return replace(public, train=replace(public.shuffled("position", rng).train, step=None))


def _tied_events(train: Ratings, events: Histories) -> tuple[Ints, Ints]:
    """The first events that share their time, in order: a code for each one's tie, and its item."""
    assert train.time is not None
    time = train.time[events.row]
    same = (time[1:] == time[:-1]) & (events.owner[1:] == events.owner[:-1])
    follows = np.append(False, same)
    tied = np.flatnonzero(follows | np.append(same, False))[:_MOST_EVENTS]
    return np.cumsum(~follows[tied]), events.item[tied]


def _looks_sorted(tie: Ints, item: Ints, counts: Ints) -> bool:
    """Whether ties run by id, by popularity, or by any order of items that all users share."""
    within = (tie[1:] == tie[:-1]) & (item[1:] != item[:-1])
    before, after = item[:-1][within], item[1:][within]
    pair = np.minimum(before, after) * len(counts) + np.maximum(before, after)
    order = np.argsort(pair, kind="stable")
    rises, recurs = after > before, np.diff(pair[order]) == 0
    agrees = (rises[order][1:] == rises[order][:-1])[recurs]
    grows = (counts[after] > counts[before])[counts[after] != counts[before]]
    return any(_mostly(marks) for marks in (rises, ~rises, grows, ~grows, agrees))


def _mostly(marks: Bools) -> bool:
    sure = 2 * marks.sum() - len(marks) > _STANDARD_ERRORS * len(marks) ** 0.5
    return bool(sure and marks.mean() > _SORTED_SHARE)
