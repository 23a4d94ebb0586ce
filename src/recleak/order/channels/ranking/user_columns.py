"""A column of the users. It is honest, unless it was made from their hidden events too."""

from dataclasses import replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from recleak.models.baselines.ranking.views import QueryView
from recleak.models.products import Sparse, identity, one_hot, row_of_cells, tally
from recleak.order.channels.catalogue import ItemAttribute, spaced
from recleak.order.channels.ranking.event_columns import CatalogueChannel, goes_with
from recleak.order.channels.ranking.signals import (
    LISTED,
    NearValue,
    Product,
    Signal,
    counted,
    left_out,
)
from recleak.order.channels.user_totals import UserTotal, find_total
from recleak.tasks import Public
from recleak.tasks.retrieval import Queries

_Pick = Literal["commonest", "highest", "lowest"]

_MOST_RANKED = 3
"""So many attributes are compared by rank alone, in case the column holds one in another unit."""
_LEAST_AGREEMENT = 0.6
"""A favourite that users declare is seldom the commonest of their items for so many of them."""


class UserColumnChannel(CatalogueChannel):
    """What the rehearsal teaches of a value is ordinary. A guess is charged with the rest."""

    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        cells, events, signals = self.cells, view.events, list[Signal]()
        own = one_hot(cells.code[view.users], len(cells.counts))
        if (named := cells.naming(public.train.item_ids)) is not None:
            signals += [Product(own, named, LISTED), *left_out(own @ named, view)]
        # The items that go with a list of items are those on it or off it, which is not ordinary.
        if cells.is_text and cells.recurs and (named is None or named.nnz <= named.shape[0]):
            usual = goes_with(cells.code, view.users, events.owner, events.item, events.n_items)
            signals += _guess_beyond(usual, usual, "the items that go with its value")
        if self.column.name in self.catalogue.axes:
            return signals
        if self._total is not None:
            signals += _subtracted(self._total, view)
        for attribute, pick in self._partners.items():
            held = usual = (
                counted(own, attribute.named_by(cells), attribute, view)
                if cells.is_text
                else NearValue(cells.number[view.users], attribute)
            )
            if pick is not None:
                picked = _picked(view.met @ attribute.members, pick)
                usual = counted(identity(len(view.users)), picked, attribute, view)
            signals += _guess_beyond(held, usual, f"its match with the item's {attribute.name}")
        others = [each for each in self.catalogue.numbers if each not in self._partners]
        for attribute in others[:_MOST_RANKED] if not cells.is_text else ():
            ranked = NearValue(
                attribute.by_rank(cells.number[view.users]), attribute, proposes=False
            )
            signals += _guess_beyond(ranked, ranked, f"its rank beside that of {attribute.name}")
        return signals

    def null(self, public: Public, rng: np.random.Generator) -> None:
        return None

    @cached_property
    def _total(self) -> UserTotal | None:
        return find_total(self.cells, self.catalogue)

    @cached_property
    def _partners(self) -> dict[ItemAttribute, _Pick | None]:
        """The attributes whose values it holds, and how each user's was picked from her items'.

        The rehearsal would take such a pick for ordinary, since it counts the rehearsed events
        just as it does the hidden ones. So the null gets the pick from the known events instead.
        """
        cells, histories = self.cells, self.catalogue.histories
        users = spaced(np.unique(self.catalogue.public.test.user))
        users = users[histories.sizes[users] > 2]
        met, found = histories.take(users).matrix(), dict[ItemAttribute, _Pick | None]()
        for attribute in self.catalogue.partners(cells, np.arange(len(cells))):
            counts, own = met @ attribute.members, attribute.named_by(cells)[cells.code[users]]
            agree = {pick: _picked(counts, pick).multiply(own).sum() for pick in get_args(_Pick)}
            best = max(agree, key=agree.__getitem__)
            found[attribute] = best if agree[best] > _LEAST_AGREEMENT * len(users) else None
        return found


def _picked(counts: Sparse, pick: _Pick) -> Sparse:
    """Of users by groups, a one for each group that wins."""
    keys = {"commonest": counts.data, "highest": counts.indices, "lowest": -counts.indices}[pick]
    best, user = np.full(counts.shape[0], -np.inf), row_of_cells(counts)
    np.maximum.at(best, user, keys.astype(float))
    return tally(user, np.where(keys == best[user], counts.indices, -1), counts.shape)


def _guess_beyond(signal: Signal, usual: Signal, name: str) -> list[Signal]:
    return [replace(signal, guess=name), replace(usual, is_ordinary=True)]


def _subtracted(total: UserTotal, view: QueryView) -> list[Signal]:
    """The rehearsal gets what the same total over the training part would leave of it."""
    attribute, users = total.attribute, view.users
    known, count = view.met @ np.nan_to_num(attribute.cells.number), view.histories.sizes
    rest = total.hidden_sum(1)[users]
    if view.is_rehearsal:
        rest = total.training_sum[users] - known
    # Where several events are hidden, or the formula is not quite ours, only the rank may hold.
    usable = np.isfinite(rest)
    design = np.column_stack([np.ones(len(users)), count, known * (not total.is_mean)])
    excess = (rest - design @ np.linalg.lstsq(design[usable], rest[usable])[0]) / (count + 1) ** 0.5
    return [NearValue(rest, attribute), NearValue(attribute.by_rank(excess), attribute)]
