"""Read the fakes off the order of the rows, where a pipeline put them last or first.

The attacker knows the masked file alone. For each user she weighs two stories: the rows are in
no telling order, or the real ones stand together at one end.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, gammaln, logit

from recleak.core.arrays import Bools, Floats, Ints
from recleak.privacy.batches import Batch, map_batches
from recleak.privacy.cells import Cells

_SEAM_BONUS = 8.0
"""In log odds, for a cut where the run visibly breaks or where the user's count puts it."""
_LEAST_EVIDENCE, _LEAST_SHARE = 20.0, 0.2
"""The log likelihood ratio, and the share of users in such an order, at which it is believed."""
_SUREST = 6.0
"""Log odds are held to this, so that one misjudged cell cannot rule out the true cut."""
_LABEL = "Reading the order of the rows"


def telling_order(release: Cells, position: Ints) -> Ints | None:
    """Each user's cells by `position`, a place in the file or a time. None if that cannot tell."""
    if np.all((position[1:] > position[:-1]) | (release.user[1:] > release.user[:-1])):
        return None

    def of_batch(batch: Batch) -> Ints:
        # Ties fall at random, since in the order of the items they would look like a pattern.
        ties = np.random.default_rng(batch.users.start).random(len(batch.cells))
        keys = pl.DataFrame(
            {"user": batch.cells.user, "position": position[batch.part], "ties": ties}
        )
        order = keys.select(pl.arg_sort_by(keys.columns)).to_series().to_numpy()
        return np.asarray(order + batch.part.start, dtype=np.int32)

    order = np.concatenate(map_batches(of_batch, release, label="Ordering the rows"))
    return None if _follows_items(release, order) else order


def read_sequence(
    release: Cells, log_odds: Floats, position: Ints, order: Ints, rated: Floats
) -> Floats:
    """Update the log odds. `rated` is each user's real cells, if she filled an exact share."""

    def cuts(batch: Batch, backwards: bool) -> _Cuts:
        own = order[batch.part] - batch.part.start
        return _Cuts.of(batch.cells, log_odds[batch.part], own, rated[batch.users], backwards)

    def fit(backwards: bool) -> tuple[float, float, bool, bool]:
        """The log likelihood ratio, the share of users in this order, and whether counts tell."""
        parts = map_batches(lambda batch: cuts(batch, backwards).summary(), release, label=_LABEL)
        ratios, counted, squared = zip(*parts, strict=True)
        ratio, share = np.concatenate(ratios), 0.5
        for _ in range(30):
            share = float(np.clip(expit(ratio + logit(share)).mean(), 1e-6, 1 - 1e-6))
        evidence = np.logaddexp(ratio + np.log(share), np.log1p(-share)).sum()
        # The true cuts hold as much of the weight as the weight holds of itself.
        return float(evidence), share, sum(counted) > 0.55 * sum(squared), backwards

    evidence, share, counts_hold, backwards = max(fit(False), fit(True), key=lambda each: each[0])
    if evidence <= _LEAST_EVIDENCE or share <= _LEAST_SHARE:
        return log_odds

    def of_batch(batch: Batch) -> Floats:
        own, found = batch.cells, cuts(batch, backwards)
        is_seam = _seams(own, position[batch.part], found.order) | (counts_hold & found.as_counted)
        weight = found.weight * np.exp(_SEAM_BONUS * is_seam)
        weight /= own.sum_by_user(weight)[own.user]
        is_before_cut, ordered = (
            1 - _running(own, weight) + weight,
            expit(found.ratio + logit(share))[own.user],
        )
        p_real = (1 - ordered) * expit(log_odds[batch.part].astype(np.float64))
        p_real[found.order] += ordered * is_before_cut
        return np.asarray(logit(np.clip(p_real, 1e-9, 1 - 1e-9)), dtype=np.float32)

    return np.concatenate(map_batches(of_batch, release, label=_LABEL))


@dataclass(frozen=True)
class _Cuts:
    """The chance that each row in `order` is its user's last real one, if those come first."""

    order: Ints
    weight: Floats
    as_counted: Bools
    """Whether the user's count of real cells puts the cut there."""
    ratio: Floats
    """For each user, the log likelihood ratio of such an order."""

    @classmethod
    def of(
        cls, cells: Cells, log_odds: Floats, order: Ints, rated: Floats, backwards: bool
    ) -> Self:
        user, shown = cells.user, cells.per_user[cells.user]
        count = np.arange(len(order)) - cells.starts[user] + 1
        order = order[cells.starts[user + 1] - count] if backwards else order
        prior = np.clip(log_odds[order], -_SUREST, _SUREST).astype(np.float64)
        factorials = gammaln(np.arange(shown.max() + 1) + 1)
        arrangements = factorials[shown] - factorials[count] - factorials[shown - count]
        cut = (
            _running(cells, prior)
            - cells.sum_by_user(np.log(1 + np.exp(prior)))[user]
            + arrangements
        )
        peak = np.maximum.reduceat(cut, cells.starts[:-1])
        weight = np.exp(cut - peak[user])
        total = cells.sum_by_user(weight)
        return cls(
            order, weight / total[user], np.abs(count - rated[user]) < 0.55, peak + np.log(total)
        )

    def summary(self) -> tuple[Floats, float, float]:
        return self.ratio, float(self.weight @ self.as_counted), float(self.weight @ self.weight)


def _follows_items(release: Cells, order: Ints) -> bool:
    """Whether one ranking of items and values orders every user's rows, and so tells nothing.

    Such a ranking exists just if "comes next after" has no cycle.
    """
    node = (2 * release.item + release.liked)[order]
    inside = release.user[1:] == release.user[:-1]
    edges = (np.ones(inside.sum(), dtype=bool), (node[:-1][inside], node[1:][inside]))
    graph = coo_array(edges, shape=(2 * release.n_items,) * 2).tocsr()
    return bool(connected_components(graph, connection="strong")[0] == 2 * release.n_items)


def _seams(release: Cells, position: Ints, order: Ints) -> Bools:
    """Rows after which a user's run visibly breaks: her widest gap, or her one step back."""
    inside = np.append(np.diff(release.user) == 0, False)
    step = np.diff(release.item[order], append=0) * inside
    gap = np.abs(np.diff(position[order], append=0)) * inside
    seams = 2 * gap > release.sum_by_user(gap)[release.user]
    for against in (step < 0, step > 0):
        seams |= against & (release.sum_by_user(against) == 1)[release.user]
    return np.asarray(seams)


def _running(release: Cells, values: Floats) -> Floats:
    """The running sum within each user."""
    total = np.cumsum(values)
    return np.asarray(total - (total - values)[release.starts[:-1]][release.user])
