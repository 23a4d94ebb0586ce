"""The papers' methods beside the plain NumPy versions that the tests use as oracles. One core."""

import time

import numpy as np

import recleak
from recleak.leaderboard.mechanisms import make_mechanism
from recleak.models.logging_knn.posterior import PosteriorSettings, infer_labels
from recleak.privacy.attacks.paper import mark_by_popularity
from recleak.privacy.cells import Cells
from recleak.probe.attacks import ATTACKS
from recleak.probe.error_curves import error_curves
from recleak.reproduce.shirali_movielens import figure_8, official_test_part
from recleak.reproduce.shirali_trials import draw_test_set
from tests.models import oracle as plain_models
from tests.privacy import oracle as plain_privacy
from tests.probe import oracle as plain_probe

HEADINGS = (
    "Work, on one core",
    "Author's code",
    "Plain NumPy",
    "recleak",
    "Against author",
    "Against plain",
)
_TRIALS = 2000


def rows(data):
    movielens = recleak.load(data / "ml-100k")
    sample = draw_test_set(official_test_part(movielens, 3, like_above=3), 1000, seed=0)
    with recleak.workers(jobs=1):
        yield _trial("A boosting trial", "boosting", sample.liked, author=4.4e-3)
        yield _trial("A WBoost trial", "wboost", sample.liked, author=7e-3)
        yield _row(
            "Simulating 2,000 events",
            author=18,
            plain=_seconds(lambda: plain_models.simulate(2000), repeats=1),
            ours=_seconds(lambda: recleak.simulate(recleak.SimulationSettings(), seed=0)),
        )
        yield _fit(sample.without_ratings())
        yield _row("Figure 8", author=27 * 60, ours=_seconds(lambda: figure_8(movielens, seed=0)))
        yield _masking(Cells.of(movielens))


def _trial(name, attack, labels, *, author):
    rng, board = np.random.default_rng(0), plain_probe.rounded(labels, 3)
    mechanism = make_mechanism("rounded", decimals=3)

    def plain():
        plain_probe.trial(getattr(plain_probe, attack), board, labels, queries=100, rng=rng)

    def ours():
        error_curves(ATTACKS[attack](), mechanism, labels, queries=100, trials=_TRIALS, seed=0)

    times = {"plain": _seconds(plain, repeats=99), "ours": _seconds(ours) / _TRIALS}
    return _row(f"{name}: 1,000 labels, 100 queries", author=author, **times)


def _fit(rows):
    settings = PosteriorSettings(method="clusters", neighbours=3, exploration=0.1)
    return _row(
        "PostBoost's fit, 1,000 ML-100k rows",
        author=1300,
        plain=_seconds(lambda: plain_models.fit_clusters(rows), repeats=1),
        ours=_seconds(lambda: infer_labels(rows, settings=settings, seed=0)),
    )


def _masking(truth):
    grid, rng = plain_privacy.dense(truth), np.random.default_rng(0)
    scheme, key = recleak.make_scheme("grouped", beta=0.03), recleak.Key.from_seed(0)
    return _row(
        "Masking ML-100k, and the paper's attack",
        plain=_seconds(
            lambda: plain_privacy.mark_by_popularity(plain_privacy.mask(grid, rng=rng), 0.03)
        ),
        ours=_seconds(lambda: mark_by_popularity(scheme.mask(truth, key), 0.03, None)),
    )


def _seconds(work, repeats=5):
    """The median, which leaves out a first run's compiling."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return float(np.median(times))


def _row(name, *, ours, author=None, plain=None):
    speed_ups = ("" if other is None else f"{other / ours:,.0f} times" for other in (author, plain))
    return (name, *map(_duration, (author, plain, ours)), *speed_ups)


def _duration(seconds):
    if seconds is None:
        return ""
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.2g}'):,g} {unit}"
