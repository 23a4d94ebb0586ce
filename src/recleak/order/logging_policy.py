"""The `logging-policy` finding: do later recommendations give away earlier ratings?"""

from typing import TYPE_CHECKING

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.core.exhibits import Chart, Series, Table
from recleak.core.findings import Finding, Verdict, judge
from recleak.core.intervals import Estimate, mean_margin, paired_gain
from recleak.core.metrics import METRIC_LABELS, Metric, auc, score
from recleak.core.seeds import DEFAULT_SEED, spawn
from recleak.data.splits import Split, sample_users
from recleak.models.posterior import PosteriorSettings

if TYPE_CHECKING:
    from recleak.order.policy_attack import PolicyAttack

_NAME = "logging-policy"
_QUESTION = "Can hidden ratings be told from what the recommender showed afterwards?"
_FIX = (
    "Hide the order of the log: publish no times, or only coarse ones, and shuffle the rows. "
    "recleak harden does this and checks the result."
)
_MAX_ROWS = 400_000
_FEWEST_TRAINING_ROWS = 100
_FEWEST_OF_A_CLASS = 5
_CHART_GROUPS = 5


def audit_logging_policy(
    split: Split,
    *,
    metric: Metric = "auc",
    tolerance: float,
    neighbours: int | None = None,
    exploration: float | None = None,
    seed: int = DEFAULT_SEED,
) -> Finding:
    """Measure what the log's true order adds to the same attack on the same rows, shuffled.

    `neighbours` and `exploration` describe the k-NN recommender that the attacker assumes
    (Shirali, section 3.1). Those not given are chosen from the release, never from test labels.
    """
    from recleak.order.policy_attack import attack_policy

    assumed = PosteriorSettings(neighbours=neighbours, exploration=exploration)
    seed = spawn(seed, _NAME)
    sample = sample_users(split, _MAX_ROWS, seed=seed)
    if len(sample.train) < _FEWEST_TRAINING_ROWS:
        return _not_applicable(metric, f"at least {_FEWEST_TRAINING_ROWS} training rows")
    if not _has_both_classes(sample.test.liked):
        return _not_applicable(metric)
    attack = attack_policy(
        sample.train,
        sample.test.without_ratings(),
        target="rating" if metric == "rmse" else "like",
        neighbours=assumed.neighbours,
        exploration=assumed.exploration,
        seed=seed,
    )
    test = sample.test.take(attack.rows)
    if not _has_both_classes(test.liked):
        return _not_applicable(metric)

    truth = test.values if metric == "rmse" else test.liked
    attacked, *shuffled = (score(metric, truth, line) for line in attack.predictions)
    baseline = float(np.mean(shuffled))
    is_sample = len(test) < len(split.test)
    gain = _gain(metric, truth, attack, users=test.user, is_sample=is_sample, seed=seed)
    verdict = judge(gain, tolerance)
    scope = f" It was measured on {len(test):,} of the {len(split.test):,} test rows." * is_sample
    alone = [auc(test.liked, line) for line in attack.evidence]
    return Finding(
        audit="order",
        name=_NAME,
        question=_QUESTION,
        attacker_knows=_attacker_knows(split),
        metric=metric,
        baseline=baseline,
        attacked=attacked,
        gain=gain.value,
        low=gain.low,
        high=gain.high,
        tolerance=tolerance,
        verdict=verdict,
        reason=_reason(verdict, METRIC_LABELS[metric], baseline, attacked) + scope,
        fix="" if verdict == "none-found" else _FIX,
        settings={"neighbours": neighbours, "exploration": exploration},
        figures={
            "neighbours": attack.policy.neighbours,
            "exploration": round(attack.policy.exploration, 3),
            "rows_read": attack.events,
            "test_rows": len(test),
            "auc_of_order_alone": alone[0],
            "auc_of_shuffled_order_alone": float(np.mean(alone[1:])),
        },
        exhibits=(_chart(test.liked, attack), _table(metric, truth, attack, alone, is_sample)),
    )


def _has_both_classes(liked: Bools) -> bool:
    return min(np.count_nonzero(liked), np.count_nonzero(~liked)) >= _FEWEST_OF_A_CLASS


def _not_applicable(
    metric: Metric, needs: str = f"{_FEWEST_OF_A_CLASS} likes and as many dislikes to test on"
) -> Finding:
    reason = f"There is too little data to model a recommender: this attack needs {needs}."
    return Finding.not_applicable(
        audit="order", name=_NAME, question=_QUESTION, metric=metric, reason=reason
    )


def _gain(
    metric: Metric, truth: Numbers, attack: "PolicyAttack", users: Ints, is_sample: bool, seed: int
) -> Estimate:
    """The true order's gain over the mean shuffle.

    The sampler's noise differs from row to row, so resampling users takes it in. The spread
    between shuffles is added to that. Blocks hold similar users, so where only some were drawn,
    the spread between blocks replaces that between users if it is wider.
    """
    from scipy.special import stdtrit

    true, *shuffles = attack.predictions

    def resample(units: Ints) -> tuple[Floats, float]:
        gains = [paired_gain(metric, truth, s, true, users=units, seed=seed) for s in shuffles]
        return np.array([g.value for g in gains]), float(np.mean([g.high - g.low for g in gains]))

    gains, width = resample(users)
    blocks = len(np.unique(attack.block))
    if is_sample and blocks > 1:
        few_blocks = stdtrit(blocks - 1, 0.975) / 1.96 * (blocks / (blocks - 1)) ** 0.5
        width = max(width, few_blocks * resample(attack.block)[1])
    value, margin = float(gains.mean()), float(np.hypot(width / 2, mean_margin(gains)))
    return Estimate(value=value, low=value - margin, high=value + margin)


def _attacker_knows(split: Split) -> str:
    timed = split.train.time is not None and split.test.time is not None
    order = "their times" if timed else "their order in the files, which stands in for time"
    return (
        f"The training ratings, the side tables, and the user and item of every row with {order}. "
        "The attacker assumes that a recommender showed people more of what similar people had "
        "liked, and makes no submission."
    )


def _reason(verdict: Verdict, metric: str, baseline: float, attacked: float) -> str:
    scores = (
        f"an attacker who models the recommender reaches {metric} {attacked:.3f} with the rows in "
        f"their true order, and {baseline:.3f} with the same rows shuffled."
    )
    if verdict == "leak":
        return f"What was shown next gives hidden ratings away: {scores}"
    if verdict == "none-found":
        return f"What was shown next added nothing past the tolerance: {scores}"
    return f"These rows can neither show nor rule out a gain past the tolerance: {scores}"


def _chart(liked: Bools, attack: "PolicyAttack") -> Chart:
    """The share of likes among test rows, from the least to the most evidence of a like."""

    def shares(evidence: Floats) -> Floats:
        groups = np.array_split(liked[np.argsort(evidence, kind="stable")], _CHART_GROUPS)
        return np.array([group.mean() for group in groups])

    true, *shuffles = map(shares, attack.evidence)
    x = tuple(map(float, range(1, _CHART_GROUPS + 1)))
    return Chart(
        title="Test rows, ranked by what the recommender showed after them",
        kind="lines",
        x_label="Fifth of the rows, from signs of a dislike to signs of a like",
        y_label="Share of likes",
        series=(
            Series(label="True order", x=x, y=tuple(true)),
            Series(label="Shuffled", x=x, y=tuple(np.mean(shuffles, axis=0)), dashed=True),
        ),
        note="A leak makes the true order's line climb more steeply than the shuffled one.",
    )


def _table(
    metric: Metric, truth: Numbers, attack: "PolicyAttack", alone: list[float], is_sample: bool
) -> Table:
    true, *shuffled = (score(metric, truth, line) for line in attack.predictions)
    note = (
        f"The assumed recommender asks the {attack.policy.neighbours} nearest earlier ratings and "
        f"has exploration {attack.policy.exploration:.2g}. Shuffled figures are means of "
        f"{len(shuffled)} shuffles."
    )
    if is_sample:
        note += f" {attack.events:,} rows were read, in random groups of similar users."
    return Table(
        title="What the order of recommendations adds",
        columns=("Order", "AUC from the order alone", f"{METRIC_LABELS[metric]} with a model"),
        rows=(
            ("Not used", None, score(metric, truth, attack.honest)),
            ("Shuffled", float(np.mean(alone[1:])), float(np.mean(shuffled))),
            ("True", alone[0], true),
        ),
        note=note,
    )
