"""Other published rows that hold a query's answer, as a longer prefix of its session does."""

from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Ints
from recleak.models.baselines.ranking.history import Histories
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.products import identity, shares, tally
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
            whole = _history_hashes(events)
            is_prefix = np.zeros(len(events.row), bool)
            if public.train.is_prefix is not None:
                is_prefix = public.train.is_prefix[events.row]
            # A short start that a training session shares is mere chance.
            copies.append(_followers(view, whole, ~is_prefix & (events.step >= _LONG_RUN - 1)))
            if is_prefix.any():
                run = _run_hashes(events)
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


def _history_hashes(events: Histories) -> Ints:
    """For each event, a hash of its history up to it."""
    of_item, of_step = _random_words(events)
    hashes = of_item[events.item]
    hashes *= of_step[events.step]
    np.cumsum(hashes, out=hashes)
    hashes -= np.where(events.starts[:-1] > 0, hashes[events.starts[:-1] - 1], 0).repeat(
        events.sizes
    )
    return hashes


def _run_hashes(events: Histories) -> Ints:
    """The same of its last few items alone, or zero where there are fewer."""
    of_item, of_step = _random_words(events)
    run = sum(np.roll(of_item[events.item], back) * of_step[back] for back in range(_LONG_RUN))
    return np.where(events.step >= _LONG_RUN - 1, run, 0)


def _random_words(events: Histories) -> tuple[Ints, Ints]:
    rng = np.random.default_rng(0)
    of_item = rng.integers(2**63, size=events.n_items)
    return of_item, 2 * rng.integers(2**62, size=events.sizes.max() + _LONG_RUN) + 1


def _followers(view: QueryView, context: Ints, sources: Bools) -> Product:
    """What came next after the `sources` whose context is that of the query's last event."""
    events = view.events
    asked, of_query = np.unique(
        events.last(context, 0)[view.users].astype(context.dtype), return_inverse=True
    )
    is_asked = pl.Series(context).is_in(pl.Series(asked).implode()).to_numpy()
    at = np.flatnonzero(sources & is_asked & (events.age > 0))
    cells = np.searchsorted(asked, context[at]), events.item[at + 1]
    counts = tally(*cells, (len(asked), events.n_items))
    return Product(identity(len(asked))[of_query], counts)
