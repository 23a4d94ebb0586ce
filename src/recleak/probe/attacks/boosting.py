"""The boosting attack as Shirali has it."""

from collections.abc import Iterator

import numpy as np

from recleak.core.arrays import Floats
from recleak.probe.attacks.voting import VotingAttack
from recleak.probe.bits import BitBoards, Bits, random_bits


class Boosting(VotingAttack):
    """Random queries, of which the record-breakers vote (section 2.2). It knows nothing."""

    name = "boosting"
    summary = "a vote of the random submissions that set a record"

    def queries(self, boards: BitBoards, rng: np.random.Generator) -> Iterator[tuple[Bits, Floats]]:
        for _ in range(boards.budget.queries):
            bits = random_bits(rng, boards.trials, boards.rows)
            yield bits, boards.submit(bits)
