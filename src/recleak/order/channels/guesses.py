"""Guesses at how the test rows alone were arranged, which no training row can teach."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.base import Baseline
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.digits import telling_part
from recleak.models.columns.features import has_words, keys_of
from recleak.models.line import Line
from recleak.models.line_kernels import running_total

_WIDTHS = (2, 15, 150)
_LONGEST_PERIOD = 101
_MOST_ROWS_FOR_PERIOD = 50_000
_COMMON_VALUES = 8
_RARE = 200
"""A value in under one of so many rows cannot move a metric on its own."""
_BINS = 10


def arrangement_guesses(line: Line, score: Floats, *, name: str) -> dict[str, Floats]:
    """The rows of a line may be sorted by label, or lie in runs of one label.

    Runs show without any label, since their rows have high or low honest scores together.
    """
    by_chance = line.tied.size / line.group.size
    guesses = {
        f"the place {name}": line.progress,
        f"being first {name}": (line.earlier.size == 0) - by_chance,
        f"being last {name}": (line.later.size == 0) - by_chance,
    }
    unusual = line.centred(score[line.order])
    running = running_total(unusual)
    for width in _WIDTHS:
        window = line.around(width)
        # Less what any rows of the group would give, so that only their order can speak.
        by_any = -unusual * (window.size - 1) / np.maximum(line.group.size - 1, 1)
        others = (window.total(running) - unusual - by_any) / window.size
        guesses[f"the {2 * width} nearest rows {name}"] = others
    return {name: guess[line.place] for name, guess in guesses.items()}


def periodic_guess(count: Ints, score: Floats) -> Floats:
    """The mean honest score of each row's phase, under the period that best explains the scores.

    This finds alternating labels, one like before every few dislikes, and odd ids for likes.
    """
    centred = score - score.mean()
    sample = slice(_MOST_ROWS_FOR_PERIOD)
    price = 2 * centred.var()

    def merit(period: int) -> float:
        """The explained sum of squares, less Akaike's price for each phase."""
        means, sizes = _phase_means(count[sample] % period, centred[sample])
        return float(sizes @ means**2 - price * period)

    phase = count % max(range(2, _LONGEST_PERIOD + 1), key=merit)
    return _phase_means(phase, centred)[0][phase]


def _phase_means(phase: Ints, values: Floats) -> tuple[Floats, Ints]:
    sizes = np.bincount(phase)
    return np.bincount(phase, values) / np.maximum(sizes, 1), sizes


def mean_of_others(key: Ints, centred: Floats) -> Floats:
    """For each row, the shrunken mean of the other rows with its key."""
    return np.asarray((np.bincount(key, centred)[key] - centred) / (np.bincount(key)[key] + 1))


def cell_guesses(
    cells: ColumnValues, at: Ints, baseline: Baseline, of: str = ""
) -> dict[str, Floats]:
    """A column may follow the labels in the test rows alone, or stand in no other file.

    The honest scores then stand in for labels: rows that share a telling value score alike.
    `at` is the cell of each published row.
    """
    own, score = at[baseline.test_candidates.row], baseline.score[baseline.tested]
    score, code, rank = score - score.mean(), cells.code[own], cells.rank[own]
    guesses = {"its value": rank, "being empty": cells.missing[own] * 1.0}
    guesses["its distance from the middle"] = np.abs(rank - 0.5)
    counts = np.bincount(code)
    for place, value in enumerate(np.argsort(-counts)[:_COMMON_VALUES], 1):
        if counts[value] > len(code) / _RARE:
            guesses[f"its value of rank {place} by frequency"] = (code == value) * 1.0
    bins = np.nan_to_num(rank * _BINS, nan=_BINS).astype(np.int32)
    keys = [*keys_of(cells), telling_part(cells, own, score)]
    for place, key in enumerate([bins, *(key[own] for key in keys if key is not None)]):
        guesses[f"the honest scores of rows like it ({place + 1})"] = mean_of_others(key, score)
    if has_words(cells):
        words = cells.words[0][code]
        weight = 1 / (words.sum(0) + _BINS)
        others = words @ (score @ words * weight) - score * (words @ weight)
        guesses["the honest scores of rows with its words"] = others
        shares = words.sum(0) / len(code)
        for place, word in enumerate(np.argsort(-shares * (1 - shares))[:_COMMON_VALUES], 1):
            guesses[f"its word of rank {place} by frequency"] = words[:, [word]].toarray()[:, 0]
    return {f"{of}, by {how}" if of else how: guess for how, guess in guesses.items()}
