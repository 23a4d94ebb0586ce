"""A log as an attacker sees it: who was shown what, in which order, and no labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings
from recleak.models.logging_knn.neighbours import Catalogue, NeighbourSearch
from recleak.models.vectors import coarsen, vectors_of

BLOCK_ROWS = 2000

_STRAY_REPEATS = 0.01
"""The share of repeated pairs up to which a recommender is taken never to repeat itself."""


@dataclass(frozen=True)
class Events:
    """Rows in the order in which they happened, with what the recommender knew of them."""

    row: Ints
    """Each event's number in the tables that it came from, counted through one after the other."""
    user: Ints
    item: Ints
    user_vectors: Floats
    catalogue: Catalogue
    popularity: Ints
    """Each item's weight in a draw before any prediction. In the paper, all are 1."""
    repeats: bool
    """Whether a user may be shown an item again."""

    @classmethod
    def of(
        cls,
        *parts: Ratings,
        by_popularity: bool,
        max_kinds: int,
        seed: int,
        order: Ints | None = None,
    ) -> Self:
        """Merge tables that share their codes, such as a training part and a test part."""
        row = log_order(parts, seed=seed) if order is None else order
        user = np.concatenate([part.user for part in parts])[row]
        item = np.concatenate([part.item for part in parts])[row]
        merged = replace(parts[0].without_ratings(), user=user, item=item)
        user_vectors, item_vectors = vectors_of(merged, seed=seed)
        shown = np.bincount(item, minlength=merged.n_items)
        repeated = np.mean(np.diff(np.sort(merged.pairs), prepend=-1) == 0)
        return cls(
            row=row,
            user=user,
            item=item,
            user_vectors=user_vectors,
            catalogue=Catalogue.of(coarsen(item_vectors, shown, max_kinds)),
            popularity=shown if by_popularity else np.ones_like(shown),
            repeats=bool(repeated > _STRAY_REPEATS),
        )

    def __len__(self) -> int:
        return len(self.row)

    def take(self, events: Ints) -> Self:
        """These events, in this order, as a log of their own."""
        return replace(self, row=self.row[events], user=self.user[events], item=self.item[events])

    @property
    def kind(self) -> Ints:
        return self.catalogue.kind[self.item]

    def nearest(self, k: int) -> Ints:
        """N_k(u, i), by event, kind of item and nearness."""
        search = NeighbourSearch(self.user_vectors[self.user], self.kind, self.catalogue, k)
        return search.before_each()

    def on_offer(self) -> Ints:
        """By event and kind: the weight of the items that could have been shown."""
        everything = np.bincount(self.catalogue.kind, self.popularity).astype(np.int32)
        offer = np.tile(everything, (len(self), 1))
        if self.repeats:
            return offer
        weight, kind = self.popularity[self.item], self.kind
        by_user = np.argsort(self.user, kind="stable")
        seen = np.zeros((len(self) + 1, len(everything)), dtype=np.int32)
        seen[np.arange(len(self)) + 1, kind[by_user]] = weight[by_user]
        np.cumsum(seen, axis=0, out=seen)
        first_visit = np.searchsorted(self.user[by_user], self.user[by_user])
        offer[by_user] = np.maximum(everything - (seen[:-1] - seen[first_visit]), 0)
        shown = np.arange(len(self)), kind
        offer[shown] = np.maximum(offer[shown], weight)
        return offer

    def blocks(self) -> list[Self]:
        """Cut a long log into shorter ones of similar users, each over the whole span of time.

        Neighbours are similar users, so few of them fall on the other side of a cut.
        """
        by_user = np.argsort(self.user, kind="stable")
        return [self.take(np.sort(block)) for block in self._halves(by_user)]

    def _halves(self, events: Ints) -> list[Ints]:
        count = -(-len(events) // BLOCK_ROWS)
        if count <= 1:
            return [events]
        user = self.user[events]
        widest = self.user_vectors[user[:: max(1, len(user) // 1000)]].var(axis=0).argmax()
        events = events[np.argsort(self.user_vectors[user, widest], kind="stable")]
        cut = len(events) * (count // 2) // count
        return self._halves(events[:cut]) + self._halves(events[cut:])


@dataclass(frozen=True)
class Labels:
    """What the attacker knows of each row's label."""

    hidden: Bools
    liked: Bools
    """False wherever the label is hidden."""

    @classmethod
    def known_first(cls, liked: Bools, hidden_rows: int) -> Self:
        """Rows with these labels, and then rows with none."""
        hidden = np.arange(len(liked) + hidden_rows) >= len(liked)
        return cls(hidden, np.concatenate([liked, np.zeros(hidden_rows, dtype=bool)]))

    def hidden_rows(self, events: Events) -> Ints:
        """The rows of a log's hidden events, in the order of the log."""
        return events.row[self.hidden[events.row]]

    @cached_property
    def prior(self) -> float:
        """The log-odds of a like among known labels. With none, it is the paper's even prior."""
        likes = np.count_nonzero(self.liked)
        return float(np.log((likes + 1) / (np.count_nonzero(~self.hidden) - likes + 1)))


def log_order(parts: tuple[Ratings, ...], *, seed: int) -> Ints:
    """The rows of all parts, from the earliest to the latest, as well as the release tells it.

    Without times, the files' order stands in. Rows at one instant keep the files' order if those
    run forward in time for every user; in files sorted some other way they fall at random.
    """
    place = _place_in_files(parts)
    times = [part.time for part in parts if part.time is not None]
    if len(times) < len(parts):
        return np.argsort(place, kind="stable")
    if not all(map(_runs_forward, parts)):
        place = generator(seed, "ties in time").random(len(place))
    return np.lexsort((place, np.concatenate(times)))


def _place_in_files(parts: tuple[Ratings, ...]) -> Floats:
    """Separate files are laid side by side, as a random split of one log would leave them."""
    position = np.concatenate([part.position for part in parts])
    if np.bincount(position).max() == 1:
        return position.astype(np.float64)
    return np.concatenate([(p.position + 0.5) / (p.position.max(initial=0) + 1) for p in parts])


def _runs_forward(part: Ratings) -> bool:
    order = np.lexsort((part.position, part.user))
    goes_back = np.diff(np.asarray(part.time)[order]) < 0
    return not np.any(goes_back & (np.diff(part.user[order]) == 0))
