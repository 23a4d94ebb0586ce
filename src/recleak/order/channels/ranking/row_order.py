"""The order of the rows: rows and users that stand together in a file often share an item."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Ints, Numbers
from recleak.metrics.auc import midranks
from recleak.models.baselines.ranking.nearby import Nearby
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.products import ranges
from recleak.order.channels.ids import id_numbers
from recleak.order.channels.ranking.base import RetrievalChannel
from recleak.order.channels.ranking.signals import Product, Signal, nearby_signals
from recleak.tasks import Public
from recleak.tasks.retrieval import Queries

_NEAR_USERS = (1, 4, 24)
_END_ROWS = 3


class RetrievalRowOrderChannel(RetrievalChannel):
    name = "row-order"

    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        train = public.train
        start = np.full(train.n_users, train.position.max())
        np.minimum.at(start, train.user, train.position)
        signals = user_signals(view, start)
        if public.one_each:
            places = np.append(train.position, public.test.position)
            signals += row_signals(public, view, places, "place", shared=public.one_file)
        if not public.sequential:
            own = view.histories
            own = own.in_order(train.position[own.row])
            for end, age in (("last", own.age), ("first", own.step)):
                rows = own.keep(age < _END_ROWS).matrix()
                signals.append(
                    Product(rows, view.graph.counts.close, guess=f"the user's {end} rows")
                )
        return signals

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        return public.shuffled("position", rng)


def user_signals(view: QueryView, keys: Numbers) -> list[Signal]:
    """The items of the users who stand next to each query's own, along `keys`."""
    present = np.flatnonzero(view.events.sizes)
    line = present[np.argsort(keys[present], kind="stable")]
    own = np.searchsorted(keys[line], keys[view.users])
    met, signals = view.events.distinct, list[Signal]()
    for width in _NEAR_USERS:
        first = np.maximum(own - width, 0)
        starts, near = ranges(first, np.minimum(own + width + 1, len(line)) - first)
        others = line[near] != np.repeat(view.users, np.diff(starts))
        signals.append(
            Product(
                csr_array(
                    (others.astype(np.float32), line[near], starts), (len(own), met.shape[0])
                ),
                met,
            )
        )
    return signals


def row_signals(
    public: Queries, view: QueryView, numbers: Ints, name: str, *, shared: bool
) -> list[Signal]:
    """The items of the rows near each query's own, in a numbering of all published rows.

    Unless one count is `shared` by both parts, rows are matched by how far through they stand.
    """
    events = view.events
    through = (midranks(numbers[view.rows]) - 0.5) / len(view.rows)
    keys = numbers[events.row]
    places = (
        numbers[view.rows]
        if shared or not len(keys)
        else np.sort(keys)[(through * len(keys)).astype(int)]
    )
    nearby = Nearby.of(keys, events.item, places, events.n_items)
    signals = nearby_signals(nearby, "around")
    # The test rows alone may be sorted by their answers, which no training row would show.
    by_id = np.argsort(id_numbers(public.train.item_ids)).astype(np.int32)
    by_item = by_id.repeat(np.bincount(events.item, minlength=events.n_items)[by_id])
    width = 4 + len(by_item) // int(len(view.rows) ** 0.5 + 1) // 2
    for way, share in (("rising", through), ("falling", 1 - through)):
        line = replace(nearby, items=by_item, places=(share * len(by_item)).astype(int))
        near, counts = line.window(width, "around")
        signals.append(
            Product(near, counts, guess=f"test rows whose {name} follows {way} item ids")
        )
    return signals
