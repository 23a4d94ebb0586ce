"""The honest model of ratings and likes: biases, neighbours and factors, stacked out of fold."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.codes import dense_codes
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings
from recleak.metrics import Answers, Target
from recleak.models.baselines.base import Baseline, Candidates, Fold
from recleak.models.baselines.factors import fit_factors
from recleak.models.baselines.folds import FOLDS, assign_folds, event_codes, is_cold
from recleak.models.baselines.profiles import Profiles, build_profiles
from recleak.models.item_neighbours import neighbour_means
from recleak.models.learner import learn_changes
from recleak.models.objectives import LikeObjective, Objective, RatingObjective
from recleak.models.regression import fit_regression

_SIMPLE_MODELS = ("matrix factorisation", "item neighbours", "biases")
_MOST_STACKING_ROWS = 160_000
"""More would cost time, and teach the small learner nothing new."""
_BLEND_RIDGE = 1.25
"""The weight of five rows. With few more, the blend falls back on its first model."""


@dataclass(frozen=True)
class _Rows:
    """All published rows, those of training first."""

    user: Ints
    item: Ints
    pair: Ints
    signal: Floats
    in_training: Bools
    fold: Ints
    asked: Ints
    profiles: Profiles


def labels_of(ratings: Ratings, target: Target) -> Floats:
    return ratings.values if target == "rating" else ratings.liked.astype(np.float64)


def fit_rating_baseline(train: Ratings, test: Ratings, *, target: Target, seed: int) -> Baseline:
    """Fit on `train`. Of `test` only who and what are read, and its times to tell copies."""
    events, labels = event_codes(train, test), labels_of(train, target)
    stacking_rows = _stacking_rows(*np.split(events, [len(train)]), seed=seed)
    # Stars say more about a like than the like alone does.
    signal = _standardised(_standardised(train.values) + _standardised(labels))
    # A sample keeps the codes of the whole release, and the absent ids would cost the most time.
    users, user = dense_codes(np.concatenate([train.user, test.user]))
    items, item = dense_codes(np.concatenate([train.item, test.item]))
    profiles = build_profiles(train, test, seed=seed)
    rows = _Rows(
        user=user,
        item=item,
        pair=dense_codes(np.concatenate([train.pairs, test.pairs]))[1],
        signal=np.pad(signal, (0, len(test))),
        in_training=np.arange(len(train) + len(test)) < len(train),
        fold=assign_folds(train, test, events, seed=seed),
        asked=np.concatenate([stacking_rows, len(train) + np.arange(len(test))]),
        profiles=Profiles(profiles.user[users], profiles.item[items]),
    )
    fits = parallel_map(partial(_fit_fold, rows, seed), range(FOLDS + 1), label="Fitting models")
    folds, *columns = zip(*fits, strict=True)
    in_order = np.argsort(np.concatenate([fold.asks for fold in folds]))
    predictions, context = (np.hstack(parts).take(in_order, axis=1) for parts in columns)

    objective = RatingObjective.of(labels) if target == "rating" else LikeObjective()
    rehearsal = Answers(labels[stacking_rows])
    blend = partial(_blend, objective, rehearsal)
    blended = Baseline(
        candidates=Candidates(users[user[rows.asked]], items[item[rows.asked]], rows.asked),
        rehearsal=rehearsal,
        objective=objective,
        score=blend(predictions),
        folds=folds,
        context=list(predictions),
        simple_scores={name: blend(predictions[[at]]) for at, name in enumerate(_SIMPLE_MODELS)},
    )
    score = blended.score + learn_changes(blended, list(context), seed=seed)[-1]
    return replace(blended, score=score, context=list(context))


def _standardised(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() or 1.0), dtype=np.float32)


def _stacking_rows(train_events: Ints, test_events: Ints, *, seed: int) -> Ints:
    """The training rows to rehearse on: if possible, none that a test row copies."""
    rows = np.flatnonzero(is_cold(test_events, train_events))
    if len(rows) < len(train_events) / 10:
        rows = np.arange(len(train_events))
    return np.sort(generator(seed, "stacking rows").permutation(rows)[:_MOST_STACKING_ROWS])


def _blend(objective: Objective, rehearsal: Answers, predictions: Floats) -> Floats:
    """A weighted sum of predictions of the standardised signal, as a score."""
    design = np.column_stack([np.ones(predictions.shape[1]), *predictions])
    prior = np.zeros(design.shape[1])
    prior[:2] = objective.score(np.array(rehearsal.labels.mean())), 2.0
    seen, loss = design[: len(rehearsal)], objective.loss(rehearsal)
    return np.asarray(design @ fit_regression(seen, loss, ridge=_BLEND_RIDGE, prior=prior))


def _fit_fold(rows: _Rows, seed: int, number: int) -> tuple[Fold, Floats, Floats]:
    """One fold, with the base predictions for the rows that it asks, and their context."""
    known = rows.in_training & (rows.fold != number)
    asks = np.flatnonzero(rows.fold[rows.asked] == number)
    asked = rows.asked[asks]
    rated, signal = (rows.user[known], rows.item[known]), rows.signal[known]
    user, item = rows.user[asked], rows.item[asked]

    factors = fit_factors(*rated, signal, rows.profiles, seed=seed)
    biases = fit_factors(*rated, signal, rows.profiles, rank=0, seed=seed)
    shape = len(rows.profiles.user), len(rows.profiles.item)
    offsets = neighbour_means(
        csr_array((signal - biases.predict(*rated), rated), shape), user, item
    )
    expected = factors.predict(rows.user, rows.item)
    residual = (rows.signal - expected) * known

    def total(group: Ints, values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(group, values)[group[asked]])

    plain = biases.predict(user, item)
    history = total(rows.pair, residual) / (total(rows.pair, known) + 1)
    predictions = [expected[asked], plain + offsets, plain, history]
    context = [factors.user[0, user], factors.item[0, item]]
    excess_error = np.square(residual) - known * np.square(residual[known]).mean()
    for group in (rows.user, rows.item):
        count = total(group, known)
        spread = total(group, excess_error) / (count + 1)
        predictions.append(expected[asked] * spread)
        context += [spread, np.log1p(count)]
    fold = Fold(asks, known, expected, residual)
    return fold, np.array(predictions, np.float32), np.array(context, np.float32)
