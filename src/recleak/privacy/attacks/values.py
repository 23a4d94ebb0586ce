"""What the shown likes and dislikes say of the true ones, and of which cells are real."""

from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Floats
from recleak.privacy.attacks.base import sigmoid
from recleak.privacy.attacks.flips import Flips, infer_flips, run_starts
from recleak.privacy.cells import Cells
from recleak.privacy.schemes.base import NoiseModel

_FIRST_ROUNDS, _FURTHER_ROUNDS = 4, 2
"""Of expectation-maximisation, for a final answer: from scratch, and after earlier readings."""


@dataclass
class ValueReader:
    """Each reading takes the log odds that the cells are real, and goes on from the last one."""

    release: Cells
    noise: NoiseModel
    _flips: Flips | None = None

    def read(self, presence: Floats, *, rounds: int) -> Flips:
        # A decoy's value is as telling as a real one.
        telling = np.ones_like(presence) if self.noise.fakes_mimic else sigmoid(presence)
        theta, groups = self.noise.keep_probability, self.noise.groups
        self._flips = infer_flips(
            self.release, telling, groups=groups, theta=theta, rounds=rounds, start=self._flips
        )
        return self._flips

    def p_like(self, presence: Floats) -> Floats:
        rounds = _FIRST_ROUNDS if self._flips is None else _FURTHER_ROUNDS
        return self.read(presence, rounds=rounds).p_like

    def evidence(self, presence: Floats, *, rounds: int) -> Floats:
        """How much likelier each shown value is for a real rating than for a fake, as a log."""
        release = self.release
        if not release.has_values:
            return np.zeros_like(presence)
        if_real, p_fake = self.read(presence, rounds=rounds).p_shown_value, sigmoid(-presence)
        # Fakes may lean one way within a group, as when they follow the user's own like ratio.
        signed = p_fake * release.signs
        lean, count = (release.map_blocks(self._among_others, each) for each in (signed, p_fake))
        likeness = float(np.clip(lean @ signed / (count @ p_fake + 1), 1e-9, 0.5))
        lean *= release.signs / (count + (1 / likeness - 1))
        return np.asarray(np.log(2 * if_real / (1 + lean)))

    def _among_others(self, block: Cells, values: Floats) -> Floats:
        """The sum over the rest of each cell's run."""
        starts = run_starts(block, self.noise.groups)
        sizes = np.diff(starts, append=len(block))
        return np.asarray(np.repeat(np.add.reduceat(values, starts), sizes) - values)
