"""The metrics of ranked lists. Tied scores get their expected value over all orders of the tie.

They follow trec_eval, except that `map@K` divides as Kaggle does. A right item that is not among
a query's candidates earns nothing, and a query with no right item scores zero.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.metrics.base import ANY_NUMBER, Answers, Metric

TOP_K_TOLERANCE = 0.003
"""Scores are often near 0.05, where published models claim their leads with about this much."""


@dataclass(frozen=True)
class Hits:
    """Where the right candidates were ranked: an entry for each score that a query's hits have."""

    query: Ints
    above: Ints
    """How many of the query's candidates scored higher."""
    tied: Ints
    """How many have this very score."""
    right: Ints
    """How many of the tied ones are right."""
    right_above: Ints
    sizes: Ints
    """For each query, its number of candidates."""
    relevant: Ints
    """For each query, its number of right items."""

    @classmethod
    def of(cls, answers: Answers, predictions: Floats) -> "Hits":
        """Only the hits are sorted, and the candidates that reach the lowest are counted in."""
        starts = np.arange(len(answers) + 1) if answers.starts is None else answers.starts
        sizes, scores = np.diff(starts), np.asarray(predictions)
        owner = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

        def keys(places: Ints) -> Floats:
            # Complex numbers sort by their real part and then by their imaginary part.
            pairs = owner[places], -scores[places].astype(float)
            return np.column_stack(pairs).view(complex).ravel()

        levels, right = np.unique(keys(np.flatnonzero(answers.labels)), return_counts=True)
        query = levels.real.astype(np.int64)
        lowest = np.full(len(sizes), np.inf)
        np.minimum.at(lowest, query, -levels.imag)
        found = np.bincount(query, right, len(sizes)).astype(np.int64)
        lowest[found == 0] = np.nan
        rivals = keys(np.flatnonzero(scores >= np.repeat(lowest, sizes)))
        level = np.searchsorted(levels, rivals)
        tied = np.bincount(level[levels[level] == rivals], minlength=len(levels))
        first = np.searchsorted(query, query)

        def so_far(counts: Ints) -> Ints:
            total = np.cumsum(counts)
            return np.asarray(total - (total - counts)[first])

        above = so_far(np.bincount(level, minlength=len(levels))) - tied
        relevant = found if answers.relevant is None else answers.relevant
        return cls(query, above, tied, right, so_far(right) - right, sizes, relevant)

    def total(self, values: Numbers) -> Floats:
        """Each query's sum of a value for each entry."""
        return np.bincount(self.query, values, len(self.sizes)).astype(float)

    def tie_sum(self, weights: Floats) -> Floats:
        """For each entry, the sum of the weights of its tie's ranks. Later ranks weigh nothing."""
        total = np.concatenate([[0], np.cumsum(weights)])
        first, last = np.minimum([self.above, self.above + self.tied], len(weights))
        return np.asarray(total[last] - total[first])

    def of_first_hit(self, weights: Floats) -> Floats:
        """For each query, the expected weight of the rank of its first hit."""
        expected, none_yet = np.zeros(len(self.query)), np.ones(len(self.query))
        entry = np.flatnonzero(self.right_above == 0)
        for step in range(len(weights)):
            entry = entry[(self.above[entry] + step < len(weights)) & (none_yet[entry] > 0)]
            if not len(entry):
                break
            chance = self.right[entry] / (self.tied[entry] - step)
            expected[entry] += none_yet[entry] * chance * weights[self.above[entry] + step]
            none_yet[entry] *= 1 - chance
        return self.total(expected)


class TopK(Metric):
    """A metric of the first `cutoff` places, named as in `ndcg@10`."""

    family: str
    """The name without its cutoff, as a sentence spells it."""
    higher_is_better = True
    target = "ranking"
    bounds = ANY_NUMBER

    def __init__(self, cutoff: int) -> None:
        self.cutoff, self.ranks = cutoff, np.arange(1.0, cutoff + 1)
        self.name = self.label.lower()

    @property
    def label(self) -> str:
        return f"{self.family}@{self.cutoff}"

    def tolerance(self, answers: Answers) -> float:
        return TOP_K_TOLERANCE

    def terms(self, answers: Answers, predictions: Floats) -> Floats:
        return self.of_hits(Hits.of(answers, predictions), self.ranks)

    @abstractmethod
    def of_hits(self, hits: Hits, ranks: Floats) -> Floats:
        """The terms. `ranks` runs from 1 to the cutoff."""


class NormalisedDiscountedGain(TopK):
    """Each hit earns 1 / log2(rank + 1), as a share of what the best list would earn."""

    family = "NDCG"

    def of_hits(self, hits: Hits, ranks: Floats) -> Floats:
        discount = 1 / np.log2(ranks + 1)
        best = np.cumsum(discount)[np.clip(hits.relevant, 1, self.cutoff) - 1]
        return np.asarray(hits.total(hits.tie_sum(discount) * hits.right / hits.tied) / best)


class Recall(TopK):
    """The share of all right items that were listed."""

    family = "Recall"

    def of_hits(self, hits: Hits, ranks: Floats) -> Floats:
        listed = hits.total(hits.tie_sum(np.ones_like(ranks)) * hits.right / hits.tied)
        return np.asarray(listed / np.maximum(hits.relevant, 1))


class ReciprocalRank(TopK):
    """One over the rank of the first hit."""

    family = "MRR"

    def of_hits(self, hits: Hits, ranks: Floats) -> Floats:
        return hits.of_first_hit(1 / ranks)


class HitRate(TopK):
    """Whether any right item was listed."""

    family = "Hit"

    def of_hits(self, hits: Hits, ranks: Floats) -> Floats:
        return hits.of_first_hit(np.ones_like(ranks))


class AveragePrecision(TopK):
    """The sum of the precisions at each hit, over the most hits that the list has room for."""

    family = "MAP"

    def of_hits(self, hits: Hits, ranks: Floats) -> Floats:
        reciprocals = hits.tie_sum(1 / ranks)
        # Given a hit at some place of a tie, each earlier place of it holds one with this chance.
        chance = (hits.right - 1) / np.maximum(hits.tied - 1, 1)
        earlier = hits.tie_sum(np.ones_like(ranks)) - (hits.above + 1) * reciprocals
        precisions = (hits.right_above + 1) * reciprocals + chance * earlier
        room = np.clip(hits.relevant, 1, self.cutoff)
        return np.asarray(hits.total(precisions * hits.right / hits.tied) / room)


class ListAreaUnderCurve(Metric):
    """The AUC within each list, as MIND has it. A list with one class counts as one half."""

    name = "list-auc"
    label = "list AUC"
    higher_is_better = True
    target = "ranking"
    bounds = ANY_NUMBER

    def terms(self, answers: Answers, predictions: Floats) -> Floats:
        hits = Hits.of(answers, predictions)
        wrong_above = hits.above - hits.right_above + (hits.tied - hits.right) / 2
        misordered = hits.total(hits.right * wrong_above)
        pairs = hits.relevant * (hits.sizes - hits.total(hits.right))
        found = hits.total(hits.right) / np.maximum(hits.relevant, 1)
        return np.where(pairs > 0, found - misordered / np.maximum(pairs, 1), 0.5)


TOP_K = (NormalisedDiscountedGain, ReciprocalRank, Recall, HitRate, AveragePrecision)
