"""Scores by blocks of users: all that intervals need of a submission, in a few kilobytes.

A score is kept as one jackknife pseudo-value for each block. Their mean is the score, their spread
gives its standard error, and two submissions are compared by subtracting block by block.
"""

from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.harden.scoring.competition import damaged
from recleak.harden.scoring.matching import PRIVATE, PUBLIC, Graded
from recleak.harden.scoring.store import packed
from recleak.leaderboard.mechanisms.base import TIE
from recleak.leaderboard.scoring import HonestScores
from recleak.metrics import Metric
from recleak.metrics.comparison import linearised

_BLOCKS = 256  # A standard error from so many is good to 4%, and a block's number fits a byte.


@dataclass(frozen=True)
class Blocks:
    """The block of each row of the solution, and the honest model's pseudo-values for each part."""

    of_row: Ints
    honest: dict[str, Floats]

    @classmethod
    def read(cls, path: Path) -> "Blocks":
        try:
            with path.open("rb") as file:
                arrays = dict(np.load(file))
            return cls(arrays.pop("of_row"), arrays)
        except (BadZipFile, EOFError, KeyError, OSError, ValueError):
            raise damaged(path, "it is missing, or cannot be read.") from None

    def honest_scores(self) -> HonestScores | None:
        if PRIVATE not in self.honest:
            return None
        return HonestScores(float(self.honest[PUBLIC].mean()), float(self.honest[PRIVATE].mean()))

    def write(self, path: Path) -> None:
        path.write_bytes(packed({"of_row": self.of_row, **self.honest}))


def assign_blocks(users: Ints) -> Ints:
    """One user's rows share a block, since they are not independent. A lone user's cannot."""
    numbers = np.cumsum(np.bincount(users) > 0)[users] - 1
    return ((numbers if numbers.any() else np.arange(len(users))) % _BLOCKS).astype(np.uint8)


def pseudo_values(metric: Metric, terms: Floats, graded: Graded, block_of_row: Ints) -> Floats:
    values, count = linearised(metric, terms), int(block_of_row.max()) + 1
    totals = np.bincount(block_of_row[graded.rows], values - values.mean(), count)
    return np.asarray(values.mean() + totals * count / len(values))


def exceeds(differences: Floats, *, tests: int) -> Bools:
    """Which rows of pseudo-values lie above zero, with a 5% chance of any error in `tests`."""
    from scipy.special import stdtrit

    count = differences.shape[1]
    error = differences.std(axis=1, ddof=1) / count**0.5
    return np.asarray(differences.mean(axis=1) > stdtrit(count - 1, 1 - 0.05 / tests) * error + TIE)
