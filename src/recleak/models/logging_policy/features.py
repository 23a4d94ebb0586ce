"""What was shown after a row, beside what was shown before it.

A recommender that heeds a like shows more of its kind, to that user or to everyone. Nothing here
says what "its kind" is, or which way the effect runs: the learner finds both in the training rows.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.core.codes import dense_codes
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings
from recleak.models.baselines.base import Baseline, Fold
from recleak.models.line import Line
from recleak.models.logging_policy.embeddings import Transitions, centred, presence_vectors
from recleak.models.logging_policy.sequences import Sequences
from recleak.models.svd import unit_rows
from recleak.models.vectors import widest_attributes

_MEMORIES = (0.0, 0.6, 0.9)
"""How much of its weight an event keeps at each step: the next event, a few, and about ten."""
_LONG_MEMORIES = (0.6, 0.97)
_SHOWINGS = (1, 3, 10)


class PolicyFeatures:
    """Columns over a baseline's candidates. `clock` numbers all rows, the training rows first."""

    def __init__(self, train: Ratings, test: Ratings, baseline: Baseline, clock: Ints) -> None:
        self._train, self._baseline, self._clock = train, baseline, clock
        self._user, self._item = np.r_[train.user, test.user], np.r_[train.item, test.item]
        self._asked = baseline.candidates.row
        line = Line(clock, seed=0)
        lines = line.by(self._user), line.by(self._item), line
        self._users, self._items, self._everyone = (Sequences(each, self._asked) for each in lines)
        liked = train.liked - train.liked.mean()
        self._label = np.pad(liked / (liked.std() or 1.0), (0, len(test))).astype(np.float32)

    def reactions(self, seed: int) -> list[Floats]:
        rng = generator(seed, "embeddings")
        transitions = Transitions(self._users, self._item, rng)
        users, items = presence_vectors(self._user, self._item, rng)
        user_attributes = _described(self._train.user_attributes, self._user)
        item_attributes = _described(self._train.item_attributes, self._item)
        embeddings = [
            transitions.embed(transitions.counts(np.ones(len(self._item)))),
            items,
            *item_attributes,
        ]
        columns = [
            *(
                column
                for vectors in embeddings
                for column in self._similar_items(self._users, vectors)
            ),
            *self._baseline.out_of_fold(partial(self._from_labels, transitions)),
            *self._user_trend(self._users, np.log(np.bincount(self._item)[self._item])),
            *self._repeats(),
            *(wait for steps in _SHOWINGS for wait in self._exposure(steps)),
        ]
        for vectors in (users, *user_attributes):
            columns += self._items.similarities(vectors, self._user, _LONG_MEMORIES)
        for vectors in (items, *item_attributes):
            columns += self._everyone.similarities(vectors, self._item, _LONG_MEMORIES)
        return columns

    def circumstances(self) -> list[Floats]:
        """Where a row stands and how its neighbours were rated: drift and moods, not reactions."""
        users, everyone = self._users, self._everyone
        progress = (users.earlier + 0.5) / (users.earlier + users.later + 1)
        places = [everyone.earlier / len(self._clock), progress, np.log1p(users.later)]

        def moods(fold: Fold) -> list[Floats]:
            of_user = users.only(fold.asks).sums(fold.residual, _MEMORIES[1:])
            return [*of_user, *everyone.only(fold.asks).sums(fold.residual, [0.9])]

        return [*places, *self._baseline.out_of_fold(moods)]

    def _similar_items(self, users: Sequences, vectors: Floats) -> Iterator[Floats]:
        """The known labels of the rows nearby explain part of what followed, so they come too."""
        yield from users.similarities(vectors, self._item, _MEMORIES)
        yield from users.similarities(vectors, self._item, _MEMORIES[1:], self._label)

    def _from_labels(self, transitions: Transitions, fold: Fold) -> list[Floats]:
        users = self._users.only(fold.asks)
        counts = transitions.counts(self._label * fold.known)
        causes, effects = transitions.embed_both_ends(counts)
        item = self._item[self._asked[fold.asks]]
        following = (self._item[users.following(steps)] for steps in (1, 2))
        return [
            *self._similar_items(users, transitions.embed(counts)),
            *users.similarities(effects, self._item, _MEMORIES[:2], own=causes),
            *self._user_trend(users, fold.expected),
            *(np.asarray(counts[item, other]) if len(item) else item for other in following),
        ]

    def _user_trend(self, users: Sequences, values: Floats) -> Iterator[Floats]:
        means = np.bincount(self._user, values) / np.maximum(np.bincount(self._user), 1)
        return users.sums(values - means.take(self._user), _MEMORIES)

    def _repeats(self) -> list[Floats]:
        """How often, and how soon, the user is shown the same item again."""
        pairs = self._user.astype(np.int64) * self._train.n_items + self._item
        distinct, pair = dense_codes(pairs)
        if len(distinct) == len(pair):
            return []
        step = np.argsort(self._users.order)
        same = Sequences(Line(step, pair, seed=0), self._asked)
        sides = zip((same.later, same.earlier), same.waits(step, 1), strict=True)
        return [c for n, wait in sides for c in (np.log1p(n), np.exp(-wait) * (n > 0))]

    def _exposure(self, steps: int) -> list[Floats]:
        """Whether everyone is shown the item more often after the row than before."""
        usual = np.log(len(self._item) / np.bincount(self._item)[self._item[self._asked]])
        after, before = self._items.waits(self._clock, steps)
        return [after - usual, after - before]


def _described(attributes: pl.DataFrame | None, code: Ints) -> list[Floats]:
    """The vectors of a side table, if there is one."""
    if (vectors := widest_attributes(attributes)) is None:
        return []
    return [centred(unit_rows(centred(vectors, code)), code)]
