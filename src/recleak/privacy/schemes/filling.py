"""What the schemes share that show every real rating, among fakes."""

import numpy as np

from recleak.core.arrays import Ints
from recleak.core.prf import derive
from recleak.privacy.cell_ids import coded_frame
from recleak.privacy.cells import Cells
from recleak.privacy.keys.draws import Draws, Purpose
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes.base import Scheme


class Filling(Scheme):
    """Fresh fakes would cancel against earlier ones, so a key keeps them as the data changes."""

    def remember(self, key: Key, truth: Cells, release: Cells) -> None:
        key.latest = coded_frame(release, liked=release.liked, real=truth.holds(release))

    def _draws(self, truth: Cells, key: Key) -> Draws:
        if key.from_format_1:
            return Draws(key.secret, truth, format_1=True)
        return Draws(derive(key.secret, self.options), truth)

    def _checked(self, release: Cells, truth: Cells, fake_counts: Ints) -> Cells:
        self._require_count("fakes", len(release) - len(truth), fake_counts.sum())
        return release


def even_fakes(truth: Cells, counts: Ints, draws: Draws) -> Cells:
    """Each user's empty cells with the lowest draws: an even choice that new data barely moves."""
    ample = (counts + 5 * np.sqrt(counts) + 10) * (counts > 0)
    rates = ample / np.maximum(truth.n_items - truth.per_user, 1)
    while True:
        low = draws.cells_below(Purpose.FILL, rates)
        empty = low.where(~truth.holds(low))
        short = (empty.per_user < counts) & (rates < 1)
        if not short.any():
            return empty.where(empty.top(-draws.for_cells(Purpose.FILL, empty), counts))
        rates = np.where(short, 2 * rates, rates)
