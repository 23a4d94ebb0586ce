"""Mask the owner's ratings, attack the release, and measure what it gives away."""

from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.arrays import Floats
from recleak.core.seeds import DEFAULT_SEED, spawn
from recleak.data.checks import require_labels
from recleak.data.ids import places_in, rows_at
from recleak.data.ratings import Ratings
from recleak.data.sampling import choose_users
from recleak.privacy.attacks.base import Guess
from recleak.privacy.attacks.rules import Affinity
from recleak.privacy.attacks.table import BLIND
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.cohorts import invented_cohorts, own_row_cohort
from recleak.privacy.evaluation.exposure import (
    item_exposure,
    value_exposure,
)
from recleak.privacy.evaluation.person_risks import PersonRisks, person_risks
from recleak.privacy.evaluation.tolerances import share_tolerance
from recleak.privacy.evaluation.trial import MAX_ATTACKED_CELLS, MIN_USERS, MaskingTrial, run_trial
from recleak.privacy.histories import histories
from recleak.privacy.keys.key import Key
from recleak.privacy.result import PrivacyResult
from recleak.privacy.schemes import Grouped, Scheme
from recleak.privacy.settings import PLAIN, PrivacySettings

_REDRAWN_CELLS = 1_200_000
"""A release of invented users is drawn several times. In a sample, people are easier to find."""
_WHAT_IF_CELLS = 2_000_000
"""A masking that nobody asked for should not dwarf the other audits."""
_DRAWS_PER_CELL = 2000
"""Masking draws for every item of every user, which counts too where the catalogue is vast."""


def audit_masking(
    ratings: Ratings, settings: PrivacySettings, *, seed: int, votes: Floats | None = None
) -> PrivacyResult:
    """`votes` is a public count for each item, for the paper's attack; NaN if unknown."""
    described, tolerance = settings.make(), settings.tolerance
    if settings.scheme == PLAIN:
        return audit_plain(ratings, tolerance=tolerance, seed=seed)
    if described is None:
        return _what_if(ratings, settings, seed, votes)
    everyone = _labelled_cells(ratings)
    scheme = described.suited_to(everyone)
    scheme.check_size(everyone)
    if scheme.invents_users or everyone.n_users < MIN_USERS:
        return audit_release(
            everyone, everyone, scheme, tolerance=tolerance, seed=seed, attributes=ratings
        )
    trial = _mask_and_attack(everyone, scheme, ratings, settings, seed, votes)
    result = PrivacyResult(scheme, everyone, _in_masked_rows(trial, ratings, tolerance, seed))
    return _with_trial(result, trial, tolerance)


def _what_if(
    ratings: Ratings, settings: PrivacySettings, seed: int, votes: Floats | None
) -> PrivacyResult:
    result = replace(audit_plain(ratings, tolerance=settings.tolerance, seed=seed), what_if=True)
    if ratings.rating is None or ratings.query is not None:
        return result
    require_labels(ratings)
    everyone = result.truth if histories(ratings) is ratings else Cells.of(ratings)
    scheme = Grouped().suited_to(everyone)
    if everyone.n_users < MIN_USERS:
        return replace(result, scheme=scheme)
    trial = _mask_and_attack(everyone, scheme, ratings, settings, seed, votes)
    return _with_trial(replace(result, scheme=scheme), trial, settings.tolerance)


def _labelled_cells(ratings: Ratings) -> Cells:
    if ratings.rating is not None:
        require_labels(ratings)
    return Cells.of(ratings)


def _mask_and_attack(
    everyone: Cells,
    scheme: Scheme,
    ratings: Ratings,
    settings: PrivacySettings,
    seed: int,
    votes: Floats | None,
) -> MaskingTrial:
    is_described = settings.make() is not None
    cost, limit = scheme.expected_cells(everyone), MAX_ATTACKED_CELLS
    if not is_described:
        cost, limit = np.maximum(cost, everyone.n_items / _DRAWS_PER_CELL), _WHAT_IF_CELLS
    truth = everyone.of_users(choose_users(cost, limit, seed=seed, at_least=MIN_USERS))
    release = scheme.mask(truth, Key.from_seed(spawn(seed, "privacy audit")))
    affinity = Affinity.of(ratings, truth, settings.rules)
    return run_trial(
        truth, release, scheme.noise, seed=seed, votes=votes, affinity=affinity, trains=is_described
    )


def audit_plain(
    ratings: Ratings, *, tolerance: float | None = None, seed: int = DEFAULT_SEED
) -> PrivacyResult:
    """Look for people in rows that are published as they stand, with their times and attributes."""
    truth = Cells.of(histories(ratings))
    if truth.n_users < MIN_USERS:
        return PrivacyResult(None, truth)
    cohorts = [own_row_cohort(truth, Guess.believing(truth), 1.0, seed)]
    people = person_risks(
        cohorts, _attributes(ratings, truth), tolerance, published=ratings.user_attributes
    )
    return PrivacyResult(None, truth, people)


def audit_release(
    truth: Cells,
    release: Cells,
    scheme: Scheme,
    *,
    tolerance: float | None = None,
    seed: int = DEFAULT_SEED,
    attributes: Ratings | None = None,
    blind: Guess | None = None,
    trains: bool = True,
) -> PrivacyResult:
    """Attack a release on the grid of its truth. One of invented users is drawn again instead.

    `attributes` is a table with the users' attributes, and `blind` an attack already made.
    Unless `trains`, the informed attacker is left out.
    """
    result = PrivacyResult(scheme, truth)
    if result.population < MIN_USERS:
        return result
    if scheme.invents_users:
        sample = truth.of_users(
            choose_users(truth.per_user, _REDRAWN_CELLS, seed=seed, at_least=MIN_USERS)
        )
        cohorts = invented_cohorts(sample, scheme, seed)
        return replace(
            result, people=person_risks(cohorts, _attributes(attributes, sample), tolerance)
        )
    cost = (release.per_user + 1) * (truth.per_user > 0)
    chosen = choose_users(cost, MAX_ATTACKED_CELLS, seed=seed, at_least=MIN_USERS)
    truth, release = truth.of_users(chosen), release.of_users(chosen)
    guess = blind and blind.of_users(chosen)
    trial = run_trial(truth, release, scheme.noise, seed=seed, blind=guess, trains=trains)
    people = _in_masked_rows(trial, attributes, tolerance, seed)
    return _with_trial(
        replace(result, people=people, has_guesses=blind is not None), trial, tolerance
    )


def _in_masked_rows(
    trial: MaskingTrial, ratings: Ratings | None, tolerance: float | None, seed: int
) -> PersonRisks:
    show_rate = float(trial.release.holds(trial.truth).mean())
    cohort = own_row_cohort(trial.truth, trial.guesses[BLIND], show_rate, seed)
    return person_risks([cohort], _attributes(ratings, trial.truth), tolerance)


def _with_trial(
    result: PrivacyResult, trial: MaskingTrial, tolerance: float | None
) -> PrivacyResult:
    tolerance = share_tolerance(tolerance)
    preferred = BLIND if result.has_guesses else None
    values = value_exposure(trial, tolerance, preferred) if trial.truth.has_values else None
    return replace(
        result,
        trial=trial,
        who_rated_what=item_exposure(trial, tolerance, preferred),
        how_they_rated=values,
    )


def _attributes(ratings: Ratings | None, grid: Cells) -> pl.DataFrame | None:
    if ratings is None or ratings.user_attributes is None or not ratings.user_attributes.width:
        return None
    return rows_at(ratings.user_attributes, places_in(ratings.user_ids, grid.user_ids))
