"""Vectors of users and of items. No one column of them tells anything, but their products may."""

from dataclasses import replace

import numpy as np

from recleak.core.arrays import Floats
from recleak.models.baselines.base import Baseline
from recleak.models.columns.embeddings import paired_vectors
from recleak.models.svd import unit_rows
from recleak.order.channels.base import Channel, Features
from recleak.order.remedies import DropColumn, DropColumns
from recleak.tasks import Public

_BLOCK = 100_000


class EmbeddingChannel(Channel):
    """Nothing in them shows which rows they were fitted on, so the owner must vouch for them."""

    name = "embeddings"

    def __init__(self, public: Public) -> None:
        pairs = paired_vectors(public.columns.values())
        self.axes = {c.name: c for pair in pairs for columns, _ in pair for c in columns}
        drops = (DropColumn(column.source, column.table) for column in self.axes.values())
        self.remedies = (DropColumns(tuple(drops)),)

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        learnt = []
        for (_, users), (_, items) in paired_vectors(public.columns.values()):
            for scale in (np.asarray, unit_rows, lambda vectors: vectors - vectors.mean(0)):
                learnt.append(_products(scale(users), scale(items), baseline))
        return Features(learnt)

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        seed = rng.integers(2**32)
        # One order for all of the users' columns, so that each vector stays whole.
        columns = {
            name: column.shuffled(np.random.default_rng(seed)) if column.level == "user" else column
            for name, column in public.columns.items()
        }
        return replace(public, columns=columns)


def _products(users: Floats, items: Floats, baseline: Baseline) -> Floats:
    user, item = baseline.candidates.user, baseline.candidates.item
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(user), _BLOCK))
    return np.concatenate([np.einsum("ij,ij->i", users[user[b]], items[item[b]]) for b in blocks])
