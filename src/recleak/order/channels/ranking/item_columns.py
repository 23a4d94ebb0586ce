"""A column of the items. It is honest, unless it was made from the hidden events too."""

from functools import cached_property

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.data.ratings import NANOSECONDS
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.baseline import RetrievalBaseline
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.features import has_words, plain_features, signed_log
from recleak.models.products import identity
from recleak.order.channels.base import Features
from recleak.order.channels.catalogue import ItemAttribute
from recleak.order.channels.ranking.event_columns import ROWS_PER_KEY, CatalogueChannel
from recleak.order.channels.ranking.grouping import ItemKey
from recleak.order.channels.ranking.signals import NearValue, Product, Signal
from recleak.order.channels.ranking.table_keys import holds_items, in_turn
from recleak.order.channels.ranking.table_totals import TableTotal
from recleak.tasks import Public
from recleak.tasks.base import STRAY_SHARE
from recleak.tasks.known import as_seconds
from recleak.tasks.retrieval import Queries

_DAY = 86_400
_LEAST_AGREEMENT = 0.3
"""A date of release also comes before all events, but seldom at the very first."""


class ItemColumnChannel(CatalogueChannel):
    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        return [*self._named(public, view), *self._first_or_last_time(public, view)]

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        features = super().features(public, baseline, seed)
        return features + item_features(self.cells, public, features.baseline or baseline)

    def null(self, public: Public, rng: np.random.Generator) -> None:
        return None

    def _named(self, public: Queries, view: QueryView) -> list[Signal]:
        """The cell lists the item's users, or items that go with it."""
        cells, signals = self.cells, list[Signal]()
        is_listing = has_words(cells) or len(cells.distinct) * ROWS_PER_KEY > len(cells)
        if self.column.aggregate or not is_listing:
            return signals
        if (users := cells.naming(public.train.user_ids)) is not None:
            own = identity(users.shape[1])[view.users]
            signals.append(Product(own, users[cells.code].T.tocsr()))
        return signals + [each for pairs in self._related for each in pairs.compared(view)]

    @cached_property
    def _related(self) -> list[TableTotal]:
        """The items that it names, as a table of pairs."""
        public = self.catalogue.public
        assert isinstance(public, Queries)
        if self.column.is_known or (named := self.cells.naming(public.train.item_ids)) is None:
            return []
        own, other = named[self.cells.code].nonzero()
        own, other = own[own != other], other[own != other]
        if not holds_items(other, public):
            return []
        groupings = in_turn(ItemKey("", own, None), ItemKey("", other, None), [], public)
        totals = [TableTotal.of_rows(each, self.catalogue.histories) for each in groupings]
        # Pairs that all stand in the training part tell nothing new.
        return [] if any(each.training.all() for each in totals) else totals

    def _first_or_last_time(self, public: Queries, view: QueryView) -> list[Signal]:
        """Where it is not that of any published event, it is the time of a hidden one."""
        seconds, train = as_seconds(self.cells), public.train
        if seconds is None or view.time is None or train.time is None:
            return []
        known = seconds[np.isfinite(seconds)].astype(np.int64)
        tick, signals = np.gcd.reduce(known, initial=_DAY), list[Signal]()
        time = train.time // NANOSECONDS // tick * tick

        def extreme(sign: int, rows: Ints) -> Floats:
            latest = np.full(train.n_items, -np.inf)
            np.maximum.at(latest, train.item[rows], (sign * time[rows]).astype(float))
            return np.asarray(sign * latest)

        for sign, least in ((1, 0), (-1, _LEAST_AGREEMENT)):
            training = extreme(sign, np.arange(len(train)))
            beyond = (sign * (np.floor(seconds) - training))[np.isfinite(seconds)]
            agree = np.mean(beyond == 0)
            if np.mean(beyond < 0) > STRAY_SHARE or not least <= agree < 1 - STRAY_SHARE:
                continue
            published = training if view.is_rehearsal else np.floor(seconds)
            is_new = np.isfinite(published) & (published != extreme(sign, view.events.row))
            hidden = np.where(is_new, published, np.nan)
            hidden[0] = hidden[0] if is_new.any() else 0
            attribute = ItemAttribute(
                "time", ColumnValues(pl.Series(hidden)), self.catalogue.popularity
            )
            signals.append(NearValue(view.time // NANOSECONDS // tick * tick * 1.0, attribute))
        return signals


def item_features(cells: ColumnValues, public: Public, baseline: Baseline) -> Features:
    """A count over all events, less the known ones, is the count of the hidden ones."""
    assert isinstance(baseline, RetrievalBaseline)
    aggregate = public.aggregates["item"].find(cells)

    def known(view: QueryView) -> Ints:
        return np.bincount(view.events.item, minlength=len(cells))

    def of_count(view: QueryView) -> list[Floats]:
        assert aggregate is not None
        hidden = aggregate.mean - known(view)
        columns = [signed_log(hidden), hidden > 0.5, hidden / (known(view) + 1)]
        return [column[view.lists.indices] for column in columns]

    if aggregate is not None:
        return Features(baseline.columns(of_count), details=aggregate.statistic)
    usable, items = ~cells.missing, baseline.candidates.item
    design = np.vander(np.log1p(known(baseline.views[1])), 3)
    guesses = {"being empty": cells.missing * 1.0}
    for name, value in (("its rank", cells.rank), ("its value", signed_log(cells.number))):
        if usable.any():
            rest = value - design @ np.linalg.lstsq(design[usable], value[usable])[0]
            guesses[f"{name}, less what the training rows explain"] = rest
    return Features(
        guesses={name: guess[items[baseline.tested]] for name, guess in guesses.items()},
        ordinary=[column[items] for column in plain_features(cells)[:2]],
    )
