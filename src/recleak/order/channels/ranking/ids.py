"""What the ids of items, users and rows say beyond their identity."""

from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints
from recleak.data.ids import encode_ids
from recleak.data.ratings import Ratings
from recleak.models.baselines.ranking.views import QueryView
from recleak.order.channels.catalogue import Catalogue
from recleak.order.channels.ids import id_numbers
from recleak.order.channels.ranking.base import RetrievalChannel
from recleak.order.channels.ranking.gaps import gap_signals
from recleak.order.channels.ranking.numbering import numbering_columns, numbering_signals
from recleak.order.channels.ranking.row_order import row_signals, user_signals
from recleak.order.channels.ranking.signals import Signal
from recleak.tasks import Public
from recleak.tasks.retrieval import Queries

_SAME_ORDER = 0.99


class RetrievalIdChannel(RetrievalChannel):
    name = "ids"

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        train = public.train
        users = id_ranks(train.user_ids)
        signals = numbering_signals(public, view, id_ranks(train.item_ids), nameable(train), users)
        # Where the file lists the users by id, what neighbours share is charged to the row order.
        steps = np.sign(np.diff(users[train.user[np.argsort(train.position)]]))
        if abs(steps.sum()) < _SAME_ORDER * np.count_nonzero(steps):
            signals += user_signals(view, users)
        if public.one_each and public.test.row_id is not None:
            parts = [part.row_id for part in (train, public.test) if part.row_id is not None]
            codes, distinct = encode_ids(pl.concat(parts))
            numbers = id_numbers(distinct)[codes]
            if train.row_id is None:
                numbers = np.append(train.position, numbers)
            is_shared = train.row_id is not None and len(distinct) == len(codes)
            signals += row_signals(public, view, numbers, "id", shared=is_shared)
        if train.row_id is not None:
            signals += gap_signals(_serial_numbers(train.row_id), public, view, self.catalogue)
        return signals

    def columns(self, public: Queries, view: QueryView) -> list[Floats]:
        numbers = id_numbers(public.train.item_ids)[view.lists.indices]
        columns = numbering_columns(
            view, id_ranks(public.train.item_ids), sequential=public.sequential
        )
        return [*columns, numbers % 10.0]

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        public, train = public.shuffled("row_id", rng), public.train
        users, items = (ids[rng.permutation(len(ids))] for ids in (train.user_ids, train.item_ids))
        return replace(public, train=replace(public.train, user_ids=users, item_ids=items))


def id_ranks(ids: pl.Series) -> Ints:
    return np.argsort(np.argsort(id_numbers(ids)))


def nameable(train: Ratings) -> Bools:
    """The items that a participant can name: all where ids leave few gaps, else those published."""
    whole = train.item_ids.cast(pl.Int64, strict=False)
    is_dense = not whole.has_nulls() and np.ptp(whole.to_numpy().astype(float)) < 2 * len(whole)
    named = np.bincount(train.item, minlength=train.n_items) + is_dense > 0
    for table in train.tables:
        if "item" in table.keys:
            named |= table.rows("item", train.item_ids) >= 0
    return np.asarray(named)


def _serial_numbers(ids: pl.Series) -> Ints:
    """The last run of digits in each id, as in `ev-0041`."""
    numbers = ids.cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        numbers = ids.str.extract(r"(\d+)\D*$").cast(pl.Int64, strict=False)
    return numbers.fill_null(0).to_numpy()
