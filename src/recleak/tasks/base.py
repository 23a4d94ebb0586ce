"""What a participant gets, what every task is, and the problem that a report is about."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.codes import dense_codes
from recleak.data.loading import TableSource
from recleak.data.ratings import Ratings, TaskName
from recleak.data.splits import Split
from recleak.metrics import Answers, Metric, Target
from recleak.models.baselines.base import Baseline, Candidates
from recleak.models.columns.aggregates import AggregateFinder, Role
from recleak.models.columns.column import Column
from recleak.models.line import Chain

Predictions: TypeAlias = TableSource | ArrayLike
"""A submission as a file or a frame, or one number for each test row."""

STRAY_SHARE = 0.01
"""So few rows may break a rule about a release, and it still holds."""


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The rows of a whole release that neighbour those of its sample, training rows first."""

    chains: Mapping[str, Chain]
    """From the sample's rows. These rows are numbered on, after the number that stands for none."""
    liked: Bools
    """Of the training rows among them."""
    size: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Public:
    """The published rows, which are all that an attack may see. `test` holds no answers.

    Columns over all rows list the training rows first.
    """

    train: Ratings
    test: Ratings
    one_file: bool
    """Whether both parts stand in one file, so that their positions can be compared."""
    columns: Mapping[str, Column] = field(default_factory=dict)
    """Every further column, of the rows and of the tables of users, items and rows, by name."""
    known_in_advance: frozenset[str] = frozenset()
    """The columns and tables that a deployed model has before the outcome."""
    aggregates: Mapping[str, AggregateFinder] = field(default_factory=dict)
    """For users and for items. They count over the whole release, also where this is a sample."""
    surroundings: Surroundings | None = None
    """Set where this is a sample of rows with further columns."""

    hides_items: ClassVar[bool] = False
    """Whether the answers are items, rather than the labels of published rows."""

    def __len__(self) -> int:
        return len(self.train) + len(self.test)

    @cached_property
    def user(self) -> Ints:
        return np.concatenate([self.train.user, self.test.user])

    @cached_property
    def item(self) -> Ints:
        return np.concatenate([self.train.item, self.test.item])

    @cached_property
    def time(self) -> Ints | None:
        if self.train.time is None or self.test.time is None:
            return None
        return np.concatenate([self.train.time, self.test.time])

    @cached_property
    def instants(self) -> Ints | None:
        """One code for the rows that a user stamped with the same time."""
        if self.time is None:
            return None
        times, level = dense_codes(self.time)
        return dense_codes(self.user.astype(np.int64) * len(times) + level)[1]

    @cached_property
    def in_files(self) -> Ints:
        """The rows in the order of their files."""
        offset = 0 if self.one_file else int(self.train.position.max()) + 1
        return np.argsort(np.append(self.train.position, self.test.position + offset))

    @cached_property
    def in_order(self) -> Ints:
        """The rows by time, and else in the order of their files."""
        if self.time is None:
            return self.in_files
        return self.in_files[np.argsort(self.time[self.in_files], kind="stable")]

    @cached_property
    def lists(self) -> Ints | None:
        """A code for each row's list, where both parts have lists."""
        if self.train.query is None or self.test.query is None:
            return None
        return np.append(self.train.query, self.test.query + self.train.query.max() + 1)

    @cached_property
    def chains(self) -> dict[str, Chain]:
        """The rows in order, of each user, of each item and of the files. A list is one step."""
        return {
            "user": Chain.of(self.in_order, self.user, steps=self.lists),
            "item": Chain.of(self.in_order, self.item),
            "file": Chain.of(self.in_files, np.zeros(len(self), np.int8)),
        }

    @cached_property
    def looks_forward(self) -> bool:
        """Whether the task is to foretell each user's future."""
        if self.train.time is None or self.test.time is None:
            return False
        return bool(has_later_training(self.train, self.test, "user").mean() < STRAY_SHARE)

    def shuffled(self, name: str, rng: np.random.Generator) -> Self:
        """The same rows, with one field of `Ratings` dealt out afresh within each part."""

        def shuffle(part: Ratings) -> Ratings:
            values = getattr(part, name)
            if values is None:
                return part
            return replace(part, **{name: values[rng.permutation(len(part))]})

        return replace(self, train=shuffle(self.train), test=shuffle(self.test))


def has_later_training(train: Ratings, test: Ratings, role: Role) -> Bools:
    """For each test row, whether its user, or its item, has a training row with a later time."""
    assert train.time is not None
    latest = np.full(train.n_users if role == "user" else train.n_items, np.iinfo(np.int64).min)
    np.maximum.at(latest, getattr(train, role), train.time)
    return np.asarray(latest[getattr(test, role)] > test.time)


class Task(ABC):
    """What is hidden from participants, and how an honest one predicts it."""

    name: TaskName
    default_metric: str
    targets: tuple[Target, ...]
    """The kinds of metric that can score it."""

    @abstractmethod
    def sample(self, split: Split, *, seed: int) -> Split:
        """The split itself, or as much of it as can be attacked in good time."""

    @abstractmethod
    def publish(self, split: Split) -> Public:
        """Take the answers out. Refuse a split that lacks them."""

    @abstractmethod
    def baseline(self, public: Public, metric: Metric, *, seed: int) -> Baseline:
        """Rehearse, and fit the honest model."""

    @abstractmethod
    def answers(self, split: Split, metric: Metric, candidates: Candidates) -> Answers:
        """The hidden answers for any candidates of the test queries."""

    @abstractmethod
    def adopt(self, problem: "Problem", predictions: Predictions) -> tuple[Baseline, Floats]:
        """The baseline with the owner's predictions as its test scores, and those predictions."""

    def with_past(self, public: Public, baseline: Baseline, *, seed: int) -> Baseline:
        """Add what a deployed model takes from the times. It is redone when they change."""
        return baseline

    def with_known(self, public: Public, baseline: Baseline, *, seed: int) -> Baseline:
        """Add the columns that are known in advance."""
        return baseline

    def resolution(self, public: Public, metric: Metric, answers: Answers) -> float:
        """The smallest gain that so many queries can be trusted to show."""
        return 1 / len(answers)


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """Made once for a report. Attacks get `public` and `baseline`; only evaluators get the rest."""

    task: Task
    metric: Metric
    whole: Split
    split: Split
    """What is attacked: the whole split, or a sample of its users."""
    public: Public
    fitted: Baseline
    """The costly part of the honest model, which rests on who, what and the labels alone."""
    baseline: Baseline
    answers: Answers
    """Of `candidates`. For ratings, these are the rows of `split.test` in their order."""
    honest: Floats
    """The honest prediction for each of them."""
    has_own_baseline: bool = False

    @property
    def candidates(self) -> Candidates:
        return self.baseline.test_candidates

    @property
    def honest_score(self) -> float:
        return self.metric.score(self.answers, self.honest)

    def answers_for(self, candidates: Candidates) -> Answers:
        return self.task.answers(self.split, self.metric, candidates)
