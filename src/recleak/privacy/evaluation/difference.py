"""What two releases under one key show by their difference, where they share their noise."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import polars as pl

from recleak.core.arrays import Bools
from recleak.core.intervals import Estimate, grouped_mean
from recleak.core.measurement import Measurement
from recleak.privacy.cell_ids import from_frame
from recleak.privacy.cells import Cells

Change: TypeAlias = Literal["appear", "vanish", "change value"]


@dataclass(frozen=True)
class Difference:
    """The share of real ratings among changed cells, over that among their users' shown cells."""

    measurement: Measurement
    change: Change
    """The kind of change that tells most."""
    counts: dict[Change, int]


def compare(earlier: pl.DataFrame, truth: Cells, release: Cells, tolerance: float) -> Difference:
    """`earlier` has the user, item, liked and real of each cell that the last release showed."""
    before, real_before = (from_frame(earlier, truth, value) for value in ("liked", "real"))
    real, place = truth.holds(release), before.places(release)
    was_covered = (before.per_user > 0)[release.user] & (before.per_item > 0)[release.item]
    changed = (place >= 0) & (np.append(before.liked, False)[place] != release.liked)
    kinds: dict[Change, tuple[Cells, Bools, Bools]] = {
        "appear": (release, real, (place < 0) & was_covered),
        "vanish": (before, real_before.liked, ~release.holds(before)),
        "change value": (release, real, changed),
    }
    found = {change: _precision(*cells, tolerance) for change, cells in kinds.items()}
    worst = max(found, key=lambda kind: (found[kind].verdict == "leak", found[kind].gain.high))
    counts = {change: int(marked.sum()) for change, (_, _, marked) in kinds.items()}
    return Difference(found[worst], worst, counts)


def _precision(shown: Cells, real: Bools, marked: Bools, tolerance: float) -> Measurement:
    baseline, gain = 0.0, Estimate(value=0, low=0, high=0)
    if marked.any():
        user = shown.user[marked]
        usual = shown.sum_by_user(real)[user] / shown.per_user[user]
        baseline, gain = float(usual.mean()), grouped_mean(real[marked] - usual, user)
    return Measurement(metric="precision", baseline=baseline, gain=gain, tolerance=tolerance)
