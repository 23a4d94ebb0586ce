"""What the honest model of any task hands to the attacks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.metrics import Answers
from recleak.models.objectives import Objective


@dataclass(frozen=True, eq=False)
class Candidates:
    """The items that are scored for some queries. A rating is a query with one candidate."""

    user: Ints
    item: Ints
    row: Ints
    """The published row of each candidate, or of its query. Training rows count first."""
    starts: Ints | None = None
    """Query q has the candidates from `starts[q]` up to `starts[q + 1]`. None: one each."""

    def __len__(self) -> int:
        return len(self.item)

    @property
    def query_users(self) -> Ints:
        return self.user if self.starts is None else self.user[self.starts[:-1]]


@dataclass(frozen=True, eq=False)
class Fold:
    """One view of the release, with some training answers hidden. Arrays run over all rows."""

    asks: Ints
    """The places of the candidates that are scored in this view."""
    known: Bools
    """The rows whose answers may be read for them."""
    expected: Floats = field(default_factory=lambda: np.empty(0))
    """What a model of the known rows expects, in standard deviations. Empty without labels."""
    residual: Floats = field(default_factory=lambda: np.empty(0))
    """The label less that expectation, and zero where it is not known."""

    @cached_property
    def residual_and_label(self) -> tuple[Floats, Floats]:
        """Both are zero where the label is not known."""
        return self.residual, (self.expected + self.residual) * self.known


@dataclass(frozen=True, eq=False, kw_only=True)
class Baseline:
    """Honest scores of the rehearsal's candidates, followed by those of the test's.

    The rehearsal hides training answers as the test hides its own, so that an attacker can learn
    from them. No score or feature of a candidate may rest on its own answer.
    """

    candidates: Candidates
    rehearsal: Answers
    objective: Objective
    score: Floats
    folds: tuple[Fold, ...]
    context: Sequence[Floats] = ()
    """Columns that tell the learner when a feature counts, such as how well a user is known."""
    simple_scores: Mapping[str, Floats] = field(default_factory=dict)
    """The scores of simpler honest models, by name, to set a gain beside."""

    @property
    def rehearsed(self) -> slice:
        return slice(len(self.rehearsal.labels))

    @property
    def tested(self) -> slice:
        return slice(len(self.rehearsal.labels), None)

    @property
    def test_candidates(self) -> Candidates:
        every, tested = self.candidates, self.tested
        starts = (
            None if every.starts is None else every.starts[len(self.rehearsal) :] - tested.start
        )
        return Candidates(every.user[tested], every.item[tested], every.row[tested], starts)

    @cached_property
    def gradient(self) -> Floats:
        """Of the loss, in each score of the rehearsal: minus what the honest model missed."""
        return self.objective.loss(self.rehearsal)(self.score[self.rehearsed]).gradient

    def out_of_fold(self, of_fold: Callable[[Fold], Sequence[Floats]]) -> list[Floats]:
        """Whole columns, from a function that gives them for the candidates that a fold asks."""
        parts = [of_fold(fold) for fold in self.folds]
        columns = np.empty((len(parts[0]), len(self.candidates)), np.float32)
        for fold, part in zip(self.folds, parts, strict=True):
            columns[:, fold.asks] = part
        return list(columns)
