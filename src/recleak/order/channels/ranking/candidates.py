"""How published lists were sampled and ordered, and what a user's later lists show."""

from dataclasses import replace

import numpy as np

from recleak.core.arrays import Floats, Numbers
from recleak.data.ratings import Ratings
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.baseline import RetrievalBaseline
from recleak.order.channels.base import Channel, Features
from recleak.order.channels.catalogue import Catalogue
from recleak.order.channels.ranking.arrangement import arrangement, centrality, places_in_lists
from recleak.order.channels.ranking.later_lists import repeats, resemblance
from recleak.order.remedies import LIST_REMEDIES
from recleak.tasks import Problem, Public

_EVEN = 0.25
"""Real exposure is about as uneven as clicks are. Negatives this much flatter were sampled."""
_FLAT = (0.1, 0.5)
"""Counts look flat below the first unevenness, and never above the second."""


class CandidateChannel(Channel):
    name = "candidates"
    remedies = LIST_REMEDIES

    def __init__(self, problem: Problem) -> None:
        self._published, self._catalogue = problem.public, Catalogue(problem.public)
        self._is_rehearsed = problem.public.train.query is not None
        self._advantage = _sampling_advantage(problem)
        self.refits = self._advantage is not None

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        if public is not self._published and self._advantage is not None:
            score = baseline.score - self._advantage[baseline.candidates.item]
            return Features(baseline=replace(baseline, score=score))
        central, usual = centrality(self._catalogue, baseline)
        columns = arrangement(self._catalogue, baseline) | central | repeats(public, baseline, seed)
        guesses = {name: column[baseline.tested] for name, column in columns.items()}
        guesses["a fixed place in the list"] = _favoured_place(baseline)
        if self._is_rehearsed:
            features = Features(list(columns.values()), guesses, ordinary=usual)
            return features + resemblance(public, baseline, seed)
        odds = _odds_of_being_real(public)[baseline.test_candidates.item]
        return Features(guesses=guesses, changes={"negatives that differ from real items": odds})

    def null(self, public: Public, rng: np.random.Generator) -> Public | None:
        return replace(public) if self.refits else None


def _favoured_place(baseline: Baseline) -> Floats:
    """The honest scores show a place that holds the answers, without any label."""
    place, score = (
        places_in_lists(baseline.test_candidates.starts)[0],
        baseline.score[baseline.tested],
    )
    lists = np.cumsum(place == 0) - 1
    surplus = score - (np.bincount(lists, score) / np.bincount(lists))[lists]
    return np.asarray(
        place == np.argmax(np.bincount(place, surplus) / np.sqrt(np.bincount(place))), float
    )


def _sampling_advantage(problem: Problem) -> Floats | None:
    """For each item, what the honest model itself has gained from how negatives were drawn."""
    if isinstance(problem.fitted, RetrievalBaseline):
        return problem.fitted.sampling_advantage
    return _odds_of_being_real(problem.public) if _is_evenly_sampled(problem.public) else None


def _odds_of_being_real(public: Public) -> Floats:
    """For each item, the log of its share of real events over its share of negatives."""
    train = public.train
    real, sampled = train.item, public.test.item
    if train.query is not None:
        real, sampled = train.item[train.liked], train.item[~train.liked]
    counts = [
        np.bincount(items, minlength=train.n_items) / max(len(items), 1)
        for items in (real, sampled)
    ]
    prior = 1 / max(len(real), 1)
    return np.asarray(np.log((counts[0] + prior) / (counts[1] + prior)))


def _is_evenly_sampled(public: Public) -> bool:
    train = public.train
    shown = np.bincount(train.item)
    chosen = np.bincount(train.item, train.liked)[shown > 0]
    shown = shown[shown > 0]

    def unevenness(counts: Numbers) -> float:
        """The squared coefficient of variation, beyond that of chance."""
        return float((counts.var() - counts.mean()) / max(counts.mean(), 1e-9) ** 2)

    is_flat = max(unevenness(shown - chosen), _FLAT[0]) < min(_EVEN * unevenness(chosen), _FLAT[1])
    return is_flat and not _is_exposure_random(train)


def _is_exposure_random(train: Ratings) -> bool:
    """Whether it is all the rows that are even, rather than the negatives.

    An item with a high click rate then has fewer negatives, and otherwise it has more rows. Rates
    and counts come from different lists, so that chance cannot tie the two together.
    """
    assert train.query is not None
    (shown, clicks), (other_shown, other_clicks) = (
        (np.bincount(train.item, half), np.bincount(train.item, half & train.liked))
        for half in (train.query % 2 == 0, train.query % 2 == 1)
    )
    excess_rate = (clicks - train.liked.mean() * shown) / (shown + 1)
    rows_and_negatives = 2 * other_shown - other_clicks
    seen = shown + other_shown > 0
    return bool(np.cov(excess_rate[seen], rows_and_negatives[seen])[0, 1] < 0)
