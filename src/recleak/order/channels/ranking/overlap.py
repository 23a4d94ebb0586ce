"""Other published rows that hold a query's answer, as a longer prefix of its session does."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Bools, Ints
from recleak.models.baselines.ranking.history import Histories
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.products import identity, shares
from recleak.order.channels.ranking.base import WithheldChannel
from recleak.order.channels.ranking.signals import Product, Signal
from recleak.order.remedies import OnePrefix
from recleak.tasks.retrieval import Queries

_LONG_RUN = 4
"""So many items in the same order are the same session, even where its start was cut off."""
_OWN_ITEMS = 500


class OverlapChannel(WithheldChannel):
    name = "overlap"
    remedies = (OnePrefix(),)

    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        copies: list[Signal] = []
        ordinary: list[Signal] = []
        if not view.repeats:
            own = identity(len(view.users)), view.histories.matrix()
            copies.append(
                Product(*own, _OWN_ITEMS, guess="hidden events that are published too", seen=True)
            )
        if public.sequential:
            events = view.events
            whole, run = _contexts(events)
            is_prefix = np.zeros(len(events.row), bool)
            if public.train.is_prefix is not None:
                is_prefix = public.train.is_prefix[events.row]
            # A short start that a training session shares is mere chance.
            copies.append(_followers(view, whole, ~is_prefix & (events.step >= _LONG_RUN - 1)))
            if is_prefix.any():
                is_long = is_prefix & (events.step >= _LONG_RUN - 1)
                longer = _followers(view, whole, is_prefix)
                copies += [
                    longer,
                    replace(longer, right=shares(longer.right)),
                    _followers(view, run, is_long),
                ]
                # Other sessions' prefixes are fresh data, which is no leak.
                ends = events.age == 0
                is_copy = np.isin(whole, whole[ends & is_prefix]) | is_long & np.isin(
                    run, run[ends & is_long]
                )
                ordinary.append(_followers(view, events.item, is_prefix & ~is_copy))
        return ordinary if public.withheld else copies + ordinary


def _contexts(events: Histories) -> tuple[Ints, Ints]:
    """For each event, a hash of its history up to it, and one of the last few items alone."""
    rng = np.random.default_rng(0)
    of_item = rng.integers(2**63, size=events.n_items)[events.item]
    of_step = 2 * rng.integers(2**62, size=events.sizes.max() + _LONG_RUN) + 1
    total = np.append(0, np.cumsum(of_item * of_step[events.step]))
    run = sum(np.roll(of_item, back) * of_step[back] for back in range(_LONG_RUN))
    return total[1:] - total[events.starts[events.owner]], np.where(
        events.step >= _LONG_RUN - 1, run, 0
    )


def _followers(view: QueryView, context: Ints, sources: Bools) -> Product:
    """What came next after the `sources` whose context is that of the query's last event."""
    events = view.events
    asked, of_query = np.unique(events.last(context, 0)[view.users], return_inverse=True)
    at = np.flatnonzero(sources & (events.age > 0))
    place = np.searchsorted(asked, context[at]) % len(asked)
    matches = asked[place] == context[at]
    cells = place[matches], events.item[at[matches] + 1]
    counts = csr_array((np.ones(matches.sum(), np.float32), cells), (len(asked), events.n_items))
    return Product(identity(len(asked))[of_query], counts)
