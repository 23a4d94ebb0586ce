"""Retrieve a query's candidates, and describe them to the network that ranks them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator
from recleak.metrics import Answers
from recleak.models.baselines.ranking.graph import cosines
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.network import Network
from recleak.models.products import Sparse, one_hot, products_at, scaled, shares, tally

_BLOCK_ROWS = 500_000
_TRENDING_EVENTS = 1024
_SIDE_WEIGHT = 0.1
"""What trends and known columns count for in retrieval, beside the graph."""


@dataclass(frozen=True, eq=False)
class Ranker:
    count: int
    """How many candidates the graph gives each query."""
    known: Sequence[Ints]
    """Columns that a deployed model has in time, as a code for each published row."""
    attributes: Floats | None
    """A direction for each item, from the centre of them all."""

    def retrieve(self, view: QueryView) -> QueryView:
        lists = view.graph.retrieve(view.histories, self.count, repeats=view.repeats)
        sources = [_with_same_value(code, view) for code in self.known]
        if view.timeline is not None:
            near, counts = view.timeline.window(_TRENDING_EVENTS, "before")
            sources.append((scaled(near, 1 / _TRENDING_EVENTS), counts))
        for source in sources:
            lists = lists + _SIDE_WEIGHT * view.best(*source, self.count // 5)
        return replace(view, lists=lists)

    def features(self, view: QueryView) -> Floats:
        """Candidates by features. The first is the score that they were retrieved with."""
        lists = view.lists
        columns = [np.log(lists.data), *view.graph.features(view.histories, lists)]
        if view.timeline is not None:
            columns += view.timeline.lifts(lists, "before")
        for code in self.known:
            share = products_at(*_with_same_value(code, view), lists)
            columns.append(np.log(share + 0.1 / view.events.n_items))
        if self.attributes is not None:
            profiles = view.graph.profiles(view.histories)
            columns += cosines(profiles, self.attributes, lists)
        return np.array(columns, np.float32).T

    def learn(self, labels: Answers, seed: int, view: QueryView) -> Network:
        return Network.fit(self.features(view), labels, generator(seed, "network"))

    def rank(self, view: QueryView, network: Network) -> QueryView:
        """Block by block, since all the features at once would not fit."""
        blocks = np.array_split(np.arange(len(view.users)), 1 + view.lists.nnz // _BLOCK_ROWS)
        scores = parallel_map(partial(self._scores, view, network), blocks, label="Ranking")
        return view.scored(np.concatenate(scores))

    def _scores(self, view: QueryView, network: Network, queries: Ints) -> Floats:
        return network(self.features(view.take(queries)))


def _with_same_value(code: Ints, view: QueryView) -> tuple[Sparse, Sparse]:
    """Two factors of queries by items: the shares among events with the query's own value."""
    events, values = view.events, int(code.max()) + 1
    counts = tally(code[events.row], events.item, (values, events.n_items))
    return one_hot(code[view.rows], values), shares(counts)
