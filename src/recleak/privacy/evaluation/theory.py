"""What the paper's analysis promises, beside what the attacks achieved. For the JSON only."""

from collections.abc import Iterator

import numpy as np
from pydantic import JsonValue

from recleak.privacy import analysis
from recleak.privacy.attacks.flips import run_starts
from recleak.privacy.evaluation.epsilon import measure_epsilon
from recleak.privacy.evaluation.trial import MaskingTrial
from recleak.privacy.schemes import Ldp, Scheme
from recleak.privacy.schemes.grouped import FlipAndFill

Row = tuple[str, float, float]


def theory_figures(scheme: Scheme, trial: MaskingTrial) -> dict[str, JsonValue]:
    rows: list[Row] = []
    if isinstance(scheme, FlipAndFill):
        rows += [*_of_filling(scheme, trial), *_of_flipping(scheme, trial)]
    if isinstance(scheme, Ldp):
        rows.append(("epsilon", scheme.epsilon, measure_epsilon(scheme, seed=0)[0]))
    return {name: {"analysis": float(said), "measured": float(found)} for name, said, found in rows}


def _of_filling(scheme: FlipAndFill, trial: MaskingTrial) -> Iterator[Row]:
    truth, release, beta = trial.truth, trial.release, scheme.noise.fill_rate
    per_user = analysis.estimate_real(release.per_user, truth.n_items, beta)
    yield "real_per_user", per_user.mean(), truth.per_user.mean()
    per_item = analysis.estimate_real(release.per_item, truth.n_users, beta)
    yield "real_per_item", per_item.mean(), truth.per_item.mean()
    if scheme.beta_max is not None:
        likes = release.sum_by_user(release.liked)
        in_ratio = scheme.options.get("fake_values") == "ratio"
        least = analysis.least_real_in_ratio(likes, release.per_user - likes) if in_ratio else 2
        bound = analysis.narrowed_beta(release.per_user, truth.n_items, scheme.beta_max, least)
        yield "highest_own_beta", scheme.beta_max, bound.mean()
    chance = 10 ** analysis.log10_chance_of_real_set(release.per_user, truth.per_user)
    named = truth.sum_by_user(trial.found[trial.best_at_items]) == truth.per_user
    yield "whole_set_named", chance.mean(), named.mean()


def _of_flipping(scheme: FlipAndFill, trial: MaskingTrial) -> Iterator[Row]:
    truth, theta = trial.truth, scheme.noise.keep_probability
    right = trial.right_values(trial.best_at_values)
    if theta != 0.5 and truth.has_values:
        rate = analysis.shown_like_rate(theta, float(truth.liked.mean()))
        whole = np.mean(truth.sum_by_user(right) == truth.per_user)
        yield "one_value_read", analysis.reconstruction_probability(theta, rate), right.mean()
        yield "privacy_level", analysis.privacy_level(theta, rate, scheme.groups), 100 * (1 - whole)
    size = len(truth) / len(run_starts(truth, scheme.groups))
    yield (
        "bits_per_rating",
        analysis.mutual_information(theta),
        analysis.group_information(theta, size) / size,
    )
