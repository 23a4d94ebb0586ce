import numpy as np
import pytest
from scipy import stats

from recleak.core.findings import judge
from recleak.core.intervals import Estimate, mean_estimate, paired_gain
from recleak.core.metrics import improvement, score


def test_mean_interval_is_students():
    repeats = np.random.default_rng(0).normal(size=7)
    estimate = mean_estimate(repeats)
    expected = stats.ttest_1samp(repeats, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(expected)


@pytest.mark.parametrize("metric", ["error", "auc", "logloss", "rmse"])
def test_paired_interval_matches_a_full_bootstrap_of_users(metric):
    rng = np.random.default_rng(1)
    users = np.repeat(np.arange(120), 10)
    truth = rng.random(1200) < 0.4
    baseline = rng.uniform(0.2, 0.8, 1200)
    attacked = np.clip(baseline + rng.normal(0.05, 0.1, 120)[users] * (2 * truth - 1), 0.01, 0.99)

    def resampled_gain():
        rows = np.arange(1200).reshape(120, 10)[rng.integers(120, size=120)].ravel()
        scores = (score(metric, truth[rows], guess[rows]) for guess in (baseline, attacked))
        return improvement(metric, *scores)

    low, high = np.quantile([resampled_gain() for _ in range(1500)], [0.025, 0.975])
    gain = paired_gain(metric, truth, baseline, attacked, users=users, seed=0)
    assert (gain.low, gain.high) == pytest.approx((low, high), abs=0.12 * (high - low))


@pytest.mark.parametrize(
    ("low", "value", "high", "verdict"),
    [
        (0.001, 0.006, 0.011, "leak"),
        (-0.001, 0.006, 0.013, "inconclusive"),
        (0.002, 0.004, 0.006, "inconclusive"),
        (0.001, 0.002, 0.004, "none-found"),
    ],
)
def test_verdicts(low, value, high, verdict):
    assert judge(Estimate(value=value, low=low, high=high), 0.005) == verdict
