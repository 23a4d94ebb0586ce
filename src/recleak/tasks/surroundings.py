"""What a sample of users cuts off: the rows just before and after its own, for items and files."""

import numpy as np

from recleak.data.splits import Split
from recleak.models.line import Chain
from recleak.tasks.base import Public, Surroundings


def surroundings(sample: Public, whole: Split) -> tuple[Public, Surroundings]:
    """Those rows as they are published, and the chains that lead to them."""
    every = Public(train=whole.train, test=whole.test.without_ratings(), one_file=sample.one_file)
    is_sampled = np.bincount(sample.user, minlength=whole.train.n_users) > 0
    sampled = np.flatnonzero(is_sampled[every.user])
    chains = {
        role: Chain(*(column[sampled] for column in every.chains[role]))
        for role in ("item", "file")
    }
    is_reached = np.zeros(len(every) + 1, bool)
    for chain in chains.values():
        is_reached[chain.next] = is_reached[chain.previous] = True
    number = len(sample) + np.cumsum(is_reached, dtype=np.int32)
    number[-1] = len(sample)
    in_train, in_test = np.split(is_reached[:-1], [len(every.train)])
    rows = Public(
        train=every.train.take(in_train), test=every.test.take(in_test), one_file=every.one_file
    )
    renumbered = {
        role: Chain(number[chain.next], number[chain.previous], chain.place)
        for role, chain in chains.items()
    }
    return rows, Surroundings(renumbered, rows.train.liked, len(rows))
