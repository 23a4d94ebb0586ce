"""Measure how many people are singled out, and what is then learnt about them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.intervals import Estimate, grouped_mean
from recleak.core.measurement import Measurement
from recleak.privacy.attacks.linkage import AuxiliaryKnowledge, Detail, link
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.cohorts import KNOWN_ITEMS, Cohort
from recleak.privacy.evaluation.scoring import less, share_of

COUNTS = (1, 2, 4, KNOWN_ITEMS, 16)
FEW_ITEMS = 2
"""Those who are singled out by this many are the worst off."""
WRONG_EVERY = 4
_CLOSE = 0.6
"""A cosine. The histories of two real people seldom reach it, unless they are very short."""
_CHANCE_MATCHES = 0.01
"""Where they do, a match must also share more items than all but this share of chance matches."""
SAFE_GROUP = 5
"""The fewest people who should share a combination of attributes."""


@dataclass(frozen=True)
class Learnt:
    """What the rows of the people who were singled out say beyond the known items."""

    items: float
    """The median number of further items that are named rightly."""
    recall: float
    precision: float
    values: float | None
    """The share of those items for which like or dislike is read rightly."""


@dataclass(frozen=True)
class Reidentification:
    measurement: Measurement
    """Of the stronger attacker: the one who knows items, or the one who knows attributes."""
    detail: Detail
    curves: dict[Detail, list[Estimate]]
    """The share singled out for each of `COUNTS`."""
    with_mistakes: list[Estimate]
    learnt: Learnt | None
    unique_attributes: float | None
    rare_attributes: float | None
    """The share of people who have their attributes in common with fewer than `SAFE_GROUP`."""

    def share(self, count: int = KNOWN_ITEMS) -> Estimate:
        return self.curves[self.detail][COUNTS.index(count)]


def reidentification(
    cohorts: list[Cohort], tolerance: float, published: pl.DataFrame | None
) -> Reidentification:
    """`published` is the table of users, which may also hold people who have no row."""
    headline, people = COUNTS.index(KNOWN_ITEMS), cohorts[0].population
    rows = {
        detail: [_search(each, each.facts, detail) for each in cohorts]
        for detail in cohorts[0].details
    }
    by_chance = 0.0
    if not cohorts[0].has_own_rows:
        shared = _shared_without_them(cohorts, cohorts[0].details[-1])
        by_chance = float(np.quantile(shared, 1 - _CHANCE_MATCHES, method="higher"))
    hits = {detail: _hits(cohorts, found, by_chance) for detail, found in rows.items()}
    detail = max(reversed(hits), key=lambda detail: hits[detail][headline].sum())
    mistaken = [_search(each, each.with_mistakes(WRONG_EVERY), detail) for each in cohorts]

    found = hits[detail][headline]
    baseline, gain = 1 / people, less(share_of(found), 1 / people)
    if not cohorts[0].has_own_rows:
        anyway = _shared_without_them(cohorts, detail) > by_chance
        baseline, gain = float(anyway.mean()), grouped_mean(found.astype(int) - anyway, None)
    unique = rare = None
    if published is not None and published.width and (groups := _group_sizes(published)).size:
        unique, rare = (float(np.sum(groups < size) / len(published)) for size in (2, SAFE_GROUP))
        if (lead := unique - baseline) > gain.value:
            gain = Estimate(value=lead, low=lead, high=lead)
    return Reidentification(
        Measurement(metric="share singled out", baseline=baseline, gain=gain, tolerance=tolerance),
        detail,
        {detail: [share_of(row) for row in each] for detail, each in hits.items()},
        [share_of(row) for row in _hits(cohorts, mistaken, by_chance)],
        _learnt(cohorts, [each[headline] for each in rows[detail]], found),
        unique,
        rare,
    )


def _search(cohort: Cohort, facts: AuxiliaryKnowledge, detail: Detail) -> Ints:
    """Counts by people: the row that is singled out, or -1."""
    return np.stack(
        [each.single_row for each in link(cohort.inside, facts, COUNTS, detail, cohort.show_rate)]
    )


def _hits(cohorts: list[Cohort], rows: list[Ints], by_chance: float) -> Bools:
    """An invented row counts as a person's own where it shares more items than `by_chance`."""
    pairs = list(zip(cohorts, rows, strict=True))
    if cohorts[0].has_own_rows:
        return np.hstack([found == cohort.targets for cohort, found in pairs])
    shared = (
        [_shared(cohort.histories, cohort.inside.cells, each) for each in found]
        for cohort, found in pairs
    )
    return np.asarray(np.hstack(list(shared)) > by_chance)


def _shared(histories: Cells, release: Cells, rows: Ints) -> Floats:
    """How many items each history shares with its row, or 0 unless the two are close."""
    shared = histories.sum_by_user(release.find(rows[histories.user], histories.item) >= 0)
    return np.asarray(
        shared * (shared > _CLOSE * np.sqrt(histories.per_user * release.per_user[rows]))
    )


def _shared_without_them(cohorts: list[Cohort], detail: Detail) -> Floats:
    """The same, in the releases from which the people were held out."""
    return np.concatenate(
        [
            _shared(each.histories, each.releases[1].cells, each.linked(detail)[1].single_row)
            for each in cohorts
        ]
    )


def _group_sizes(attributes: pl.DataFrame) -> Ints:
    """For each person with any attribute, how many have just the same ones."""
    known = attributes.filter(pl.any_horizontal(pl.all().is_not_null()))
    return known.select(pl.len().over(attributes.columns)).to_series().to_numpy()


def _learnt(cohorts: list[Cohort], rows: list[Ints], found: Bools) -> Learnt | None:
    if not found.any():
        return None
    counts = np.hstack([_further_items(*each) for each in zip(cohorts, rows, strict=True)])
    further, named, right, read = counts[:, found]
    if not right.any():
        return None
    total = float(right.sum())
    values = None if cohorts[0].facts.liked is None else float(read.sum()) / total
    return Learnt(
        float(np.median(right)), total / float(further.sum()), total / float(named.sum()), values
    )


def _further_items(cohort: Cohort, rows: Ints) -> Floats:
    """For each person: her unknown items, those that her row names, the right ones, values read."""
    (guess, rows), histories = cohort.inside.of_rows(rows), cohort.histories
    believed = guess.cells.top_expected(guess.log_odds, guess.p_real)
    place = guess.cells.find(rows[histories.user], histories.item)
    is_named, is_new = (place >= 0) & believed[place], cohort.facts.turn >= KNOWN_ITEMS
    is_read = (guess.likes[place] > 0.5) == histories.liked
    named = guess.cells.sum_by_user(believed)[rows] - histories.sum_by_user(is_named & ~is_new)
    further, right, read = map(
        histories.sum_by_user, (is_new, is_new & is_named, is_new & is_named & is_read)
    )
    return np.stack([further, named, right, read])
