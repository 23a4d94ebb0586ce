"""Score ranked lists of item ids that are held in memory."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.errors import InputError
from recleak.metrics import Metric, get_metric
from recleak.metrics.ranking import Hits, TopK

Lists: TypeAlias = Iterable[Collection[Hashable]] | Mapping[Any, Collection[Hashable]]


@dataclass(frozen=True, eq=False)
class RankingScores:
    """By each metric's name: the mean score, and each list's, in the order of `relevant`."""

    mean: dict[str, float]
    per_list: dict[str, Floats]


def score_rankings(
    rankings: Lists, relevant: Lists, metrics: str | Metric | Iterable[str | Metric] = "ndcg@10"
) -> RankingScores:
    """Score ranked lists against the items that were right, as `recleak score` would.

    Parameters
    ----------
    rankings
        For each user, item ids from best to worst: lists, a two-dimensional array, a frame's
        column of lists, or a dict by user. Ids may be numbers or text.
    relevant
        The right items of each user, in the same order or in a dict with the same keys. A user
        with none scores zero.
    metrics
        One or more of `ndcg@K`, `mrr@K`, `recall@K`, `hit@K` and `map@K`.

    Examples
    --------
    >>> scores = score_rankings([[7, 3, 9], [4, 5, 6]], [{3}, {4, 8}], ["mrr@3", "recall@3"])
    >>> scores.mean
    {'mrr@3': 0.75, 'recall@3': 0.75}
    >>> scores.per_list["mrr@3"]
    array([0.5, 1. ])
    """
    names = [metrics] if isinstance(metrics, str) or not isinstance(metrics, Iterable) else metrics
    chosen = [_top_k(name) for name in names]
    hits = _hits(*_paired(rankings, relevant))
    terms = {metric.name: metric.of_hits(hits, metric.ranks) for metric in chosen}
    return RankingScores({name: float(each.mean()) for name, each in terms.items()}, terms)


def _top_k(name: str | Metric) -> TopK:
    metric = get_metric(name)
    if not isinstance(metric, TopK):
        raise InputError(f"{metric.label} does not score a list's first items. Try ndcg@10.")
    return metric


def _paired(rankings: Any, relevant: Any) -> tuple[list[Any], list[Any]]:
    if isinstance(rankings, Mapping) != isinstance(relevant, Mapping):
        raise InputError("Give both rankings and relevant as dicts by user, or neither.")
    if isinstance(rankings, Mapping):
        if list(rankings) != list(relevant):
            for user in rankings.keys() ^ relevant.keys():
                raise InputError(f"User {user!r:.60} is in only one of rankings and relevant.")
            rankings = {user: rankings[user] for user in relevant}
        rankings, relevant = rankings.values(), relevant.values()
    # A dict of scores or of grades would pass for its keys, and a set has no order.
    rankings = _lists(rankings, "rankings", refused=(str, bytes, Mapping, Set))
    relevant = _lists(relevant, "relevant", refused=(str, bytes, Mapping))
    if len(rankings) != len(relevant) or not rankings:
        raise InputError(
            f"There are {len(rankings):,} rankings and {len(relevant):,} lists of relevant items. "
            "Give one of each for every user."
        )
    return rankings, relevant


def _lists(given: Any, name: str, *, refused: tuple[type, ...]) -> list[Any]:
    if not isinstance(given, Iterable):
        raise InputError(f"{name} should hold a list of item ids for each user.")
    lists = list(_plain(given))
    kinds = set(map(type, lists))
    for kind in kinds:
        if issubclass(kind, refused) or not hasattr(kind, "__len__"):
            raise InputError(f"{name} should hold lists of item ids, not a {kind.__name__}.")
    return lists if kinds <= {list, tuple, set} else [list(_plain(each)) for each in lists]


def _plain(values: Any) -> Any:
    """Arrays, tensors and columns as Python's own values, which hash by value, and quickly."""
    convert = getattr(values, "tolist", None) or getattr(values, "to_list", None)
    return convert() if convert else values


def _hits(rankings: list[Any], relevant: list[Any]) -> Hits:
    ranks: list[int] = []
    ends: list[int] = []
    try:
        if set(map(type, relevant)) != {set}:
            relevant = list(map(set, relevant))
        for ranked, right in zip(rankings, relevant, strict=True):
            listed = set(ranked)
            if len(listed) < len(ranked):
                raise InputError(f"Ranking {len(ends):,}, counted from 0, has a repeated item.")
            for item in right:
                if item in listed:
                    ranks.append(ranked.index(item))
            ends.append(len(ranks))
    except TypeError:
        raise InputError("Item ids should be numbers or text.") from None
    if not ranks:
        _require_alike(rankings, relevant)
    sizes, wanted = (np.fromiter(map(len, each), np.intp) for each in (rankings, relevant))
    found, width = np.ediff1d(np.fromiter([0, *ends], np.intp)), sizes.max() + 1
    query = np.repeat(np.arange(len(sizes)), found)
    above = np.sort(query * width + np.fromiter(ranks, np.intp, len(ranks))) - query * width
    ones, earlier = np.ones_like(query), np.arange(len(query)) - (found.cumsum() - found)[query]
    return Hits(query, above, ones, ones, earlier, sizes, wanted)


def _require_alike(*sides: list[Any]) -> None:
    """The id 7 is not the id "7", and a score of zero would not say why."""
    is_text = [{isinstance(item, str) for items in side for item in items} for side in sides]
    if all(is_text) and not set.intersection(*is_text):
        raise InputError("Item ids are text in one of rankings and relevant, and not in the other.")
