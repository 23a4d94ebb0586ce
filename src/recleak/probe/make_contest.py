"""From a problem and the user's settings to the competition that is attacked."""

from dataclasses import replace

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.errors import InputError
from recleak.data.ratings import Ratings
from recleak.data.sampling import balanced_sample, choose_users
from recleak.data.splits import Split
from recleak.data.task import RETRIEVAL
from recleak.leaderboard.validation import ranks_all_rows
from recleak.metrics import Answers
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.baseline import RetrievalBaseline
from recleak.models.learner import learn_changes
from recleak.models.logging_knn.events import log_order
from recleak.models.logging_policy.features import PolicyFeatures
from recleak.probe.attacks.postboost import PostBoost
from recleak.probe.contest import Contest
from recleak.probe.groupings import groupings_of, untrained_groupings
from recleak.probe.lists import RankedLists
from recleak.probe.partition import Partition
from recleak.probe.prior import LIKE_LEVELS, Prior
from recleak.probe.settings import ProbeSettings
from recleak.tasks import Problem

_MOST_CANDIDATES = 600_000


def make_contest(
    problem: Problem, settings: ProbeSettings, *, seed: int, unscored: Ints | None = None
) -> Contest:
    """`unscored` holds the positions of test rows whose lists are left out."""
    if problem.answers.starts is None:
        contest = _rows(problem, settings, seed)
    else:
        contest = _lists(problem, settings, seed, unscored)
    whole, attacked = len(problem.whole.test), len(problem.split.test)
    sampled = attacked / whole * len(contest.answers) / len(problem.answers)
    # A balanced sample is a contest of its own, not a stand-in for a larger one.
    contest = replace(contest, sampled=sampled if settings.sample is None else 1.0)
    given = None if settings.as_in_paper else given_usage(problem.split, contest.rows)
    if given is None or not contest.parts.can_score(given):
        return contest
    return replace(contest, parts=replace(contest.parts, given=given, share=float(given.mean())))


def time_order(rows: Ratings) -> Ints:
    """Rows with equal times, or with none, keep their order."""
    return np.arange(len(rows)) if rows.time is None else np.argsort(rows.time, kind="stable")


def given_usage(split: Split, rows: Ratings) -> Bools | None:
    """The owner's Usage for these rows, or for the lists that they stand for."""
    test = split.test
    if test.is_public is None:
        return None
    by_user = split.task in RETRIEVAL and test.query is None
    keys, wanted = (test.user, rows.user) if by_user else (test.position, rows.position)
    return np.isin(wanted, keys[test.is_public])


def _rows(problem: Problem, settings: ProbeSettings, seed: int) -> Contest:
    train, test, model = problem.split.train, problem.split.test, problem.baseline
    test = replace(test, position=np.arange(len(test)))
    if settings.sample is not None:
        test = balanced_sample(test, settings.sample, seed=seed)
    places = test.position[time_order(test)]
    rows, rated = problem.public.test.take(places), problem.metric.target == "rating"
    # The rating scale is published.
    levels = np.union1d(np.unique(train.values), test.values) if rated else LIKE_LEVELS
    if settings.attacker_trains:
        # The owner's own predictions may be mere ranks, and these are on the labels' scale.
        means = model.objective.prediction(model.score)
        mean, rehearsed = means[model.tested][places], means[model.rehearsed]
        prior = Prior.of_chances(mean)
        if rated:
            variance = max(np.mean((model.rehearsal.labels - rehearsed) ** 2), levels.var() / 20)
            prior = Prior(mean, np.full(len(mean), variance), levels, trained=True, rated=True)
        groupings = groupings_of(problem, places, rehearsed)
    else:
        prior, groupings = Prior.flat(len(rows), levels, rated=rated), untrained_groupings(rows)
    answers = Answers(problem.answers.labels[places].astype(np.float64))
    is_high = answers.labels > answers.labels.mean()
    parts = Partition(is_high, settings.scored_share, ranks_all_rows(problem.metric, answers))
    contest = Contest(rows, problem.metric, answers, prior, parts, tuple(groupings))
    if settings.attack == PostBoost.name and prior.trained and not rated:
        return replace(contest, policy=_learnt_policy(problem, seed)[places])
    return contest


def _learnt_policy(problem: Problem, seed: int) -> Floats:
    public, model = problem.public, problem.baseline
    clock = np.argsort(log_order((public.train, public.test), seed=seed))
    features = PolicyFeatures(public.train, public.test, model, clock).reactions(seed)
    score = model.score + learn_changes(model, features, trees=False, seed=seed)[0]
    return model.objective.prediction(score[model.tested])


def _lists(problem: Problem, settings: ProbeSettings, seed: int, unscored: Ints | None) -> Contest:
    if not settings.attacker_trains or settings.sample is not None:
        raise InputError("Lists are probed from an honest model, so not in the papers' setting.")
    model, train, candidates = problem.baseline, problem.public.train, problem.candidates
    kept = choose_users(np.bincount(candidates.user), _MOST_CANDIDATES, seed=seed)
    scored = kept[candidates.query_users]
    if unscored is not None:
        first = candidates.row[np.asarray(candidates.starts)[:-1]] - len(train)
        scored &= ~np.isin(problem.public.test.position[first], unscored)
    answers, places = problem.answers.take(scored)
    starts, rehearsal = answers.starts, model.rehearsal
    assert starts is not None
    assert rehearsal.starts is not None
    score, query = (
        model.score[model.tested][places],
        np.repeat(np.arange(len(answers)), np.diff(starts)),
    )
    best_first = np.lexsort((-score, query))
    places, answers = places[best_first], replace(answers, labels=answers.labels[best_first])

    relevant = np.ones(len(answers), dtype=np.intp)
    if problem.split.task == "top-n":
        # The share of each user's events that was held out is published with a benchmark.
        events = np.bincount(train.user, minlength=train.n_users)
        share = len(problem.split.test) / events[candidates.query_users].sum()
        relevant = np.maximum(
            np.rint(share * events[candidates.user[places][starts[:-1]]]), 1
        ).astype(np.intp)
    expected = np.repeat(_found_share(model) * relevant, np.diff(starts))
    chances = _softmax(score[best_first], starts) * expected
    prior = Prior.of_chances(chances if chances.max() < 1 else -np.expm1(-chances))
    rehearsed = _softmax(model.score[model.rehearsed], rehearsal.starts)
    found = np.add.reduceat(rehearsal.labels.astype(np.float64), rehearsal.starts[:-1])
    rehearsed *= np.repeat(found, np.diff(rehearsal.starts))

    lists = RankedLists.of(problem.metric, starts, relevant)
    # Moving all of a list's candidates changes nothing.
    groupings = tuple(
        grouping
        for grouping in groupings_of(problem, places, rehearsed)
        if (grouping.code != grouping.code[starts[query]]).any()
    )
    rows = problem.public.test.take(candidates.row[places[starts[:-1]]] - len(train))
    parts = Partition(np.zeros(len(answers), dtype=bool), settings.scored_share)
    return Contest(rows, problem.metric, answers, prior, parts, groupings, lists)


def _found_share(model: Baseline) -> float:
    """How many right candidates a list holds, for each right item that it is expected to have."""
    if not isinstance(model, RetrievalBaseline):
        return float(model.rehearsal.labels.sum() / len(model.rehearsal))
    if model.given_rows is not None:
        return 1.0
    # Its `rehearsal` leaves out the lists that missed, since those teach nothing.
    lists = model.whole_rehearsal
    return float(max(lists.labels(model.hidden).sum(), 1) / max(model.hidden[lists.users].nnz, 1))


def _softmax(score: Floats, starts: Ints) -> Floats:
    sizes, score = np.diff(starts), score.astype(np.float64)
    odds = np.exp(score - np.repeat(np.maximum.reduceat(score, starts[:-1]), sizes))
    return np.asarray(odds / np.repeat(np.add.reduceat(odds, starts[:-1]), sizes))
