import numpy as np
import pytest
from sklearn import metrics as reference

from recleak.core.metrics import improvement, score

REFERENCES = {
    "error": lambda truth, guess: 1 - reference.accuracy_score(truth, guess > 0.5),
    "auc": reference.roc_auc_score,
    "logloss": reference.log_loss,
    "rmse": reference.root_mean_squared_error,
}


@pytest.mark.parametrize("metric", REFERENCES)
def test_agrees_with_scikit_learn_where_predictions_tie(metric):
    rng = np.random.default_rng(0)
    truth, guess = rng.random(300) < 0.3, rng.integers(1, 10, 300) / 10
    assert score(metric, truth, guess) == pytest.approx(REFERENCES[metric](truth, guess))


def test_a_confident_miss_has_finite_log_loss():
    assert score("logloss", np.array([True]), np.array([0.0])) == pytest.approx(34.5388, abs=1e-4)


def test_improvement_is_positive_for_the_better_score():
    assert improvement("auc", 0.5, 0.75) == improvement("error", 0.5, 0.25) == 0.25
