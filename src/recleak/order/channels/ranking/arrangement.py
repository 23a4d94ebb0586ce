"""How a candidate stands among the others of its list, if the list was built around the answer."""

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.baseline import RetrievalBaseline
from recleak.models.baselines.ranking.graph import cosines
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.columns.features import joint_key
from recleak.models.line import Line
from recleak.models.products import overlaps, tally, with_values
from recleak.order.channels.catalogue import Catalogue
from recleak.order.channels.ranking.ids import id_ranks
from recleak.order.channels.ranking.later_lists import lists_in_order

_MOST_KEYS = 16
_MOST_ATTRIBUTES = 6


def places_in_lists(starts: Ints | None) -> tuple[Ints, Ints]:
    """Each candidate's place in its list, and that list's size."""
    assert starts is not None
    sizes = np.diff(starts)
    return np.arange(starts[-1]) - np.repeat(starts[:-1], sizes), np.repeat(sizes, sizes)


def arrangement(catalogue: Catalogue, baseline: Baseline) -> dict[str, Floats]:
    """Its place, and whether it is out of place."""
    public, candidates = catalogue.public, baseline.candidates
    place, size = places_in_lists(candidates.starts)
    pairs = np.cumsum(place == 0) * public.train.n_items + candidates.item
    _, pair, copies = np.unique(pairs, return_inverse=True, return_counts=True)
    of_items: dict[str, Numbers] = {"popularity": catalogue.popularity}
    of_items["how often items are shown"] = np.bincount(public.item, minlength=public.train.n_items)
    of_items |= {each.name: each.cells.code for each in catalogue.attributes[:_MOST_KEYS]}
    keys = {name: key[candidates.item] for name, key in of_items.items()}
    of_rows = [c for c in public.columns.values() if c.level == "row" and c.in_test]
    keys |= {c.name: c.cells.code[candidates.row] for c in of_rows[:_MOST_KEYS]}
    strays = {name: _breaks_order(key, place, size) for name, key in keys.items()}
    likeliest = max(strays, key=lambda name: strays[name][baseline.tested].sum())
    ids = id_ranks(public.train.item_ids)[candidates.item]
    columns = {
        "being first in the list": place == 0,
        "being last in the list": place == size - 1,
        "the place in the list": (place + 0.5) / size,
        "the distance from the top": np.log1p(place),
        "breaking the order of the ids": _breaks_order(ids, place, size),
        f"breaking the order of {likeliest}": strays[likeliest],
        "standing twice in the list": copies[pair] > 1,
    }
    return {name: column.astype(np.float32) for name, column in columns.items()}


def _breaks_order(key: Numbers, place: Ints, size: Ints) -> Floats:
    """How many fewer steps would go the wrong way without it, in a list that is nearly sorted."""
    lists, found = np.cumsum(place == 0) - 1, np.zeros(len(key))
    for way in (key, -key):
        before = np.where(place > 0, np.roll(way, 1), -np.inf)
        after = np.where(place < size - 1, np.roll(way, -1), np.inf)
        saved = 1.0 * (before > way) + (way > after) - (before > after)
        found += saved / np.maximum(np.bincount(lists, before > way), 1)[lists] ** 3
    return found


def centrality(catalogue: Catalogue, baseline: Baseline) -> tuple[dict[str, Floats], list[Floats]]:
    """Hard negatives are drawn to resemble the answer, which then resembles the most others.

    How well a candidate fits the user's earlier lists is ordinary, and is returned second.
    """
    public, candidates = catalogue.public, baseline.candidates
    lists = np.cumsum(places_in_lists(candidates.starts)[0] == 0) - 1
    listed = tally(lists, candidates.item, (lists[-1] + 1, public.train.n_items))
    columns, ordinary, shared = {}, [], []
    of_rows, rank = lists_in_order(public)
    for attribute in catalogue.attributes[:_MOST_ATTRIBUTES]:
        if len(attribute.cells.distinct) * 2 > len(attribute.cells) and not attribute.is_tags:
            continue
        members = attribute.members
        alike = overlaps(listed @ members, members, lists, candidates.item)
        if not attribute.is_tags:
            line = Line(
                rank[of_rows], joint_key(public.user, attribute.cells.code[public.item]), seed=0
            )
            ordinary.append(np.log1p(line.earlier.size[line.place[candidates.row]]))
        ordinary.append(np.log(members @ attribute.group_share + 1e-6)[candidates.item])
        shared.append(np.sign(alike - members.sum(1)[candidates.item]))
        columns[f"sharing its {attribute.name} with others of the list"] = shared[-1]
    if len(shared) > 1:
        columns["sharing many attributes with others of the list"] = np.sum(shared, axis=0) ** 2
    if isinstance(baseline, RetrievalBaseline):
        (columns["resembling the others of the list"],) = baseline.columns(_resemblance)
    return columns, ordinary


def _resemblance(view: QueryView) -> list[Floats]:
    listed = with_values(view.lists, np.ones(view.lists.nnz))
    return cosines([listed], view.graph.counts.directions, view.lists)
