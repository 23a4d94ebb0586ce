"""All that an attack is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.data.ratings import Ratings
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Disclosure
from recleak.metrics import Metric
from recleak.probe.linearised import LinearisedMetric
from recleak.probe.lists import RankedLists
from recleak.probe.prior import Grouping, Prior

_LEAST_DOUBT = 0.01


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    """The published side of a competition. It holds no hidden label."""

    rows: Ratings
    """The test rows in time order, without ratings. For lists, there is a row for each list."""
    metric: Metric
    prior: Prior
    groupings: tuple[Grouping, ...]
    lists: RankedLists | None
    public_rows: int
    """How many rows or lists are scored."""
    disclosure: Disclosure
    budget: Budget
    scored: Floats | float
    """For each row or candidate, the chance that it is scored, as far as the attacker knows."""
    at_stake: Floats | float = 1.0
    """The same for the rows on which she wants to gain."""
    policy: Floats | None = None
    """The chance of each like, by the logging policy as learnt from the training data."""

    @property
    def public_share(self) -> float:
        return self.public_rows / len(self.rows)

    @cached_property
    def linearised(self) -> LinearisedMetric:
        """For rows, not for lists."""
        return LinearisedMetric.of(self.metric, self.prior, self.public_share)

    def term_sum(self, loss: float) -> float:
        """The sum of the scored terms that goes with a loss, signed so that more is better."""
        if self.lists is not None:
            return -loss * self.public_rows
        linear = self.linearised
        mean = linear.slope * linear.agreement(loss) / len(self.rows) - linear.chance
        return mean * self.public_rows

    def rounding_error(self, loss: float) -> float:
        """The deviation that rounding gives to the difference of two such sums."""
        return (self.term_sum(loss) - self.term_sum(loss + self.disclosure.grid)) / 6**0.5

    def least_certain_first(self) -> Ints:
        """The rows in the order that they are worth asking about. Equals go by popular item."""
        item = self.rows.item
        certainty = np.unique(np.abs(self.linearised.mean), return_inverse=True)[1]
        popularity = np.argsort(np.argsort(-np.bincount(item), kind="stable"))
        return np.argsort(certainty * len(popularity) + popularity[item], kind="stable")

    def predictions(self, belief: Floats) -> Floats:
        """The best submission for one who expects these labels but is sure of none."""
        if self.metric.ranks_only:
            return np.asarray(np.clip(belief, *self.metric.bounds))
        if self.metric.target == "rating":
            return np.asarray(np.clip(belief, *self.prior.levels[[0, -1]]))
        # Never less sure than the honest model was, or clipping alone would cost score.
        mean = self.prior.mean
        return np.clip(belief, np.minimum(mean, _LEAST_DOUBT), np.maximum(mean, 1 - _LEAST_DOUBT))


@dataclass(frozen=True, eq=False)
class FinalSubmission:
    predictions: Floats
    certain: Bools | None = None
    """Rows whose label, if they are public, follows from the scores by deduction."""
