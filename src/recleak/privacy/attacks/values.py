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
        if_real = self.read(presence, rounds=rounds).p_shown_value
        # Fakes may lean one way within a group, as when they follow the user's own like ratio.
        agreement = pairs = 0.0
        for part, block in release.blocks():
            p_fake, lean, count = self._other_fakes(block, presence[part])
            agreement, pairs = agreement + float(p_fake @ lean), pairs + float(p_fake @ count)
        likeness = min(max(agreement / (pairs + 1), 1e-9), 0.5)

        def of_block(block: Cells, presence: Floats, if_real: Floats) -> Floats:
            _, lean, count = self._other_fakes(block, presence)
            return np.asarray(np.log(2 * if_real / (1 + lean / (count + (1 / likeness - 1)))))

        return release.map_blocks(of_block, presence, if_real)

    def _other_fakes(self, block: Cells, presence: Floats) -> tuple[Floats, Floats, Floats]:
        """Each cell's chance of being fake; how far its run's other fakes agree; their number."""
        starts, p_fake = run_starts(block, self.noise.groups), sigmoid(-presence)
        sizes = np.diff(starts, append=len(block))
        lean, count = (
            np.repeat(np.add.reduceat(each, starts), sizes) - each
            for each in (p_fake * block.signs, p_fake)
        )
        return p_fake, lean * block.signs, count
