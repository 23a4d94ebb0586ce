"""Find a person's row from a few of her items (Narayanan and Shmatikov 2008).

The attacker knows the release, and some of the person's items, perhaps with whether she liked each
and in which fortnight. Each fact was either drawn from the person's row or is a mistake. A row's
score is the log likelihood ratio of the facts, so a rare fact in a short row counts most.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.data.ratings import NANOSECONDS
from recleak.privacy.attacks.base import Guess
from recleak.privacy.cells import Cells

Detail: TypeAlias = Literal["items", "likes", "dates"]
"""What is known of each item. Each level includes those before it, where the data has them."""

CANDIDATES = 8
"""The rows that are kept for each person. The others hold next to none of the posterior."""
_FORTNIGHT = 14 * 86_400 * NANOSECONDS
_LEAST_MISTAKES = 0.02
"""No fact is trusted wholly, so that one mistake cannot rule out the right row."""


@dataclass(frozen=True)
class AuxiliaryKnowledge:
    """What the attacker could know of some people, in the order in which she would learn it."""

    people: int
    person: Ints
    turn: Ints
    """With k known items, she has the facts whose turn is below k."""
    item: Ints
    liked: Bools | None
    time: Ints | None
    wrong_share: float = 0.0


@dataclass(frozen=True)
class Matches:
    """People by candidate rows, the best first. A missing candidate is row -1, with score 0."""

    rows: Ints
    scores: Floats

    @classmethod
    def of(cls, rows: Ints, scores: Floats) -> Self:
        return cls(rows, np.where(rows >= 0, scores, 0.0))

    @property
    def single_row(self) -> Ints:
        """The best row where it beats every other, and else -1."""
        return np.where(self.scores[:, 0] > self.scores[:, 1], self.rows[:, 0], -1)

    @property
    def posterior(self) -> Floats:
        odds = np.exp(self.scores - self.scores[:, :1])
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def link(
    release: Guess,
    facts: AuxiliaryKnowledge,
    counts: Sequence[int],
    detail: Detail,
    show_rate: float,
) -> list[Matches]:
    """The best rows for each of these rising numbers of known items.

    `show_rate` is the chance that a real rating is shown.
    """
    from recleak.privacy.attacks.kernels import best_rows, ratios_by_fact

    cells, mistakes = release.cells, max(1 - show_rate * (1 - facts.wrong_share), _LEAST_MISTAKES)
    known = np.flatnonzero(facts.turn < counts[-1])
    turns = facts.person[known].astype(np.int64) * counts[-1] + facts.turn[known]
    known, turns = known[np.argsort(turns)], np.sort(turns)
    ends = np.searchsorted(turns, np.add.outer(np.arange(facts.people) * counts[-1], [0, *counts]))
    time = facts.time[known] if detail == "dates" and facts.time is not None else None
    of_known, of_cells = _numbered_facts(facts.item[known], time, cells)
    count, of_known, p_like = int(of_known.max()) + 1, 2 * of_known, release.p_real[:0]
    if detail != "items" and facts.liked is not None:
        of_known, p_like = of_known + facts.liked[known], release.likes
    p_real, p_like = (each.astype(np.float32, copy=False) for each in (release.p_real, p_like))
    starts, rows, ratios = ratios_by_fact(
        cells.user, of_cells, p_real, p_like, release.per_user, count, (1 - mistakes) / mistakes
    )
    by_fact, offsets = (
        (starts, rows, np.log(ratios, out=ratios)),
        (np.zeros(facts.people), np.zeros(cells.n_users)),
    )
    found = best_rows(by_fact, of_known, ends, offsets, np.ones(cells.n_users), CANDIDATES)
    return list(map(Matches.of, *found))


def _numbered_facts(item: Ints, time: Ints | None, cells: Cells) -> tuple[Ints, Ints]:
    """A number for each known item, or item and fortnight, and for the cells that show one."""
    from recleak.privacy.attacks.kernels import find_facts

    if time is None or cells.time is None:
        items, of_known = np.unique(item, return_inverse=True)
        number = np.full(cells.n_items, -1, dtype=np.int32)
        number[items] = np.arange(len(items))
        return of_known, number[cells.item]
    known = np.column_stack([item, time // _FORTNIGHT])
    _, firsts, of_known = np.unique(known @ [2**32, 1], return_index=True, return_inverse=True)
    items, fortnights = known[firsts].T.copy()
    shown = np.floor_divide(cells.time, _FORTNIGHT, out=np.empty_like(cells.item), casting="unsafe")
    first = np.searchsorted(items, np.arange(cells.n_items + 1))
    return of_known, find_facts(cells.item, shown, first, fortnights)
