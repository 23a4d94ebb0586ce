"""Changed forms of a release, each with its honest model, fitted no more often than need be."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from recleak.data.splits import Split
from recleak.harden.release import redraw
from recleak.harden.source import AuditedSource
from recleak.order.remedies import DropTable, Transform
from recleak.order.remedies.editing import row_column_names
from recleak.tasks import Problem, prepare

Remedies = tuple[Transform, ...]

_KEPT = 2
"""Each takes as much memory as an audit, and the search seldom goes further back."""


@dataclass(frozen=True)
class Variants:
    """Each is the audited sample of `source`, as it would be published with `secret`."""

    source: AuditedSource
    known_in_advance: tuple[str, ...]
    secret: int
    _scores: dict[Remedies, float] = field(default_factory=dict)
    _latest: deque[tuple[Remedies, Problem]] = field(default_factory=lambda: deque(maxlen=_KEPT))

    def problem(self, remedies: Remedies) -> Problem:
        remedies = self._effective(remedies)
        if (problem := dict(self._latest).get(remedies)) is None:
            split = changed(self.source.sample, remedies, self.secret)
            split = redraw(split, seed=self.secret, known_in_advance=self.known_in_advance).split
            problem = prepare(
                split,
                metric=self.source.metric,
                known_in_advance=still_published(self.known_in_advance, split),
                like=next((old for _, old in self._latest if _fits_alike(old.whole, split)), None),
            )
            self._latest.append((remedies, problem))
            self._scores[remedies] = problem.honest_score
        return problem

    def loss(self, before: Remedies, after: Remedies) -> float:
        """How much worse the honest model scores with the second remedies than with the first."""
        first, second = map(self._honest_score, (before, after))
        return self.source.metric.gain(second, first)

    def _honest_score(self, remedies: Remedies) -> float:
        known = self._scores.get(self._effective(remedies))
        return self.problem(remedies).honest_score if known is None else known

    def _effective(self, remedies: Remedies) -> Remedies:
        """No model reads a table that joins nothing."""
        unread = [DropTable(t.name) for t in self.source.whole.train.tables if t.join is None]
        return tuple(remedy for remedy in remedies if remedy not in unread)


def changed(split: Split, remedies: Iterable[Transform], seed: int) -> Split:
    for remedy in remedies:
        split = remedy.apply(split, seed)
    return split


def still_published(names: Iterable[str], split: Split) -> tuple[str, ...]:
    tables = split.train.tables
    published = {*row_column_names(split), *(table.name for table in tables)}
    published |= {name for table in tables for name in table.columns.columns}
    published |= set() if split.train.time is None else {split.train.names.get("time", "time")}
    return tuple(name for name in names if name in published)


def _fits_alike(first: Split, second: Split) -> bool:
    """Whether the costly part of the honest model is the same. For ratings it reads no times."""
    fields = ("user", "item", "rating", *(() if first.task == "rating" else ("time", "step")))
    parts = ((first.train, second.train), (first.test, second.test))
    tables = (
        (getattr(first.train, name), getattr(second.train, name))
        for name in ("user_attributes", "item_attributes")
    )
    return all(
        np.array_equal(getattr(one, name), getattr(other, name))
        for one, other in parts
        for name in fields
    ) and all(a is b if a is None or b is None else a.equals(b) for a, b in tables)
