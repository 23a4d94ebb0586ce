"""Leaderboard probing.

Unless a table says otherwise, a random fifth of the data is the test part, 30% of that is public,
and the attacker has the training data and 300 submissions whose scores show 5 decimals.
"""

from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np

import recleak
from benchmarks.harness import data_folder, table
from recleak.metrics import Answers
from recleak.probe.assessment import Assessor
from recleak.probe.choice.mechanism import choose_mechanism
from recleak.probe.choice.usage import choose_usage
from recleak.probe.make_contest import make_contest
from recleak.tasks import prepare

DATA_SETS = ("ml-100k", "ml-latest-small", "movietweetings-100k", "filmtrust", "ml-1m")
BOARDS = {
    "5 decimals": {},
    "2 decimals": {"decimals": 2},
    "`thresholdout`": {"mechanism": "thresholdout"},
    "`ladder-free`": {"mechanism": "ladder-free"},
    "`ladder`": {"mechanism": "ladder"},
    "`ladder-noisy`": {"mechanism": "ladder-noisy"},
}


@cache
def problem(name, metric=None, **options):
    return prepare(recleak.load_split(data_folder() / name, **options), metric=metric)


def attack(posed, **options):
    """The gain on the public rows, with none of the audit's side comparisons."""
    settings = recleak.ProbeSettings(**options)
    assessor = Assessor(make_contest(posed, settings, seed=0), settings, seed=0)
    return assessor.public(settings.scoring_rule(), settings.budget)


def text(gain):
    return f"{gain.value:z.4f} ({gain.low:z.4f} to {gain.high:z.4f})"


def mechanisms():
    """The gain on the public board.

    On ML-100k, with each mechanism at its default settings. Under `thresholdout` the gain is in the
    shown score, and under the others in the true one.
    """

    def row(metric):
        posed = problem("ml-100k", metric)
        gains = (attack(posed, trials=4, **board).gain.value for board in BOARDS.values())
        return posed.metric.label, posed.honest_score, *gains

    table(("Metric", "Honest", *BOARDS), map(row, ("auc", "error", "logloss", "rmse")))


def real_order(posed, mechanism, draws=20):
    """Eight teams each submit four blends of real models, from their worst to their best."""
    model, labels, rng = posed.baseline, posed.answers.labels, np.random.default_rng(0)
    scores = np.array([each[model.tested] for each in (model.score, *model.simple_scores.values())])
    blends = rng.dirichlet(np.full(len(scores), 0.3), (8, 4)) @ scores
    teams = [
        sorted(team, key=lambda each: posed.metric.score(posed.answers, each)) for team in blends
    ]
    pairs = []
    for _ in range(draws):
        public = rng.random(len(labels)) < 0.3

        def exact(predictions, public=public):
            parts = (public, ~public)
            return [posed.metric.score(Answers(labels[part]), predictions[part]) for part in parts]

        honest, seen = recleak.HonestScores(*exact(posed.honest)), []
        for team in teams:
            state = None
            for predictions in team:
                true, private = exact(predictions)
                shown, state = recleak.score_submission(
                    mechanism,
                    posed.metric,
                    labels[public],
                    predictions[public],
                    state,
                    rng,
                    private=private,
                    honest=honest,
                )
                seen.append((true, shown))
        true, shown = (np.subtract.outer(each, each) for each in np.transpose(seen))
        pairs += list(shown[(true >= 0.004) & (true <= 0.012)] > 0)
    return fmean(pairs)


def chosen_board():
    """The board that `harden` chooses.

    Gains are in AUC, and the tolerance is 0.005. The last column is the share of pairs of honest
    submissions, 0.004 to 0.012 apart on the public rows, that are shown in the right order. Those
    are blends of four real models, sent by eight teams, over 20 draws of the public rows.
    """

    def row(name):
        choice = choose_mechanism(problem(name), recleak.ProbeSettings(), seed=0)
        rule, guarded = choice.mechanism, choice.guarded
        options = ", ".join(f"{key} {value:g}" for key, value in rule.model_dump().items())
        gains = (choice.plain.leaderboard, guarded.leaderboard, guarded.final_ranking)
        order = f"{real_order(problem(name), rule):.1%}"
        return name, f"`{rule.name}`, {options}", *(text(each.gain) for each in gains), order

    columns = ("Unguarded", "Shown score", "Final ranking", "Right order")
    table(("Data", "Mechanism", *columns), map(row, DATA_SETS))


def final_ranking():
    """The gain in the final ranking.

    The test part is the latest fifth, so many of its users and items are new. Gains are in AUC on
    the private rows, with Public and Private drawn by single rows, and as `harden` draws them.
    """

    def row(name):
        posed = problem(name, split="global-time")
        usage = choose_usage(posed, recleak.ProbeSettings(), seed=0)
        gains = text(usage.gains["row"]), usage.name, text(usage.gains[usage.name])
        return name, posed.honest_score, *gains

    names = ("ml-100k", "ml-latest-small", "movietweetings-100k")
    table(("Data", "Honest", "By row", "Chosen grouping", "By that"), map(row, names))


def ranked_lists():
    """Ranked lists.

    The next item of 1,000 users of ML-1M (SASRec's file) is hidden, and all 1,000 lists are public.
    """
    split = recleak.load_split(data_folder() / "ranking/sasrec-ml-1m")
    users = np.random.default_rng(0).permutation(split.test.n_users) < 1000
    posed = prepare(replace(split, test=split.test.of_users(users)))

    def row(name):
        found = attack(posed, public_share=1, trials=4, **BOARDS[name])
        return name, found.attack, posed.honest_score, text(found.gain)

    names = [name for name in BOARDS if "thresholdout" not in name]
    table(("The board shows", "Attack", "Honest NDCG@10", "Gain"), map(row, names))


def papers_setting():
    """Without training data.

    The error after 100 submissions, on a balanced sample of 1,000 rows of ML-100k's `u3.test`, all
    public. The author's code reaches 0.458 and 0.470 with boosting, and 0.455 and 0.470 with
    WBoost.
    """
    folder = data_folder() / "ml-100k"
    posed = problem("ml-100k/u3.base", "error", test=folder / "u3.test")
    boards = {"3 decimals": {"decimals": 3}, "`ladder`, eta 0.02": {"mechanism": "ladder"}}

    def row(name):
        options = {"attack": name, "sample": 1000, "queries": 100}
        options["trials"] = 16 if name == "auto" else 500
        gains = (attack(posed, **options, **board).gain.value for board in boards.values())
        return f"`{name}`", *(0.5 - gain for gain in gains)

    table(("Attack", *boards), map(row, ("boosting", "wboost", "postboost", "auto")))


def whole_labels():
    """What `auto` learns without training data.

    Each cell is the mean error of two trials on one balanced sample, with all rows public. An
    error of zero means that every label was learnt.
    """
    cases = {
        "Error: 1,000 rows, 100 queries": (1000, 100, "error", "rounded"),
        "Error: 1,000 rows, 256 queries": (1000, 256, "error", "rounded"),
        "Error under `ladder-free`: 4,000 rows, 400 queries": (4000, 400, "error", "ladder-free"),
    }

    def cell(name, sample, queries, metric, mechanism):
        posed, options = problem(name, metric), {"queries": queries, "mechanism": mechanism}
        return 0.5 - attack(posed, sample=sample, trials=2, **options).gain.value

    names = ("ml-100k", "ml-latest-small", "movietweetings-100k")
    table(("Data", *cases), ((name, *(cell(name, *c) for c in cases.values())) for name in names))


PARTS = mechanisms, chosen_board, final_ranking, ranked_lists, papers_setting, whole_labels
