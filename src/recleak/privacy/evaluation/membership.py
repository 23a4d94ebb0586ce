"""Measure how well people in the release are told from people who were held out."""

from dataclasses import dataclass, replace

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.core.intervals import Estimate, grouped_mean
from recleak.core.measurement import Measurement
from recleak.privacy.attacks import membership as attack
from recleak.privacy.attacks.frequencies import count_features, moment_features
from recleak.privacy.attacks.linkage import Detail
from recleak.privacy.evaluation.cohorts import INVENTED_FOLDS, KNOWN_ITEMS, Cohort
from recleak.privacy.evaluation.scoring import FOLDS, auc_terms, cross_fitted, less, share_of

FALSE_ALARMS = 0.01
_BEYOND_DOUBT = 0.99
"""An AUC from a few items that leaves the whole history nothing to add."""
_MOMENT_WEIGHTS = (0.2, 0.1)
"""In log odds for a standard deviation: the mean and the covariance at an AUC of about 0.56."""


@dataclass(frozen=True)
class MembershipScore:
    auc: Estimate
    found: Estimate
    """The share of members found where `FALSE_ALARMS` of the others are taken for members."""


@dataclass(frozen=True)
class MembershipInference:
    measurement: Measurement
    few_items: MembershipScore
    whole_history: MembershipScore | None

    @property
    def strongest(self) -> MembershipScore:
        return max(self.few_items, self.whole_history or self.few_items, key=lambda s: s.auc.value)


def membership(
    cohorts: list[Cohort], detail: Detail, tolerance: float, further: list[Cohort]
) -> MembershipInference:
    """`further` rounds of invented releases serve the attack on the whole history."""
    features = np.hstack([_from_facts(each, detail, KNOWN_ITEMS) for each in cohorts])
    few, whole = _score(features), None
    if few.auc.value < _BEYOND_DOUBT and cohorts[0].has_own_rows:
        few = _score(np.dstack([features, np.hstack([_typicality(each) for each in cohorts])]))
        whole = _score(np.hstack([_from_own_row(each, detail) for each in cohorts]))
    elif few.auc.value < _BEYOND_DOUBT:
        whole = _against_models(cohorts + further)
    scores = [few] if whole is None else [few, whole]
    each = [_over("auc", score.auc, 0.5, tolerance) for score in scores]
    # A leak of either attacker counts, and clearing takes both.
    leaks = [measured for measured in each if measured.verdict == "leak"]
    measured = (
        max(leaks, key=lambda m: m.gain.value) if leaks else max(each, key=lambda m: m.gain.high)
    )
    # A few people who are surely found hardly move the AUC.
    found = max((score.found for score in scores), key=lambda found: found.value)
    tail = _over("found at 1% false alarms", found, FALSE_ALARMS, tolerance)
    return MembershipInference(
        tail if tail.verdict == "leak" != measured.verdict else measured, few, whole
    )


def _over(metric: str, score: Estimate, chance: float, tolerance: float) -> Measurement:
    return Measurement(
        metric=metric, baseline=chance, gain=less(score, chance), tolerance=tolerance
    )


def _from_facts(cohort: Cohort, detail: Detail, count: int) -> Floats:
    """Inside and outside, by people, by features."""
    sides = zip(cohort.releases, cohort.linked(detail, count), strict=True)
    return np.stack(
        [attack.fact_features(release, cohort.facts, count, matches) for release, matches in sides]
    )


def _typicality(cohort: Cohort) -> Floats:
    facts, seed = cohort.facts, cohort.seed
    return np.stack([attack.typicality(each, facts, KNOWN_ITEMS, seed) for each in cohort.releases])


def _from_own_row(cohort: Cohort, detail: Detail) -> Floats:
    longest = int(cohort.histories.per_user.max())
    return np.dstack([_closeness(cohort), _from_facts(cohort, detail, longest)])


def _against_models(cohorts: list[Cohort]) -> MembershipScore:
    """The signal is faint, so the attacker starts from the moments and learns with caution.

    She first takes off all that a person's traits explain, which needs no label.
    """
    features, traits = (np.hstack(parts) for parts in zip(*map(_from_model, cohorts), strict=True))
    rows, design = (each.reshape(-1, each.shape[-1]) for each in (features, traits))
    design = np.insert(design, 0, 1, axis=1)
    left = rows - design @ np.linalg.lstsq(design, rows)[0]
    prior = np.pad(_MOMENT_WEIGHTS, (0, rows.shape[1] - len(_MOMENT_WEIGHTS)))
    return _score(left.reshape(features.shape), cohorts, prior=prior)


def _from_model(cohort: Cohort) -> tuple[Floats, Floats]:
    """Features and traits. A release that is drawn afresh suits everyone a little better or worse.

    The people who are in both releases show how much, and that luck is taken off.
    """
    assert cohort.controls is not None
    assert cohort.reference is not None
    both = replace(cohort, is_target=cohort.is_target | cohort.controls)
    sides = [(both.histories, release.cells, cohort.reference) for release in both.releases]
    moments, of_sides = zip(*(moment_features(*side) for side in sides), strict=True)
    counts = [count_features(*side) for side in sides]
    is_target = cohort.is_target[both.targets]

    def of_targets(columns: Floats) -> Floats:
        fair = columns[:, is_target] - columns[:, ~is_target].mean(axis=1, keepdims=True)
        return np.asarray(fair - fair.mean(axis=(0, 1)))

    return of_targets(np.dstack([moments, counts, _closeness(both)])), of_targets(
        np.stack(of_sides)
    )


def _closeness(cohort: Cohort) -> Floats:
    present = (each.cells.where(each.p_real > 0) for each in cohort.releases)
    closest = (attack.closest_rows(cohort.histories, rows) for rows in present)
    return np.stack([attack.match_features(matches) for matches in closest])


def _score(
    features: Floats, cohorts: list[Cohort] | None = None, *, prior: Floats | None = None
) -> MembershipScore:
    """The attacker learns to weigh the features on other people than those she is scored on.

    Given the people's `cohorts`, she learns only from those that share no release with the one
    scored. She could otherwise tell a cohort by its reference, and learn its two releases by heart.
    """
    person: Ints = np.tile(np.arange(features.shape[1]), 2)
    is_member = np.arange(len(person)) < features.shape[1]
    fold, gap, groupings = person % FOLDS, 0, [person]
    if cohorts is not None:
        cohort = np.repeat(range(len(cohorts)), [len(each.targets) for each in cohorts])[person]
        person = np.concatenate([each.targets for each in cohorts])[person]
        fold, gap, groupings = cohort % INVENTED_FOLDS, 1, [person, cohort]
    scores = cross_fitted(features.reshape(len(person), -1), is_member, fold, gap=gap, prior=prior)
    terms = auc_terms(is_member, scores)
    auc = max((grouped_mean(terms, groups) for groups in groupings), key=lambda each: each.high)
    # With nothing to learn, folds that teach one another share their luck: the variance doubles.
    low = auc.value - 2**0.5 * (auc.value - auc.low)
    threshold = np.quantile(scores[~is_member], 1 - FALSE_ALARMS, method="higher")
    auc = Estimate(value=auc.value, low=low, high=min(auc.high, 1.0))
    once = np.unique(person[is_member], return_index=True)[1]
    return MembershipScore(auc, share_of(scores[once] > threshold))
