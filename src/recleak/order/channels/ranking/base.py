"""What the channels of next-item and top-n have in common: they propose items, then rank them."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Floats
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.ranking.baseline import RetrievalBaseline
from recleak.models.baselines.ranking.views import QueryView
from recleak.models.columns.features import varies
from recleak.models.products import Sparse
from recleak.order.channels.base import Channel, Features
from recleak.order.channels.ranking.signals import Signal
from recleak.tasks import Public
from recleak.tasks.retrieval import Queries


class RetrievalChannel(Channel):
    @abstractmethod
    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        """Of one view, and of the same kinds in the other.

        A signal of the rehearsal may rest on its answers only as the test's might on its own: to
        show what a total over all events would leave, say.
        """

    def columns(self, public: Queries, view: QueryView) -> list[Floats]:
        """Further columns to learn from, over the view's candidates."""
        return []

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        assert isinstance(public, Queries)
        assert isinstance(baseline, RetrievalBaseline)
        rehearsal, test = baseline.whole_rehearsal, baseline.views[1]
        late = self.signals(public, test)
        # The rehearsal has nothing to teach about a guess.
        early = [each for each in self.signals(public, rehearsal) if not each.guess]
        wider = baseline
        if baseline.given_rows is None:
            proposals = _proposals(early, rehearsal), _proposals(late, test)
            wider = baseline.proposing(*proposals) if any(proposals) else baseline
        taught, tested = _among(rehearsal, wider.views[0]), wider.views[1].lists

        learnt, ordinary = wider.columns(partial(self.columns, public)), list[Floats]()
        for first, second in zip(early, (each for each in late if not each.guess), strict=True):
            columns = map(
                np.concatenate, zip(first.columns(taught), second.columns(tested), strict=True)
            )
            (ordinary if first.is_ordinary else learnt).extend(filter(varies, columns))
        guesses = {
            signal.guess + (f" (form {form + 1})" if form else ""): column
            for signal in late
            if signal.guess
            for form, column in enumerate(signal.columns(tested))
        }
        return Features(
            learnt, guesses, ordinary=ordinary, baseline=None if wider is baseline else wider
        )


class WithheldChannel(RetrievalChannel):
    """One that cannot be scrambled. In its null, the attack reads only what is ordinary."""

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        assert isinstance(public, Queries)
        return replace(public, withheld=True)


def _proposals(signals: Sequence[Signal], view: QueryView) -> list[Sparse]:
    return [each for signal in signals for each in signal.proposed(view)]


def _among(whole: QueryView, part: QueryView) -> Sparse:
    """The lists of some queries, with an empty one for each of the others."""
    starts = part.lists.indptr[np.searchsorted(part.users, whole.users)]
    cells = part.lists.data, part.lists.indices, np.append(starts, part.lists.nnz)
    return csr_array(cells, whole.lists.shape)
