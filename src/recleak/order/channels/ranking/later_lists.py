"""What the lists that come afterwards say about a choice."""

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Floats, Ints
from recleak.core.seeds import generator
from recleak.data.ratings import ordered_by
from recleak.models.baselines.base import Baseline
from recleak.models.line import Line
from recleak.models.products import Sparse, dots_at, scaled, shares
from recleak.models.svd import truncated_svd, unit_rows
from recleak.models.vectors import attribute_vectors
from recleak.order.channels.base import Features
from recleak.order.channels.time import TimeChannel
from recleak.tasks import Public

_RANK = 24
_LATER_ROWS = (0.003, 0.03, 0.3)
"""Spans of a trend, as shares of all rows."""


class ImpressionTimeChannel(TimeChannel):
    """Besides what times tell of a rating: how often other users are shown an item afterwards."""

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        features = super().features(public, baseline, seed)
        if public.time is None:
            return features
        line = Line(np.searchsorted(np.sort(public.time), public.time), public.item, seed=seed)
        columns = []
        for span in (int(share * len(public)) + 1 for share in _LATER_ROWS):
            later = np.log1p(line.within_next(span).size)
            columns += [later, later - np.log1p(line.within_last(span).size)]
        return features + Features([each[line.place[baseline.candidates.row]] for each in columns])


def repeats(public: Public, baseline: Baseline, seed: int) -> dict[str, Floats]:
    """What was chosen is often not shown again, or shown again at once."""
    lists, rank = lists_in_order(public)
    pair = np.unique(np.append(public.train.pairs, public.test.pairs), return_inverse=True)[1]
    lines = (Line(rank[lists], group, seed=seed) for group in (pair, public.user))
    again, chances = (line.later.size[line.place[baseline.candidates.row]] for line in lines)
    return {
        "being shown to the user again": (again > 0).astype(np.float32),
        "how much of the user's later lists it fills": again / (chances + 1),
        "being missing from the user's later lists": np.log1p(chances) * (again == 0),
    }


def resemblance(public: Public, baseline: Baseline, seed: int) -> Features:
    """A recommender follows a click with more of its kind. What it showed before is ordinary."""
    lists, rank = lists_in_order(public)
    cells = rank[lists], public.item
    shown = csr_array((np.ones(len(lists), np.float32), cells), (len(rank), public.train.n_items))
    owner = np.full(len(rank) + 1, -1)
    owner[rank[lists]] = public.user
    if not (owner[1:] == owner[:-1]).any():
        return Features()
    candidates, later, earlier = baseline.candidates, [], []
    assert candidates.starts is not None
    own, sizes = rank[lists[candidates.row[candidates.starts[:-1]]]], np.diff(candidates.starts)
    asked = csr_array((np.ones(len(candidates)), candidates.item, candidates.starts))
    for kind, vectors in enumerate(_item_vectors(public, shown, seed)):
        of_list = unit_rows(shares(shown) @ vectors)
        after, before, beside = (
            dots_at(of_list[other % len(rank)], vectors, asked)
            * np.where(owner[other] == owner[own], 1, np.nan).repeat(sizes)
            for other in (own + 1, own - 1, own)
        )
        later += [after, after - beside]
        # Sharing attributes with the rest of its own list may mark the answer.
        earlier += [before] if kind else [before, beside]
    return Features(later, ordinary=earlier)


def lists_in_order(public: Public) -> tuple[Ints, Ints]:
    """Each row's list, and each list's place when they stand user by user, in the order shown."""
    train, test = public.train, public.test
    assert test.query is not None
    earlier = train.user if train.query is None else train.query
    codes = np.append(earlier, int(earlier.max()) + 1 + test.query.astype(np.int64))
    _, first, lists = np.unique(codes, return_index=True, return_inverse=True)
    place = np.append(train.position, (test if public.one_file else test.after(train)).position)
    time = None if public.time is None else public.time[first]
    return lists, np.argsort(ordered_by(public.user[first], time, place[first]))


def _item_vectors(public: Public, shown: Sparse, seed: int) -> list[Floats]:
    """Directions by the lists that items share, and by their attributes."""
    evened = scaled(shown, 1.0, (shown.sum(0) + 1) ** -0.5)
    found = [truncated_svd(evened, _RANK, generator(seed, "shown together")).vectors]
    if (attributes := attribute_vectors(public.train.item_attributes)) is not None:
        found.append(attributes)
    return [unit_rows(vectors - vectors.mean(0)).astype(np.float32) for vectors in found]
