"""Vectors that were fitted on all events. A user's is about a sum over her items, hidden or not."""

from functools import partial

import numpy as np

from recleak.core.arrays import Floats
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.columns.embeddings import paired_vectors
from recleak.models.products import Sparse, dots_at, shares
from recleak.models.svd import unit_rows
from recleak.order.channels.base import Features
from recleak.order.channels.embeddings import EmbeddingChannel
from recleak.order.channels.ranking.base import RetrievalChannel
from recleak.order.channels.ranking.signals import PairWeights, Signal
from recleak.tasks import Public
from recleak.tasks.retrieval import Queries

_GUESS = "what the user's published items leave of her vector"
_QUERIES_PER_TERM = 5
_ROUNDING = 1e-3
"""Of the variance. With less left, the vectors were made from the published items alone."""
_SHARPNESS = 10
"""Turns a cosine into something like log odds."""


class RetrievalEmbeddingChannel(RetrievalChannel, EmbeddingChannel):
    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        """What the user's published items leave of her vector points to the hidden ones."""
        signals: list[Signal] = []
        sums = view.met, shares(view.met)
        for (_, users), (_, items) in paired_vectors(public.columns.values()):
            own = users[view.users]
            design = np.hstack([*(each @ items for each in sums), np.ones((len(own), 1))])
            if len(own) < _QUERIES_PER_TERM * design.shape[1]:
                continue
            rest = own - design @ np.linalg.lstsq(design, own)[0]
            if rest.var() > _ROUNDING * own.var():
                weigh = partial(_cosines, unit_rows(rest), unit_rows(items))
                signals.append(PairWeights(weigh, guess=_GUESS))
        return signals

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        features = super().features(public, baseline, seed)
        return features + EmbeddingChannel.features(
            self, public, features.baseline or baseline, seed
        )


def _cosines(users: Floats, items: Floats, lists: Sparse) -> list[Floats]:
    cosines = dots_at(users, items, lists).clip(-0.999, 0.999)
    return [-np.log1p(-cosines), _SHARPNESS * cosines]
