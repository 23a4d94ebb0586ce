"""The boosting attack, in its two published forms."""

from collections.abc import Iterator

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.probe.attacks.voting import VotingAttack
from recleak.probe.packed_boards import BitBoards, Bits, random_bits
from recleak.probe.view import View


class Boosting(VotingAttack):
    """Random queries, of which the record-breakers vote (Shirali, section 2.2)."""

    name = "boosting"

    def queries(self, boards: BitBoards, rng: np.random.Generator) -> Iterator[tuple[Bits, Floats]]:
        for _ in range(boards.budget.queries):
            bits = random_bits(rng, boards.trials, boards.rows)
            yield bits, boards.submit(bits)


class Majority(Boosting):
    """As Blum and Hardt have it: all queries that are no worse than chance vote, not a handful."""

    name = "majority"

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if view.disclosure.margin is not None:
            return "a Ladder shows only records, and the vote of those is the boosting attack"
        return None

    def keeps(self, shown: Floats, best: Floats) -> Bools:
        return shown <= 0.5
