"""Scoring."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytrec_eval

import recleak
from benchmarks.harness import head, show
from recleak.harden.scoring.competition import Competition, Rules
from recleak.harden.scoring.writing import write_competition

PREDICTIONS, LIST_LENGTH, CATALOGUE = 15_000_000, 10, 100_000
TASKS = {"rating": "auc", "impressions": "list-auc", "next-item": "ndcg@10"}
LISTS = 100_000
TREC_NAMES = {
    "ndcg": "ndcg_cut_{}",
    "mrr": "recip_rank",
    "recall": "recall_{}",
    "map": "map_cut_{}",
}


def write_contest(task, folder):
    """A competition, and `submission.csv` with a number or a ranked list for each row."""
    rng, ranks = np.random.default_rng(0), task == "next-item"
    rows = np.arange(PREDICTIONS // LIST_LENGTH if ranks else PREDICTIONS)
    users = rows if ranks else rows // LIST_LENGTH
    if ranks:
        first = rng.integers(1, CATALOGUE - LIST_LENGTH, (len(rows), 1))
        labels = pl.Series(first + 2).arr.to_list()
        honest = pl.Series(first + np.arange(LIST_LENGTH)).arr.to_list()
        values = honest.cast(pl.List(pl.String)).list.join(" ")
    else:
        labels = pl.Series(rng.random(len(rows)) < 0.2).cast(pl.Int8)
        honest, values = np.full(len(rows), 0.5), pl.Series(rng.random(len(rows)))
    lists = {"list": users} if task == "impressions" else {}
    usage = pl.Series(["Private", "Public"]).gather((users % 10 < 3).astype(np.int8))
    solution = pl.DataFrame({"id": rows + 1, "label": labels, **lists, "Usage": usage})
    rounded = {"name": "rounded"}
    rules = Rules(
        task=task,
        metric=TASKS[task],
        like_above=0.5,
        lowest=0,
        highest=1,
        catalogue=CATALOGUE if ranks else None,
        mechanism=rounded,
        stateless_mechanism=rounded,
        budget=10,
        per_day=None,
    )
    write_competition(Competition(folder), solution, rules, users=users, honest=honest)
    solution.select("id", label=values)[rng.permutation(rows)].write_csv(folder / "submission.csv")
    return len(rows)


def one_submission():
    """Scoring one large submission.

    `recleak score` in a fresh process, on 15 million random predictions or ranked items, with the
    rows in another order than the test file's.
    """
    head("Task", "Metric", "Rows", "Seconds", "CPU seconds")
    for task, metric in TASKS.items():
        with tempfile.TemporaryDirectory() as folder:
            rows = write_contest(task, Path(folder))
            command = ["recleak", "score", folder, f"{folder}/submission.csv", "--team=a"]
            start = os.times()
            subprocess.run([sys.executable, "-m", *command], check=True, capture_output=True)
            *_, user, system, wall = np.subtract(os.times(), start)
            show(task, metric, f"{rows:,}", f"{wall:.1f}", f"{user + system:.1f}")


def made_up_lists(length):
    """Item ids as text, which pytrec_eval needs. About half of the right items are listed."""
    rng, names = np.random.default_rng(0), np.array([f"i{n}" for n in range(CATALOGUE)], object)
    steps = rng.integers(1, CATALOGUE // (2 * length), (LISTS, 2 * length))
    items = names[rng.permuted(steps.cumsum(axis=1), axis=1)]
    relevant = [set(rng.choice(line, rng.integers(1, 6))) for line in items]
    return items[:, :length].tolist(), relevant


def best_of_three(job, *arguments):
    seconds = []
    for _ in range(3):
        start = time.process_time()
        result = job(*arguments)
        seconds.append(time.process_time() - start)
    return min(seconds), result


def trec_scores(qrels, run, names):
    return pytrec_eval.RelevanceEvaluator(qrels, set(names)).evaluate(run)


def ranked_lists():
    """Scoring 100,000 ranked lists in memory.

    `recleak.score_rankings` beside pytrec_eval, in CPU seconds and at the best of three runs. Each
    starts from dicts by user in the form that it takes, with item ids as text, and ends with each
    list's score. The scores are checked to be equal. pytrec_eval's form holds a score for each
    item, so it also has to sort them.
    """
    head("Items in a list", "Metric", "pytrec_eval", "recleak", "Speed-up")
    for length in (10, 100):
        users = list(map(str, range(LISTS)))
        rankings, relevant = (dict(zip(users, each, strict=True)) for each in made_up_lists(length))
        falling = list(map(float, range(length, 0, -1)))
        run = {user: dict(zip(items, falling, strict=True)) for user, items in rankings.items()}
        qrels = {user: dict.fromkeys(items, 1) for user, items in relevant.items()}
        names = {f"{ours}@{length}": name.format(length) for ours, name in TREC_NAMES.items()}
        for label, some in {**{name: [name] for name in names}, "all four": list(names)}.items():
            theirs, expected = best_of_three(trec_scores, qrels, run, [names[n] for n in some])
            ours, scores = best_of_three(recleak.score_rankings, rankings, relevant, some)
            for name in some:
                same = [expected[user][names[name]] for user in users]
                np.testing.assert_allclose(scores.per_list[name], same)
            show(length, label, theirs, ours, f"{theirs / ours:.1f} times")


PARTS = one_submission, ranked_lists
