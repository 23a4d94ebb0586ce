"""What every metric has in common. Metrics need NumPy alone, so that scorers can be exported."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints, Numbers

Target: TypeAlias = Literal["like", "rating", "ranking"]

DEFAULT_TOLERANCE = 0.005
"""About the gap between honest models that differ in kind, and enough to reorder a board."""


@dataclass(frozen=True, eq=False)
class Answers:
    """The right answers to some queries. Predictions run over the candidates, like `labels`."""

    labels: Numbers
    """For each candidate: its rating, or 1 if it was liked or chosen and 0 if not."""
    starts: Ints | None = None
    """Query q has the candidates from `starts[q]` up to `starts[q + 1]`. None: one each."""
    relevant: Ints | None = None
    """How many right items each query has, also outside its candidates. None: those labelled."""

    def __len__(self) -> int:
        return len(self.labels) if self.starts is None else len(self.starts) - 1

    def take(self, queries: Ints | Bools) -> tuple["Answers", Ints]:
        """These queries in this order, and the places of their candidates."""
        chosen = np.asarray(queries)
        queries = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp)
        relevant = None if self.relevant is None else self.relevant[queries]
        if self.starts is None:
            return Answers(self.labels[queries], None, relevant), queries
        sizes = np.diff(self.starts)[queries]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        places = np.arange(starts[-1]) + np.repeat(self.starts[queries] - starts[:-1], sizes)
        return Answers(self.labels[places], starts, relevant), places


class Metric(ABC):
    """A score that follows from the mean of one term for each query.

    Intervals and leaderboards build on the terms. A metric of your own needs a `name` and `terms`.
    """

    name: str
    higher_is_better: bool = False
    target: Target = "like"
    """What is predicted: the chance of a like, the rating itself, or the order of candidates."""
    bounds: tuple[float, float] = (0.0, 1.0)
    """The range of a valid prediction."""

    @property
    def label(self) -> str:
        """The name as a sentence spells it."""
        return self.name

    @property
    def sign(self) -> int:
        """What turns a rise in the score into a gain."""
        return 1 if self.higher_is_better else -1

    @property
    def ranks_only(self) -> bool:
        """Whether only the order of the predictions counts."""
        return self.target == "ranking"

    @abstractmethod
    def terms(self, answers: Answers, predictions: Floats) -> Floats:
        """One value for each query."""

    def from_mean(self, mean: float) -> float:
        """The score that goes with this mean term. It must rise with the mean."""
        return mean

    def score(self, answers: Answers, predictions: Floats) -> float:
        return self.from_mean(float(np.mean(self.terms(answers, predictions))))

    def gain(self, before: float, after: float) -> float:
        """How much better the score `after` is than `before`."""
        return self.sign * (after - before)

    def tolerance(self, answers: Answers) -> float:
        """The largest gain that is no leak, unless the owner says otherwise."""
        # Two digits, since the exact spread of the labels would tell how many are likes.
        spread = float(f"{np.std(answers.labels):.2g}") if self.target == "rating" else 1.0
        return DEFAULT_TOLERANCE * spread


ANY_NUMBER = (-math.inf, math.inf)
