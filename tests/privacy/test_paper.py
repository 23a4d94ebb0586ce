import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from recleak.core.errors import InputError
from recleak.privacy import analysis
from recleak.privacy.attacks.paper import mark_by_popularity, mark_in_three_phases, popularity
from recleak.privacy.attacks.rules import DEFAULT_RULES, Affinity, Rule, read_rules
from recleak.privacy.evaluation.scoring import car_and_caf
from recleak.privacy.schemes import Grouped
from tests.privacy import oracle
from tests.privacy.samples import KEY, tasteful, truth


@pytest.mark.parametrize("votes", [None, np.random.default_rng(0).integers(30, size=150) * 1.0])
def test_the_attack_on_constant_beta_agrees_with_the_oracle(votes):
    release = Grouped(beta=0.07).mask(truth(), KEY)
    marked = mark_by_popularity(release, 0.07, votes)
    expected = oracle.mark_by_popularity(oracle.dense(release), 0.07, votes)
    assert np.array_equal(marked, expected[release.user, release.item])
    scores = oracle.car_and_caf(oracle.dense(truth()), oracle.dense(release), expected)
    assert car_and_caf(truth().holds(release), marked) == pytest.approx(scores)


def test_the_three_phase_attack_agrees_with_the_oracle():
    ages, comic = np.arange(300.0) % 60, np.arange(150) % 3 == 0
    ratings = replace(
        tasteful(),
        user_attributes=pl.DataFrame({"age": ages}),
        item_attributes=pl.DataFrame(
            {"genres": [["Comedy", "War"] if c else ["Drama"] for c in comic]}
        ),
    )
    release = Grouped(beta_max=0.2).mask(truth(), KEY)
    marked = mark_in_three_phases(release, 0.2, Affinity.of(ratings, release, DEFAULT_RULES))
    favoured = np.outer(ages <= 24, comic) | np.outer(ages >= 35, ~comic)
    expected = oracle.mark_in_three_phases(oracle.dense(release), 0.2, favoured)
    assert np.array_equal(marked, expected[release.user, release.item])
    assert Affinity.of(tasteful(), release, DEFAULT_RULES) is None


def test_rules_can_be_replaced(tmp_path):
    path = tmp_path / "rules.csv"
    path.write_text("min_age,max_age,genre\n60,99,Western\n")
    assert read_rules(path) == (Rule(min_age=60, max_age=99, genre="Western"),)
    path.write_text("age,genre\n60,Western\n")
    with pytest.raises(InputError, match="min_age, max_age and genre"):
        read_rules(path)


def test_an_item_without_votes_gets_the_median():
    votes = np.where(np.arange(150) == 0, np.nan, np.arange(150.0))
    assert set(popularity(truth(), votes)[truth().item == 0]) == {75}


def test_real_counts_are_recovered_for_users_and_items():
    release = Grouped(beta=0.1).mask(truth(), KEY)
    assert np.abs(analysis.estimate_real(release.per_user, 150, 0.1) - truth().per_user).max() < 0.6
    assert abs(np.mean(analysis.estimate_real(release.per_item, 300, 0.1) - truth().per_item)) < 1


def test_beta_is_narrowed_only_for_short_rows():
    assert analysis.narrowed_beta(np.array([12, 500]), 1002, 0.05).tolist() == [0.01, 0.05]
    assert analysis.least_real_in_ratio(np.array([9, 2, 4]), np.array([3, 8, 0])).tolist() == [
        4,
        5,
        1,
    ]


def test_the_chance_of_the_real_set_is_one_in_the_combinations():
    chance = analysis.log10_chance_of_real_set(np.array([70]), np.array([20]))
    assert chance[0] == pytest.approx(-math.log10(math.comb(70, 20)))


def test_reconstruction_is_bayes_rule():
    shown = analysis.shown_like_rate(0.65, 0.3)
    assert analysis.reconstruction_probability(0.65, shown) == pytest.approx(0.65 * 0.3 / shown)
    assert analysis.privacy_level(0.65, 0.5, 2) == pytest.approx(100 * (1 - 0.65**2))
    with pytest.raises(InputError):
        analysis.reconstruction_probability(0.65, 0.9)


def test_information_runs_from_none_to_all():
    assert [analysis.mutual_information(theta) for theta in (0.5, 1)] == [0, 1]
    assert analysis.mutual_information(0.65) == pytest.approx(0.0659, abs=1e-4)
    assert analysis.group_information(0.5, 30) == 29
