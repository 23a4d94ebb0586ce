"""The next-item and top-n tasks: which items of the whole catalogue each user meets is hidden."""

from dataclasses import dataclass, replace

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.errors import InputError
from recleak.data.ratings import Ratings
from recleak.data.sampling import choose_users
from recleak.data.splits import Split
from recleak.metrics import Answers, Metric
from recleak.models.baselines.base import Baseline, Candidates
from recleak.models.baselines.ranking.baseline import RetrievalBaseline
from recleak.models.baselines.ranking.retrieval import fit_retrieval_baseline
from recleak.tasks.base import Predictions, Problem, Public, Task
from recleak.tasks.lists import adopt_lists, adopt_rows, list_resolution
from recleak.tasks.rating import LEAST_SHARED

_MOST_QUERIES = 64_000
_USUAL_CUTOFF = 20


@dataclass(frozen=True, eq=False, kw_only=True)
class Queries(Public):
    """`test` has a row for each user, with a blank item, or else the given candidates."""

    hides_items = True

    sequential: bool
    """Whether the hidden events come after the published ones."""
    one_each: bool
    """Whether a query stands for one event, whose row it keeps the time, id and columns of."""
    withheld: bool = False
    """Set in the null of a channel that cannot be scrambled, and is left unread instead."""


class RetrievalTask(Task):
    targets = ("ranking",)
    one_each: bool

    def sample(self, split: Split, *, seed: int) -> Split:
        """Only the test users are sampled: gaps in the training part would hide a leak of ids."""
        train, test = split.train, split.test
        known = np.isin(test.item, train.item, kind="table").mean()
        if known < LEAST_SHARED:
            raise InputError(
                f"Only {known:.1%} of the test rows have an item that stands in training. An audit "
                "of them would look like an all-clear. Check that both parts write their ids, and "
                "order their columns, alike."
            )
        is_tested = np.bincount(test.user, minlength=test.n_users) > 0
        if is_tested.sum() <= _MOST_QUERIES:
            return split
        return replace(split, test=test.of_users(choose_users(is_tested, _MOST_QUERIES, seed=seed)))

    def publish(self, split: Split) -> Queries:
        test, one_file = split.test.without_ratings(), split.kind != "given"
        whole = Public(train=split.train, test=test, one_file=one_file)
        sequential = self.one_each or split.kind == "leave-last-out" or whole.looks_forward
        if test.query is None:
            test = test.take(_first_events(test))
            test = replace(test, item=np.zeros_like(test.item), unlabelled=None)
        if test.query is None and not self.one_each:
            # The rows of a set are its answers, so nothing of them is published but the user.
            test = test.take(np.argsort(test.user))
            test = replace(
                test, position=np.arange(len(test)), time=None, row_id=None, columns=None
            )
        return Queries(
            train=split.train,
            test=test,
            one_file=one_file,
            sequential=sequential,
            one_each=self.one_each,
        )

    def baseline(self, public: Public, metric: Metric, *, seed: int) -> Baseline:
        assert isinstance(public, Queries)
        columns = (column for column in public.columns.values() if column.level == "row")
        return fit_retrieval_baseline(
            public.train,
            public.test,
            known=[column.cells.code for column in columns if column.is_known and column.in_test],
            sequential=public.sequential,
            one_each=public.one_each,
            cutoff=getattr(metric, "cutoff", _USUAL_CUTOFF),
            seed=seed,
        )

    def answers(self, split: Split, metric: Metric, candidates: Candidates) -> Answers:
        test = split.test
        if test.query is not None:
            return Answers(test.liked[candidates.row - len(split.train)], candidates.starts)
        hidden = np.unique(test.pairs[_first_events(test)] if self.one_each else test.pairs)
        pairs = candidates.user.astype(np.int64) * test.n_items + candidates.item
        labels = hidden[np.searchsorted(hidden, pairs) % len(hidden)] == pairs
        relevant = np.bincount(hidden // test.n_items)[candidates.query_users]
        return Answers(labels, candidates.starts, relevant)

    def adopt(self, problem: Problem, predictions: Predictions) -> tuple[Baseline, Floats]:
        ours = problem.baseline
        assert isinstance(ours, RetrievalBaseline)
        if problem.split.test.query is None:
            return adopt_lists(problem, ours, predictions)
        adopted, values = adopt_rows(problem, predictions)
        test = ours.views[1].scored(adopted.score[ours.tested])
        return ours.with_views(ours.views[0], test), values

    def resolution(self, public: Public, metric: Metric, answers: Answers) -> float:
        return list_resolution(answers)


class NextItemTask(RetrievalTask):
    name = "next-item"
    default_metric = "ndcg@10"
    one_each = True


class TopNTask(RetrievalTask):
    name = "top-n"
    default_metric = "recall@20"
    one_each = False


def _first_events(test: Ratings) -> Ints:
    """The row of each user's first hidden event, in the order of the rows."""
    order = test.in_sequence()
    return np.sort(order[np.diff(test.user[order], prepend=-1) != 0])
