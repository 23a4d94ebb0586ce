"""Group testing for the right items of ranked lists."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.boards import Board
from recleak.probe.lists import RankedLists
from recleak.probe.view import FinalSubmission, View

_HITS_A_QUERY = 1.5
"""More would blur the sum, and fewer would leave most queries with nothing to tell."""
_MOST_GUESSES = 400
_CANDIDATES, _SLOTS, _ROUNDS = 60, 10, 16
_SUMS, _STEPS_A_HIT = 2048, 128
"""The grid on which the chance of each sum is worked out."""
_LEAST_LIKELIHOOD = 1e-4
_SURE = 0.999
_CONFIRMING = 0.1
"""What testing a candidate that already leads is worth, as a share of a new hit."""
_GUESS_COST = 1e-3
"""In nats: without it, queries would fill up with candidates that were ruled out."""


@dataclass(frozen=True, eq=False)
class HitDecoding(ProbingAttack):
    """Lead every list with its least likely candidates, then move some likely ones up.

    Each rises by its own amount, the score by the sum of those that are right, and Bayes' rule
    says which they probably were. Each query tests dozens of candidates, in different lists.
    """

    name = "hits"
    takes_rows = False
    takes_lists = True

    place: Ints
    """Where each candidate stands when it is not being tested."""
    candidates: Ints
    """A line of each list's likeliest, with -1 for those that cannot be tested."""
    slots: Ints
    """How many of each list's first places are used to test them."""

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        return None if view.disclosure.margin is None else "a Ladder doesn't answer every query"

    @classmethod
    def contends(cls, view: View) -> bool:
        """It must be able to see a few hits through the rounding."""
        return view.rounding_error(0) < 2

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        lists = view.lists
        assert lists is not None
        scoring = lists.total((lists.worth > 0) * 1.0).astype(np.intp)
        leading = np.minimum(scoring, lists.sizes // 3 + 1)
        first, lead = lists.starts[lists.query], leading[lists.query]
        from_last = lists.sizes[lists.query] - 1 - lists.rank
        place = first + np.where(from_last < lead, from_last, lists.rank + lead)
        ranks = np.arange(min(_CANDIDATES, lists.sizes.max()))
        candidates = np.minimum(lists.starts[:-1, None] + ranks, lists.starts[1:, None] - 1)
        can_rise = (from_last >= lead) & (lists.worth[place] < lists.worth[first])
        return cls(
            place, np.where(can_rise[candidates], candidates, -1), np.minimum(leading, _SLOTS)
        )

    def run(self, view: View, board: Board, rng: np.random.Generator) -> FinalSubmission:
        lists = view.lists
        assert lists is not None
        # For each candidate, the chance that it is right and that its list is public.
        chance = view.prior.mean * view.scored
        draft = -self.place.astype(np.float64)
        board.edit(np.arange(len(draft)), draft)
        base, blur = view.term_sum(board.submit()), view.rounding_error(0)
        length = -(-board.left // _ROUNDS)
        while board.left:
            for guesses in self._next_guesses(lists, chance, min(length, board.left), rng):
                query = lists.query[guesses]
                first, last = lists.starts[query], lists.starts[query + 1] - 1
                slot = (rng.random(len(query)) * self.slots[query]).astype(np.intp)
                rise = lists.worth[first + slot] - lists.worth[self.place[guesses]]
                moved = np.append(guesses, last - slot)
                board.edit(moved, np.roll(draft[moved], len(guesses)))
                change = view.term_sum(board.submit()) - base
                board.edit(moved, draft[moved])
                found = _decode(chance[moved], np.append(rise, -rise), change, blur)
                if lists.single:
                    others = lists.candidates(query)
                    left = ((1 - found) / (1 - chance[moved])).reshape(2, -1).prod(axis=0)
                    scaled = chance[others] * np.repeat(left, last - first + 1)
                    chance[others] = np.minimum(scaled, _SURE)
                chance[moved] = found
        return FinalSubmission(chance)

    def _next_guesses(
        self, lists: RankedLists, chance: Floats, queries: int, rng: np.random.Generator
    ) -> list[Ints]:
        """The guesses of the next queries: those that promise most for what they cost to tell."""
        usable = self.candidates >= 0
        likeliest = lists.starts[:-1, None] + np.arange(usable.shape[1])
        is_there = likeliest < lists.starts[1:, None]
        own, worth = (each[likeliest * is_there] * is_there for each in (chance, lists.worth))
        held = np.empty_like(worth)
        np.put_along_axis(held, np.argsort(-own, axis=1), worth, axis=1)
        promise = own * (1 - own) * ((1 + _CONFIRMING) * worth[:, :1] - held)
        value = (promise / (own * (1 - np.log(own + 1e-300)) + _GUESS_COST))[usable]
        count = min(queries * _MOST_GUESSES, len(value))
        chosen = np.argpartition(-value, count - 1)[:count] if count else np.arange(0)
        best = self.candidates[usable][chosen[np.argsort(-value[chosen])]]
        best = rng.permutation(best[np.cumsum(chance[best]) <= queries * _HITS_A_QUERY])
        shares = (best[turn::queries] for turn in range(queries))
        return [each[np.unique(lists.query[each], return_index=True)[1]] for each in shares]


def _decode(chance: Floats, amount: Floats, total: float, blur: float) -> Floats:
    """Each chance, given the total of the amounts of those that came true.

    Rare events add up to a compound Poisson variable, whose law is one Fourier transform away.
    """
    step = max(blur, float(np.abs(amount).max(initial=1e-9)) / _STEPS_A_HIT)
    place = np.rint(amount / step).astype(np.intp)
    rates = np.fft.rfft(np.bincount(place % _SUMS, chance, _SUMS)) - chance.sum()
    width = (blur / step) ** 2 + 0.5
    smoothing = 2 * width * (np.pi * np.fft.rfftfreq(_SUMS)) ** 2
    law = np.fft.irfft(np.exp(rates - smoothing))
    law = np.maximum(law, _LEAST_LIKELIHOOD * law.max())
    seen = round(total / step)
    return np.asarray(np.minimum(chance * law[(seen - place) % _SUMS] / law[seen % _SUMS], _SURE))
