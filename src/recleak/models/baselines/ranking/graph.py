"""Which items go together, as sparse graphs and as vectors. Nothing is dense in the catalogue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from recleak.core.arrays import Floats
from recleak.models.baselines.ranking.counts import Counts, count_sequences, count_sets
from recleak.models.baselines.ranking.history import Histories
from recleak.models.products import Sparse, dots_at, identity, products_at, shares, top_products
from recleak.models.svd import unit_rows

_DECAYS = (0.0, 0.6, 0.9)
"""Three views of a sequence: its last item, its last few, and its last few dozen."""
_FIRST_HOP = 30
_COARSE_RANK = 32
_POPULARITY_POWER = 0.15
_POPULAR_WEIGHT = 5e-4
"""So little that popular items only fill a list which the edges leave short."""
_REPEAT_WEIGHT = 10


@dataclass(frozen=True, eq=False)
class ItemGraph:
    sequential: bool
    popularity: Floats
    """Counts plus one, and a random trifle, so that no tie is ever settled by an item's id."""
    counts: Counts

    @classmethod
    def fit(cls, histories: Histories, rng: np.random.Generator, *, sequential: bool) -> Self:
        items = histories.n_items
        popularity = np.bincount(histories.item, minlength=items) + 1 + rng.random(items) / 100
        count = count_sequences if sequential else count_sets
        return cls(sequential, popularity, count(histories, popularity, rng))

    def profiles(self, histories: Histories) -> list[Sparse]:
        """Histories by items, as shares, from the shortest memory to the longest."""
        if self.sequential:
            return [shares(histories.matrix(decay)) for decay in _DECAYS]
        return [shares(histories.sets())]

    def recent(self, histories: Histories) -> Sparse:
        """The one profile that retrieves."""
        profiles = self.profiles(histories)
        return shares(profiles[-1] + profiles[len(profiles) // 2])

    def retrieve(self, histories: Histories, count: int, *, repeats: bool) -> Sparse:
        """Histories by items: what lies one or two edges away, then what is merely popular."""
        profile, affinity = self.recent(histories), self.counts.affinity
        head = np.argsort(-self.popularity)[: 2 * count]
        weight = _POPULAR_WEIGHT * self.popularity[head] / self.popularity.max()
        everyone = csr_array(np.ones((len(histories), 1)))
        popular = csr_array((weight, (0 * head, head)), (1, histories.n_items))
        steps: list[tuple[Sparse, Sparse]] = [(profile, affinity), (everyone, popular)]
        if self.sequential:
            steps.append((self._hop(profile), self.counts.close * self.counts.strength))
        if repeats:
            steps.append((profile, _REPEAT_WEIGHT * identity(histories.n_items)))
        left, right = zip(*steps, strict=True)
        found = top_products(
            hstack(left, "csr"),
            vstack(right, "csr"),
            count,
            scale=self.popularity**_POPULARITY_POWER,
            skip=None if repeats else histories.matrix(),
        )
        # One who has met everything within reach still needs a list.
        empty = np.flatnonzero(np.diff(found.indptr) == 0)
        filler: Sparse = csr_array((weight[0 * empty], (empty, head[0 * empty])), found.shape)
        return found + filler

    def features(self, histories: Histories, lists: Sparse) -> Iterator[Floats]:
        """Columns over the cells of `lists`, which is histories by items."""
        counts, profiles = self.counts, self.profiles(histories)
        hop, into = self._hop(self.recent(histories)), counts.close.T.tocsr()
        graphs = *counts.graphs, identity(histories.n_items)
        pairs = [(profile, graph) for profile in profiles for graph in graphs]
        for left, right in (*pairs, (hop, graphs[0]), (hop, into), (profiles[-1], into)):
            typical = right.data.mean() / 10 if right.nnz else 1.0
            yield np.log1p(products_at(left, right, lists) / np.float32(typical))

        whole, recent = shares(histories.sets()), profiles[len(profiles) // 2]
        yield from cosines([recent], unit_rows(counts.vectors[:, :_COARSE_RANK]), lists)
        yield from cosines(profiles[::-2], unit_rows(counts.tastes), lists)
        if self.sequential:
            yield from cosines([*profiles, whole], counts.directions, lists)
        # The ideal low-pass filter of GF-CF (Shen et al. 2021).
        root = np.sqrt(self.popularity, dtype=np.float32)[:, np.newaxis]
        smoothed = dots_at(whole @ (counts.tastes / root), counts.tastes * root, lists)
        yield np.arcsinh(len(root) ** 0.5 * smoothed)

        sizes = np.diff(lists.indptr)
        yield np.repeat(np.log1p(histories.sizes), sizes)
        for trait in (np.log(self.popularity), *counts.traits):
            yield trait[lists.indices]
            yield np.repeat(recent @ trait, sizes)

    def stripped(self) -> Self:
        """Without what only retrieving and ranking read, which is most of its memory."""
        return replace(self, counts=replace(self.counts, affinity=self.counts.close, graphs=()))

    def _hop(self, profile: Sparse) -> Sparse:
        return shares(top_products(profile, self.counts.affinity, _FIRST_HOP))


def cosines(profiles: Sequence[Sparse], directions: Floats, lists: Sparse) -> list[Floats]:
    """For each profile: between a candidate's direction and the mean one of its query's items."""
    means = np.array([unit_rows(profile @ directions) for profile in profiles])
    return list(dots_at(means, directions, lists))
