"""Blum and Hardt's Ladder."""

import numpy as np
from pydantic import Field

from recleak.core.arrays import Floats
from recleak.probe.mechanisms.base import TIE, Disclosure, Entry, Mechanism, round_to


class Ladder(Mechanism):
    """Show a score, rounded to `eta`, only if it beats the shown one by more than `eta`.

    Shirali, section 2.1.
    """

    name = "ladder"
    keeps_state = True
    eta: float = Field(default=0.02, ge=1e-9, le=1000)

    def show(self, entry: Entry, rng: np.random.Generator) -> Floats:
        better = entry.loss < entry.last_shown - self.eta - TIE
        return np.where(better, round_to(entry.loss, self.eta), entry.last_shown)

    def disclosure(self, rows: int) -> Disclosure:
        return Disclosure(grid=self.eta, margin=self.eta)

    def step(self, rows: int) -> float:
        # The score to beat may have been rounded down by half a step.
        return 1.5 * self.eta

    def describe(self) -> str:
        return f"a Ladder with eta {self.eta:g}"
