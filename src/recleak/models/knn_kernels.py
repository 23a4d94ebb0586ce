"""The k-NN recommender's loops, in which each step depends on the one before."""

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.compiled import kernel


@kernel
def find_nearest(
    events: Ints,
    found: Ints,
    user_vector: Floats,
    user_kind: Ints,
    item_kind: Ints,
    kind_distance: Floats,
    by_lead: Ints,
    lead_rank: Ints,
    nearest: Ints,
    distance: Floats,
    closest_users: Floats,
    last_asked: Ints,
) -> None:
    """Write to `found[m]` the earlier events nearest to event m's user and each kind of item.

    See `neighbours.NeighbourSearch`, which owns the arrays.
    """
    k, kinds = nearest.shape
    for place in range(len(events)):
        event, since = events[place], last_asked[0]
        last_asked[0] = event
        resumed = 0 <= since <= event and user_kind[since] == user_kind[event]
        if not resumed:
            for rank in range(k):
                for kind in range(kinds):
                    nearest[rank, kind] = -1
                    distance[rank, kind] = closest_users[rank, kind] = np.inf
        reach = np.inf
        below, above = lead_rank[event] - 1, lead_rank[event] + 1
        for step in range(event - since if resumed else len(by_lead) - 1):
            if resumed:
                other = event - 1 - step
            elif above == len(by_lead) or (below >= 0 and step % 2 == 0):
                other = by_lead[below]
                below -= 1
            else:
                other = by_lead[above]
                above += 1
            apart = (user_vector[event, 0] - user_vector[other, 0]) ** 2
            if apart > reach and not resumed:
                if lead_rank[other] < lead_rank[event]:
                    below = -1
                else:
                    above = len(by_lead)
                if below < 0 and above == len(by_lead):
                    break
            elif other < event:
                for axis in range(1, user_vector.shape[1]):
                    apart += (user_vector[event, axis] - user_vector[other, axis]) ** 2
                if apart <= reach and _admit(closest_users, item_kind[other], apart):
                    reach = _offer(nearest, distance, other, apart, kind_distance[item_kind[other]])
            if not resumed and below < 0 and above == len(by_lead):
                break
        for rank in range(k):
            for kind in range(kinds):
                found[place, kind, rank] = nearest[rank, kind]


@kernel
def _admit(closest_users: Floats, kind: int, apart: float) -> bool:
    """Of the events with one kind of item, only the k with the closest users can be neighbours."""
    rank = len(closest_users) - 1
    if apart > closest_users[rank, kind]:
        return False
    while rank > 0 and apart < closest_users[rank - 1, kind]:
        closest_users[rank, kind] = closest_users[rank - 1, kind]
        rank -= 1
    closest_users[rank, kind] = apart
    return True


@kernel
def _offer(
    nearest: Ints, distance: Floats, event: int, user_apart: float, item_apart: Floats
) -> float:
    """Put an event into each list that it belongs in. Return the longest distance still listed."""
    k, kinds = nearest.shape
    reach = 0.0
    for kind in range(kinds):
        apart = user_apart + item_apart[kind]
        rank = k - 1
        while rank >= 0 and (
            apart < distance[rank, kind]
            or (apart == distance[rank, kind] and event > nearest[rank, kind])
        ):
            if rank < k - 1:
                distance[rank + 1, kind] = distance[rank, kind]
                nearest[rank + 1, kind] = nearest[rank, kind]
            distance[rank, kind], nearest[rank, kind] = apart, event
            rank -= 1
        if distance[k - 1, kind] > reach:
            reach = distance[k - 1, kind]
    return reach


@kernel
def draw_item(
    event: int,
    chance: float,
    nearest: Ints,
    liked: Bools,
    items: Ints,
    last_visit: Ints,
    item_kind: Ints,
    popularity: Floats,
    exploration: float,
    weights: Floats,
) -> int:
    """Draw the item for an event by Eqs. 3 and 4, among those that its user has not seen."""
    for item in range(len(weights)):
        margin = 0
        for rank in range(nearest.shape[1]):
            neighbour = nearest[item_kind[item], rank]
            if neighbour >= 0:
                margin += 1 if liked[neighbour] else -1
        weights[item] = popularity[item] * (1.0 if margin >= 0 else exploration)
    visit = last_visit[event]
    while visit >= 0:
        weights[items[visit]] = 0.0
        visit = last_visit[visit]
    total = 0.0
    for item in range(len(weights)):
        total += weights[item]
        weights[item] = total
    item = 0
    while weights[item] <= chance * total:
        item += 1
    return item
