"""`auto` is as strong as any one attack."""

import numpy as np
import pytest

from recleak import ProbeSettings, make_mechanism
from recleak.leaderboard.description import Budget
from recleak.probe.attacker import Attacker
from recleak.probe.attacks import ATTACKS
from tests.probe.made_up import alike, contest, list_contest, play, relabelled

QUERIES, TRIALS = 30, 5


def rare(rows, count, metric, *, trained=True, flipped=False):
    """So few of one class that the model knows next to nothing of them."""
    labels = np.random.default_rng(1).permutation(rows) < count
    share = 1 - count / rows if flipped else count / rows
    return relabelled(
        contest(rows, metric, trained=trained, likes=share), 1.0 * (labels != flipped)
    )


CONTESTS = {
    "balanced": lambda: contest(300, "error", trained=True),
    "shared effects": lambda: alike(300, "rmse"),
    "0.5% likes": lambda: rare(1000, 5, "auc"),
    "0.5% dislikes": lambda: rare(1000, 5, "auc", flipped=True),
    "one like, no model": lambda: rare(200, 1, "auc", trained=False),
    "2% likes, log loss": lambda: rare(400, 8, "logloss"),
}


@pytest.mark.parametrize("name", ["rounded", "ladder", "ladder-free"])
@pytest.mark.parametrize("make", CONTESTS.values(), ids=CONTESTS)
def test_auto_is_no_worse_than_any_attack(make, name):
    game, mechanism, budget = make(), make_mechanism(name), Budget(QUERIES)
    attacker = Attacker(game, ProbeSettings(), seed=0, barred={"postboost"})
    chosen = attacker.choose(mechanism, budget)
    auto = game.play(chosen, mechanism, budget, trials=TRIALS, seed=1).gain
    for kind in ATTACKS.values():
        applies = kind.takes_rows and kind.obstacle(game.view(mechanism, budget)) is None
        if applies and kind.name not in (chosen.name, "postboost"):
            other = play(game, kind, mechanism, QUERIES, trials=TRIALS).gain
            doubt = 3 * np.sqrt((auto.var(ddof=1) + other.var(ddof=1)) / TRIALS)
            assert auto.mean() >= other.mean() - doubt - 0.002, kind.name


def test_a_rare_class_is_found_on_a_board_with_private_rows():
    game = relabelled(
        contest(4000, "auc", trained=True, likes=0.005, public_share=0.3),
        1.0 * (np.random.default_rng(0).permutation(4000) < 20),
    )
    found = Attacker(game, ProbeSettings(trials=3), seed=0).measure(
        make_mechanism("rounded"), Budget(300)
    )
    assert found.gain.value > 0.3


def test_a_side_comparison_does_not_keep_an_attack_that_needs_exact_scores():
    attacker, budget = Attacker(list_contest(400, size=20), ProbeSettings(), seed=0), Budget(100)
    assert attacker.choose(make_mechanism("rounded"), budget).name == "hits"
    coarse = make_mechanism("rounded", decimals=2)
    assert attacker.choose(coarse, budget, quick=True).name == "halves"
