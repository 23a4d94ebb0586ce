"""Shirali's k-NN posterior boosting attack."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.probe.attacks.voting import VotingAttack
from recleak.probe.packed_boards import BitBoards, Bits, pack
from recleak.probe.view import View

_MOST_ROWS_FOR_AUTO = 5000


@dataclass(frozen=True)
class PostBoost(VotingAttack):
    """Boosting with queries drawn from the logging recommender's posterior (section 4.2).

    It knows the rows, their order and their attributes, and with training data the policy that is
    learnt from it. `sample(rng, count)` gives `count` labellings, as `Posterior.sample` does.
    """

    name = "postboost"

    sample: Callable[[np.random.Generator, int], Bools]
    promised_error: float | None = None
    """That of a draw, if the posterior is right. None takes it on trust, as the paper does."""

    @classmethod
    def contends(cls, view: View) -> bool:
        """With training data, what it knows before any query is the order audit's to report."""
        return not view.prior.trained and len(view.rows) <= _MOST_ROWS_FOR_AUTO

    @classmethod
    def prepare(cls, view: View, *, seed: int) -> Self:
        from recleak.models.logging_knn.posterior import infer_labels

        chances = view.policy
        if chances is None:
            chances = infer_labels(view.rows, seed=seed).like_probability
        return cls(partial(_draw, chances), float(np.mean(2 * chances * (1 - chances))))

    def start(self, view: View) -> Floats | float:
        return super().start(view) if view.policy is None else view.policy

    def queries(self, boards: BitBoards, rng: np.random.Generator) -> Iterator[tuple[Bits, Floats]]:
        """The first score says how far to trust the posterior, and coin flips make up the rest.

        A posterior that is sure and wrong draws nearly one labelling, and the vote never leaves it.
        """
        trust = None
        for query in range(boards.budget.queries):
            drawn = self.sample(rng, boards.trials)
            if trust is not None:
                drawn = drawn ^ (rng.random(drawn.shape, np.float32) < (1 - trust[:, None]) / 2)
            bits = pack(drawn)
            shown = boards.submit(bits)
            if query == 0 and self.promised_error is not None:
                trust = np.clip((0.5 - shown) / max(0.5 - self.promised_error, 1e-9), 0, 1)
            yield bits, shown


def _draw(chances: Floats, rng: np.random.Generator, count: int) -> Bools:
    return rng.random((count, len(chances)), np.float32) < chances
