"""Infer which groups were inverted, from how shown values agree with each item's reputation.

The model: a user likes an item with log odds `slope * reputation + generosity`, where slope and
generosity are hers and unknown. Each of her groups is inverted or not, and each shown cell is real
or a coin toss. Expectation-maximisation alternates between the flips and the reputations. A cell
never counts towards its own item's reputation, which keeps rare items calibrated.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.privacy.cells import Cells
from recleak.privacy.schemes.base import group_of

_KINDS_OF_USER = [
    *product((0.7, 1.5), (-2.4, -1.2, -0.4, 0.4, 1.2, 2.4)),
    (-0.4, -0.8),
    (-0.4, 0.8),
]
"""A grid of slopes and generosities. The last two are users who go against the crowd."""
_SLOPE, _GENEROSITY = np.array(_KINDS_OF_USER, dtype=np.float32).T
_SLOPES, _SLOPE_OF_KIND = np.unique(_SLOPE, return_inverse=True)
_SUREST = 0.499
_CONTRARY_SHARE = 0.03
_PRIOR_CELLS = 8.0
_EDGE = 1e-6


@dataclass(frozen=True)
class Flips:
    """What the shown values say. The arrays run along the cells."""

    p_like: Floats
    """The chance that the true rating is a like, if the cell is real."""
    p_shown_value: Floats
    """The chance that a real rating would show this value, given all the other cells."""
    keep_probability: float
    """The share of groups that seem to have kept their values."""
    log_likelihood: float
    p_kept: Floats
    """The chance that the cell's group kept its values, given all the other cells."""
    users: Floats
    """How many users seem to be of each kind."""


def infer_flips(
    release: Cells,
    p_real: Floats,
    *,
    groups: int | None,
    theta: float | None,
    rounds: int = 3,
    start: Flips | None = None,
) -> Flips:
    """An unknown `theta` is estimated, and taken to be above one half.

    `start` is an earlier result to go on from, whose arrays are overwritten.
    """
    keep = 0.7 if theta is None else theta
    real = p_real.astype(np.float32, copy=False)
    if start is None:
        p_kept, p_like, p_shown_value = (np.full_like(real, keep) for _ in range(3))
        users = np.exp(-0.5 * _GENEROSITY**2) * np.where(_SLOPE > 0, 1, _CONTRARY_SHARE)
    else:
        p_kept, p_like, p_shown_value, users = (
            start.p_kept,
            start.p_like,
            start.p_shown_value,
            start.users,
        )
    for _ in range(rounds):
        reputations = _Reputations(release, real, p_kept)
        keep = float(np.clip(keep, _EDGE, 1 - _EDGE))
        prior = users / users.sum()
        users, kept_runs, all_runs, log_likelihood = np.full(len(users), 0.1), 0.0, 0.0, 0.0
        for part, block in release.blocks():
            starts, reputation = (
                run_starts(block, groups),
                reputations.of(block, real[part], p_kept[part]),
            )
            sums, of_kinds, fit = _expect(block, starts, real[part], reputation, prior, keep)
            posterior, kept, inverted, true, false = sums
            p_like[part] = (true * block.liked + false * ~block.liked) / (true + false)
            p_shown_value[part] = (true + false) / (kept + inverted)
            p_kept[part] = kept / (kept + inverted)
            # A group of fakes alone says nothing of theta.
            telling = np.minimum(np.add.reduceat(real[part], starts), 1) + _EDGE
            kept_runs += float(posterior[starts] @ telling)
            all_runs += float(telling.sum())
            users, log_likelihood = users + of_kinds, log_likelihood + fit
        keep = kept_runs / all_runs if theta is None else keep
    return Flips(p_like, p_shown_value, kept_runs / all_runs, log_likelihood, p_kept, users)


def _expect(
    cells: Cells, starts: Ints, real: Floats, reputation: Floats, prior: Floats, keep: float
) -> tuple[Floats, Floats, float]:
    """Sum over each user's kind and each run's flip.

    Returns the sums of `add_kind`, the expected users of each kind, and the log likelihood.
    """
    from recleak.privacy.attacks.kernels import add_kind, fit_runs

    runs, first_runs = (
        np.append(starts, len(cells)),
        np.flatnonzero(np.diff(cells.user[starts], prepend=-1, append=-1)),
    )
    odds, surest = np.exp(np.outer(_SLOPES, reputation)), _SUREST * cells.signs
    leans, p_kept = np.empty((2, len(prior), len(cells)), dtype=np.float32)
    joint = np.empty((len(prior), len(first_runs) - 1))
    for kind, even in enumerate(np.exp(-_GENEROSITY)):
        like = odds[_SLOPE_OF_KIND[kind]]
        np.divide(surest * (like - even), like + even, out=leans[kind])
        fit_runs(runs, first_runs, real, leans[kind], keep, p_kept[kind], joint[kind])
    joint += np.log(prior)[:, None]
    evidence = np.logaddexp.reduce(joint, axis=0)
    p_kind, sums = (
        np.exp(joint - evidence).astype(np.float32),
        np.zeros((5, len(cells)), np.float32),
    )
    for kind in range(len(prior)):
        add_kind(runs[first_runs], p_kind[kind], real, leans[kind], p_kept[kind], sums)
    return sums, p_kind.sum(axis=1), float(evidence.sum())


def run_starts(cells: Cells, groups: int | None) -> Ints:
    """Where each stretch of one user's cells in one group begins."""
    group = cells.item if groups is None else group_of(cells.item, groups, cells.n_items)
    is_first = np.ones(len(cells), dtype=bool)
    is_first[1:] = (cells.user[1:] != cells.user[:-1]) | (group[1:] != group[:-1])
    return np.flatnonzero(is_first)


class _Reputations:
    """Each item's log odds of a like, shrunk towards that of items with as many raters.

    A shown sign has the mean `signal * reputation`, so this is a regression on `signal`. Where
    nothing tells the two apart, as at theta 0.5, likes are taken to be commoner than dislikes.
    """

    def __init__(self, release: Cells, real: Floats, p_kept: Floats) -> None:
        signal = real * (2 * p_kept - 1)
        evidence, strength = signal * release.signs, np.square(signal, out=signal)
        totals = np.array([release.sum_by_item(each) for each in (real, evidence, strength)])
        self._by_item, (rated, all_evidence, all_strength) = (
            totals.astype(np.float32),
            totals.sum(axis=1),
        )
        prior = 5 * ((all_strength + rated) / release.n_users + 1)
        overall = (all_evidence + 0.2 * prior) / (all_strength + prior)
        moments = np.zeros(3)
        for part, block in release.blocks():
            raters = self._log_raters(block, real[part])
            moments += strength[part] @ raters, strength[part] @ raters**2, evidence[part] @ raters
        centre = moments[0] / (all_strength + _EDGE)
        spread = max(moments[1] - centre * moments[0], 0)
        self._slope = float((moments[2] - centre * all_evidence) / (spread + 100))
        self._intercept = float(overall - self._slope * centre)

    def of(self, cells: Cells, real: Floats, p_kept: Floats) -> Floats:
        """For each cell, from the rest of its column."""
        signal, (_, evidence, strength) = real * (2 * p_kept - 1), self._by_item
        usual = self._intercept + self._slope * self._log_raters(cells, real)
        mean = evidence.take(cells.item) - signal * cells.signs + _PRIOR_CELLS * usual
        mean /= strength.take(cells.item) - signal**2 + _PRIOR_CELLS
        mean = np.clip(mean, -0.96, 0.96)
        return np.asarray(np.log((1 + mean) / (1 - mean)))

    def _log_raters(self, cells: Cells, real: Floats) -> Floats:
        return np.asarray(np.log(1 + self._by_item[0].take(cells.item) - real))
