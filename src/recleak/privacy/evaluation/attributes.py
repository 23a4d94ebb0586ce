"""Measure how much better attributes are told for people in the release than for the others."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit, ndtri

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.intervals import Estimate, grouped_mean
from recleak.core.measurement import Measurement
from recleak.core.seeds import spawn
from recleak.data.sampling import choose_users
from recleak.privacy.attacks.attributes import AttributeModel, attribute_classes
from recleak.privacy.attacks.base import Guess
from recleak.privacy.attacks.linkage import Detail
from recleak.privacy.evaluation.cohorts import KNOWN_ITEMS, Cohort
from recleak.privacy.evaluation.scoring import FOLDS, auc_terms, cross_fitted, share_of
from recleak.privacy.evaluation.trial import halves

CONFIDENT, _UNSURE = 0.9, 0.75
_TRAINING_PEOPLE = 1000


@dataclass(frozen=True)
class AttributeInference:
    by_name: dict[str, Measurement]
    told: Estimate
    """The share of people who have an attribute told rightly and surely, by the release alone."""

    @property
    def worst(self) -> str:
        return max(
            self.by_name,
            key=lambda name: (self.by_name[name].verdict == "leak", self.by_name[name].gain.high),
        )

    @property
    def measurement(self) -> Measurement:
        return self.by_name[self.worst]


def attribute_inference(
    cohorts: list[Cohort],
    detail: Detail,
    attributes: pl.DataFrame,
    tolerance: float,
    *,
    is_published: bool,
) -> AttributeInference | None:
    """None where no attribute has classes that are common enough to learn."""
    named = {
        column.name: found for column in attributes if (found := attribute_classes(column)).size
    }
    if not named:
        return None
    classes = np.hstack(list(named.values()))
    features = _features(cohorts, detail, classes, is_published)
    labels = classes[np.concatenate([each.targets for each in cohorts])]
    owner = np.repeat(list(named), [each.shape[1] for each in named.values()])
    scored = [place for place, label in enumerate(labels.T) if {0, 1} <= set(label)]
    if not scored:
        return None
    terms, told = zip(
        *(_score(features[..., place], labels[:, place]) for place in scored), strict=True
    )
    # The worst of several attributes is reported, so each interval is widened (Bonferroni).
    widening = ndtri(1 - 0.025 / len(named)) / ndtri(1 - 0.025)
    by_name = {}
    for name in dict.fromkeys(owner[scored].tolist()):
        both = np.mean(np.compress(owner[scored] == name, terms, axis=0), axis=0)
        before, after = both[:, ~np.isnan(both[0])]
        gain = grouped_mean(after - before, None)
        margin = widening * (gain.high - gain.value)
        gain = Estimate(value=gain.value, low=gain.value - margin, high=gain.value + margin)
        by_name[name] = Measurement(
            metric="auc", baseline=float(before.mean()), gain=gain, tolerance=tolerance
        )
    return AttributeInference(by_name, share_of(np.any(told, axis=0)))


def _features(cohorts: list[Cohort], detail: Detail, classes: Floats, is_published: bool) -> Floats:
    """Inside and outside, by people, by features, by classes. No model has seen its target."""
    everyone, seed = cohorts[0].everyone, cohorts[0].seed
    half, models = halves(everyone.n_users, seed), []
    for side in (~half, half):
        people = choose_users(1 * side, _TRAINING_PEOPLE, seed=spawn(seed, "attribute training"))
        histories = everyone.of_users(people)
        models.append(AttributeModel.fit(histories.matrix(), classes[people]))
    beside_rows = np.nan_to_num(classes - np.nanmean(classes, axis=0))
    parts = []
    for cohort in cohorts:
        side = half[cohort.targets, None]
        known = cohort.histories.matrix(1.0 * (cohort.facts.turn < KNOWN_ITEMS))
        alone, worlds = np.where(side, *(model.predict(known) for model in models)), []
        for release, matches in zip(cohort.releases, cohort.linked(detail), strict=True):
            weight = matches.posterior * (matches.rows >= 0)
            told = (
                [beside_rows[matches.rows]] * 2
                if is_published
                else _from_rows(release, matches.rows, models)
            )
            matched = np.where(side, *(np.einsum("pr,prc->pc", weight, each) for each in told))
            worlds.append(
                np.stack([alone, matched, weight[:, :1] * matched, weight[:, :1] * alone], 1)
            )
        parts.append(worlds)
    return np.concatenate(parts, axis=1)


def _from_rows(release: Guess, rows: Ints, models: list[AttributeModel]) -> list[Floats]:
    """What each model makes of each of these rows."""
    some, rows = release.of_rows(rows)
    return [model.predict(some.cells.matrix(some.p_real))[rows] for model in models]


def _score(features: Floats, label: Floats) -> tuple[Floats, Bools]:
    """The AUC's terms without the person's row and with it, and who is surely told by it alone."""
    person = np.flatnonzero(~np.isnan(label))
    positive, (inside, outside) = label[person] > 0, features[:, person]
    # Folds with unequal classes would get unequal intercepts, which lowers every AUC.
    turn = np.argsort(np.argsort(positive, kind="stable")) % FOLDS
    with_row, without_row = cross_fitted(inside, positive, turn, np.stack([inside, outside]))
    # An attacker who doubts that the person is there goes by the known items alone.
    alone = cross_fitted(inside[:, :1], positive, turn)
    before = max(auc_terms(positive, without_row), auc_terms(positive, alone), key=np.mean)
    terms, told = np.full((2, len(label)), np.nan), np.zeros(len(label), dtype=bool)
    terms[:, person] = before, auc_terms(positive, with_row)
    right = expit(np.where(positive, 1, -1) * np.stack([with_row, without_row, alone]))
    told[person] = (right[0] > CONFIDENT) & (right[1:].max(axis=0) < _UNSURE)
    return terms, told
