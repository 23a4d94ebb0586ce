"""The rating task: each test row's rating, like or click is hidden."""

from dataclasses import replace

from recleak.core.arrays import Floats
from recleak.core.errors import InputError
from recleak.data.checks import require_labels
from recleak.data.ratings import TaskName
from recleak.data.sampling import sample_users
from recleak.data.splits import Split
from recleak.metrics import Answers, Metric, Target
from recleak.models.baselines.base import Baseline, Candidates
from recleak.models.baselines.drift import with_drift
from recleak.models.baselines.folds import is_cold
from recleak.models.baselines.rating import fit_rating_baseline, labels_of
from recleak.tasks.base import Predictions, Problem, Public, Task
from recleak.tasks.known import with_known_columns
from recleak.tasks.predictions import on_scale_of, row_predictions

MOST_ROWS = 2_000_000
_MOST_CELLS = 60_000_000
"""Each cell of a further column is held in several forms, so wide rows get a smaller sample."""
LEAST_SHARED = 0.05
"""Where fewer test rows have a known user or item, the two parts probably write ids differently."""
_NOTICEABLE_EVIDENCE = 12.0
"""The log likelihood that a leak must be worth, over all rows, to be found with confidence."""


class RatingTask(Task):
    name: TaskName = "rating"
    default_metric = "auc"
    targets: tuple[Target, ...] = ("like", "rating")

    def sample(self, split: Split, *, seed: int) -> Split:
        require_labels(split.train)
        require_labels(split.test)
        users = 1 - is_cold(split.train.user, split.test.user).mean()
        items = 1 - is_cold(split.train.item, split.test.item).mean()
        if max(users, items) < LEAST_SHARED:
            raise InputError(
                f"Train and test share almost no ids: {users:.1%} of test rows have a user that "
                f"stands in training, and {items:.1%} such an item. An audit of them would look "
                "like an all-clear. Check that both parts write their ids, and order their "
                "columns, alike."
            )
        width = max(0 if p.columns is None else p.columns.width for p in (split.train, split.test))
        return sample_users(split, min(MOST_ROWS, _MOST_CELLS // max(width, 1)), seed=seed)

    def publish(self, split: Split) -> Public:
        require_labels(split.test)
        test = split.test.without_ratings()
        return Public(train=split.train, test=test, one_file=split.kind != "given")

    def baseline(self, public: Public, metric: Metric, *, seed: int) -> Baseline:
        return fit_rating_baseline(public.train, public.test, target=metric.target, seed=seed)

    def with_past(self, public: Public, baseline: Baseline, *, seed: int) -> Baseline:
        if public.time is None:
            return baseline
        return with_drift(baseline, public.time, public.user, public.item, seed)

    def with_known(self, public: Public, baseline: Baseline, *, seed: int) -> Baseline:
        return with_known_columns(public, baseline, seed=seed)

    def answers(self, split: Split, metric: Metric, candidates: Candidates) -> Answers:
        return Answers(labels_of(split.test, metric.target))

    def adopt(self, problem: Problem, predictions: Predictions) -> tuple[Baseline, Floats]:
        values, ours = row_predictions(problem, predictions), problem.baseline
        score = ours.score.copy()
        if problem.metric.ranks_only:
            score[ours.tested] = on_scale_of(score[ours.tested], values)
        else:
            score[ours.tested] = ours.objective.score(values)
        return replace(ours, score=score), values

    def resolution(self, public: Public, metric: Metric, answers: Answers) -> float:
        labels = labels_of(public.train, metric.target)
        spread = float(labels.std()) if metric.target == "rating" else 1.0
        # A ranking of rows is only as sure as its rarer class is large.
        balance = 4 * float(labels.var()) if metric.ranks_only else 1.0
        rows = min(len(public.train), len(public.test))
        return spread * min(_NOTICEABLE_EVIDENCE / (balance * rows), 0.5)
