"""The order audit's honest model: biases, neighbours and factors, stacked out of fold."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings
from recleak.models.honest.factors import fit_factors
from recleak.models.honest.folds import FOLDS, assign_folds, event_codes, is_cold
from recleak.models.honest.neighbours import neighbour_offsets
from recleak.models.honest.outcome import Outcome, Target, rating_signal, target_values
from recleak.models.honest.profiles import Profiles, build_profiles

if TYPE_CHECKING:
    from recleak.models.honest.learner import Learner

SIMPLE_MODELS = ("matrix factorisation", "item neighbours", "biases")
_MOST_LESSONS = 160_000


@dataclass(frozen=True)
class Fold:
    """What a model that is blind to one fold believes of every row, training rows first."""

    asks: Ints
    """The places in `HonestModel.asked` of the rows that this fold predicts."""
    known: Bools
    expected: Floats
    residual: Floats
    """Zero where the rating is not known."""


@dataclass(frozen=True)
class HonestModel:
    """Scores of the `asked` rows: the training rows that the learner studies, then all test rows.

    No feature of an asked row rests on its own rating.
    """

    asked: Ints
    folds: tuple[Fold, ...]
    learner: "Learner"
    score: Floats
    context: list[Floats]
    """How much is known of each asked row's user and item, and their biases."""
    simple_scores: dict[str, Floats]

    @property
    def test_rows(self) -> slice:
        return slice(len(self.learner.truth), None)

    def on_test(self, values: Floats) -> Floats:
        return values[self.test_rows]


@dataclass(frozen=True)
class _Rows:
    user: Ints
    item: Ints
    pair: Ints
    signal: Floats
    in_training: Bools
    fold: Ints
    asked: Ints
    profiles: Profiles


def fit_honest(train: Ratings, test: Ratings, *, target: Target, seed: int) -> HonestModel:
    """Fit on `train`. Of `test` only who and what are read, and its times to tell copies."""
    # scikit-learn is slow to load, yet must be loaded before workers can limit its threads.
    from recleak.models.honest.learner import Learner

    events = event_codes(train, test)
    lessons = _choose_lessons(*np.split(events, [len(train)]), seed=seed)
    rows = _Rows(
        user=np.concatenate([train.user, test.user]),
        item=np.concatenate([train.item, test.item]),
        pair=np.unique(np.concatenate([train.pairs, test.pairs]), return_inverse=True)[1],
        signal=np.pad(rating_signal(train, target), (0, len(test))),
        in_training=np.arange(len(train) + len(test)) < len(train),
        fold=assign_folds(train, test, events, seed=seed),
        asked=np.concatenate([lessons, len(train) + np.arange(len(test))]),
        profiles=build_profiles(train, test, seed=seed),
    )
    work = partial(_fit_fold, rows, seed)
    fits = parallel_map(work, range(FOLDS + 1), label="Fitting honest models")
    folds = tuple(fold for fold, _, _ in fits)
    in_order = np.argsort(np.concatenate([fold.asks for fold in folds]))
    opinions = np.hstack([opinion for _, opinion, _ in fits]).take(in_order, axis=1)
    context = list(np.hstack([context for _, _, context in fits]).take(in_order, axis=1))

    learner = Learner(Outcome.of(train, target), target_values(train, target)[lessons], seed)
    stack = partial(_stack, learner, opinions, context)
    names = [None, *SIMPLE_MODELS]
    score, *simple = parallel_map(stack, names, label="Stacking honest models")
    return HonestModel(
        rows.asked, folds, learner, score, context, dict(zip(SIMPLE_MODELS, simple, strict=True))
    )


def _choose_lessons(train_events: Ints, test_events: Ints, *, seed: int) -> Ints:
    """The training rows to study: if possible, none that a test row copies."""
    rows = np.flatnonzero(is_cold(test_events, train_events))
    if len(rows) < len(train_events) / 10:
        rows = np.arange(len(train_events))
    return np.sort(generator(seed, "lessons").permutation(rows)[:_MOST_LESSONS])


def _stack(learner: "Learner", opinions: Floats, context: list[Floats], only: str | None) -> Floats:
    """The score of all opinions together, or of one simple model, calibrated."""
    columns = (opinions if only is None else opinions[[SIMPLE_MODELS.index(only)]]).T
    score = learner.outcome.blend(columns[: len(learner.truth)], learner.truth, apply_to=columns)
    return score if only else score + learner.changes(score, context, list(opinions))[-1]


def _fit_fold(rows: _Rows, seed: int, number: int) -> tuple[Fold, Floats, Floats]:
    """One fold, with the opinions on the rows that it predicts, and their context."""
    known = rows.in_training & (rows.fold != number)
    asks = np.flatnonzero(rows.fold[rows.asked] == number)
    asked = rows.asked[asks]
    rated, signal = (rows.user[known], rows.item[known]), rows.signal[known]
    user, item = rows.user[asked], rows.item[asked]

    factors = fit_factors(*rated, signal, rows.profiles, seed=seed)
    biases = fit_factors(*rated, signal, rows.profiles, rank=0, seed=seed)
    shape = len(rows.profiles.user), len(rows.profiles.item)
    offsets = neighbour_offsets(rated, signal - biases.predict(*rated), (user, item), shape)
    expected = factors.predict(rows.user, rows.item)
    residual = (rows.signal - expected) * known

    def known_mean(group: Ints, values: Floats) -> Floats:
        count = np.bincount(group, known)[group[asked]]
        return np.asarray(np.bincount(group, values)[group[asked]] / (count + 1))

    plain = biases.predict(user, item)
    opinions = [expected[asked], plain + offsets, plain, known_mean(rows.pair, residual)]
    context = [factors.user[0, user], factors.item[0, item]]
    surprise = np.square(residual) - known * np.square(residual[known]).mean()
    for group in (rows.user, rows.item):
        spread = known_mean(group, surprise)
        opinions.append(expected[asked] * spread)
        context += [
            spread,
            np.log1p(np.bincount(group, known)[group[asked]]),
        ]
    return (
        Fold(asks, known, expected, residual),
        np.array(opinions, np.float32),
        np.array(context, np.float32),
    )
