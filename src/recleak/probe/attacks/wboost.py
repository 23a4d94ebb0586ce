"""Shirali's random window boosting attack."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recleak.core.arrays import Floats, Numbers
from recleak.probe.attacks.voting import VotingAttack
from recleak.probe.packed_boards import BitBoards, Bits, pack, padded


@dataclass(frozen=True)
class WBoost(VotingAttack):
    """Boosting that learns how the share of likes drifts (section 4.1). It knows the time order.

    `window` is the paper's w, and `alpha` its speed of convergence.
    """

    name = "wboost"

    window: int = 21
    alpha: float = 0.5

    def queries(self, boards: BitBoards, rng: np.random.Generator) -> Iterator[tuple[Bits, Floats]]:
        width = min(self.window, boards.rows)
        trial = np.arange(boards.trials)
        # The paper's b, in 256ths: a draw then costs one random byte a row.
        belief = np.full((boards.trials, padded(boards.rows)), 128, dtype=np.uint8)
        draw = np.empty(belief.shape, dtype=bool)
        belief_windows, draw_windows = (
            sliding_window_view(lines, width, axis=1, writeable=True) for lines in (belief, draw)
        )

        for query in range(0, boards.budget.queries, 2):
            np.less(_random_bytes(rng, belief.shape), belief, out=draw)
            bits = pack(draw)
            before = boards.submit(bits)
            yield bits, before
            if query + 1 == boards.budget.queries:
                return

            window = trial, rng.integers(boards.rows - width + 1, size=boards.trials)
            ones = np.count_nonzero(draw_windows[window], axis=1)
            opposite = 2 * ones <= width
            np.less(_random_bytes(rng, belief.shape), belief, out=draw)
            draw_windows[window] = opposite[:, None]
            bits = pack(draw)
            after = boards.submit(bits)
            yield bits, after

            # Eq. 6.
            like_share = (1 - boards.rows * (after - before) / (opposite * width - ones)) / 2
            pull = (256 * self.alpha * like_share + 0.5).astype(np.float32)
            moved = np.float32(1 - self.alpha) * belief_windows[window] + pull[:, None]
            belief_windows[window] = moved.clip(0, 255)


def _random_bytes(rng: np.random.Generator, shape: tuple[int, ...]) -> Numbers:
    return np.asarray(rng.bit_generator.random_raw((shape[0], shape[1] // 8))).view(np.uint8)
