"""A column of a table of users or items. It is honest, unless it was made from hidden answers."""

import numpy as np
import polars as pl
from scipy.special import fdtrc

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.base import Baseline, Fold
from recleak.models.baselines.folds import is_cold
from recleak.models.columns.aggregates import Aggregate, values_of
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.column import Column
from recleak.models.columns.features import cell_features, holds, varies
from recleak.order.channels.base import ColumnChannel, Features
from recleak.order.channels.catalogue import Catalogue
from recleak.order.channels.guesses import cell_guesses
from recleak.order.channels.related import are_close
from recleak.order.channels.subset_sums import SUBSET_SUMS, subset_sums
from recleak.order.channels.user_totals import find_total, total_guesses
from recleak.tasks import Public
from recleak.tasks.columns import ids_of
from recleak.tasks.known import seconds_after

_BINS = 4
_BY_CHANCE = 0.001


class AttributeChannel(ColumnChannel):
    """What the training rows teach of an attribute is ordinary. Only the rest is charged."""

    def __init__(self, column: Column, catalogue: Catalogue) -> None:
        super().__init__(column)
        self.catalogue = catalogue

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        column = public.columns[self.column.name]
        cells, at, candidates = column.cells, getattr(public, column.level), baseline.candidates
        if column.aggregate is not None:
            return aggregate_features(column.aggregate, public, baseline)
        guesses = cell_guesses(cells, at, baseline) | beyond_training(cells, at, public, baseline)
        for place, field in enumerate(cells.fields, 1):
            inside = beyond_training(field, at, public, baseline).items()
            guesses |= {f"number {place} in it: {how}": guess for how, guess in inside}
        if _shows_in_training(cells, at, public):
            # For a new id, the honest model can only lean on it too little or too much.
            is_new = is_cold(at[: len(public.train)], at[baseline.test_candidates.row])
            guesses = {name: np.where(is_new, np.nan, guess) for name, guess in guesses.items()}
        other = "item" if column.level == "user" else "user"
        named, learnt = cells.naming(ids_of(public.train, other)), []
        if named is not None:
            learnt = [holds(named, cells.code[at[candidates.row]], getattr(candidates, other))]
        if (seconds := seconds_after(cells, at, public, baseline)) is not None:
            # The time of an id's last like, say, marks that row and clears all later ones.
            learnt += filter(varies, [(np.abs(seconds) < 1) * 1.0, (seconds <= -1) * 1.0])
        features = Features(learnt, guesses, ordinary=cell_features(cells, at, baseline))
        if column.level == "user" and column.name not in self.catalogue.axes:
            features += self._beside_items(cells, baseline)
        return features + _of_differences(column, public, baseline)

    def _beside_items(self, cells: ColumnValues, baseline: Baseline) -> Features:
        """A user's value may be an attribute of what she chose last, or a total of one."""
        candidates, tested, features = baseline.candidates, baseline.tested, Features()
        for attribute in self.catalogue.partners(cells, np.arange(len(cells))):
            matches = attribute.matches(cells, candidates.user, candidates.item)
            name = f"its match with the item's {attribute.name}"
            features += Features(guesses={name: matches[0][tested]}, ordinary=matches)
        for kind, of_likes in (("likes", True), ("dislikes", False)):
            if (total := find_total(cells, self.catalogue, of_likes=of_likes)) is not None:
                guesses = total_guesses(total, self.catalogue, baseline)
                guesses[SUBSET_SUMS] = subset_sums(total, baseline)
                features += Features(guesses={f"{how} ({kind})": g for how, g in guesses.items()})
        return features

    def null(self, public: Public, rng: np.random.Generator) -> Public | None:
        return None if self.column.aggregate is None else super().null(public, rng)


def _of_differences(column: Column, public: Public, baseline: Baseline) -> Features:
    """Two counts of a whole site, taken before and after, differ by the rows in between."""
    features, at = Features(), getattr(public, column.level)
    alike = (c for c in public.columns.values() if c.level == column.level and c is not column)
    for other in (c.cells for c in alike if not c.aggregate and are_close(column.cells, c.cells)):
        difference = ColumnValues(pl.Series(column.cells.number - other.number))
        if aggregate := public.aggregates[column.level].find(difference):
            features += aggregate_features(aggregate, public, baseline)
        else:
            guesses = beyond_training(difference, at, public, baseline).items()
            features += Features(guesses={f"its change: {how}": guess for how, guess in guesses})
    return features


def _shows_in_training(cells: ColumnValues, at: Ints, public: Public) -> bool:
    """Whether the ids' mean labels differ between values of the attribute, by an F-test."""
    rows = np.bincount(at[: len(public.train)], minlength=len(cells))
    known = (rows > 0) & ~cells.missing
    means = (
        np.bincount(at[: len(public.train)], public.train.values, len(cells))[known] / rows[known]
    )
    key = cells.code[known] if cells.is_text else (cells.rank[known] * _BINS).astype(np.int32)
    sizes = np.bincount(key)
    between, within = np.count_nonzero(sizes) - 1, len(means) - np.count_nonzero(sizes)
    if min(between, within) < 1:
        return False
    left = np.square(means - (np.bincount(key, means) / sizes.clip(1))[key]).sum() + 1e-12
    ratio = (len(means) * means.var() - left) / between / (left / within)
    return bool(fdtrc(between, within, max(ratio, 0)) < _BY_CHANCE)


def aggregate_features(aggregate: Aggregate, public: Public, baseline: Baseline) -> Features:
    """Subtract the known labels from the published total, and share out the rest."""
    group, ids = getattr(public, aggregate.role), len(aggregate.mean)
    values = np.pad(values_of(public.train, aggregate.statistic), (0, len(public.test)))
    in_training, own = np.arange(len(public)) < len(public.train), group[baseline.candidates.row]
    rows = aggregate.training_rows + aggregate.test_rows

    def of_fold(fold: Fold) -> list[Floats]:
        held, asked = in_training & ~fold.known, own[fold.asks]
        hidden = np.maximum(aggregate.test_rows + np.bincount(group, held, ids), 1)
        known_total = aggregate.training_total - np.bincount(group, values * held, ids)
        hidden_mean = ((aggregate.mean * rows - known_total) / hidden)[asked]
        slope, level = np.polyfit(fold.expected[fold.known], values[fold.known], 1)
        unknown = np.bincount(group, ~fold.known, ids).clip(1)
        due = (
            level + slope * (np.bincount(group, fold.expected * ~fold.known, ids) / unknown)[asked]
        )
        mean = hidden_mean.clip(values[in_training].min(), values.max())
        usual = ((known_total + level) / (rows - hidden + 1).clip(1))[asked]
        excess, few, share = mean - due, 1 / hidden[asked], (hidden / rows.clip(1))[asked]
        return [excess, excess * share, excess * few, mean - usual, mean, share, few]

    learnt = baseline.out_of_fold(of_fold)
    guess = {"subtracting the training rows from it": learnt[0][baseline.tested]}
    return Features(learnt, guess, details=aggregate.statistic)


def beyond_training(
    cells: ColumnValues, at: Ints, public: Public, baseline: Baseline
) -> dict[str, Floats]:
    """The part of an attribute that the training labels do not explain, in case the test's do."""
    train, ids = at[: len(public.train)], len(cells)
    tested = at[baseline.test_candidates.row]
    rows, hidden = np.bincount(train, minlength=ids), np.bincount(tested, minlength=ids)
    usable = ~cells.missing & (hidden > 0)
    if cells.is_text or usable.sum() < 2:
        return {}
    labels = [public.train.values - public.train.values.mean(), public.train.liked - 0.5]
    means = [np.bincount(train, label, ids) / (rows + 1) for label in labels]
    sizes = [np.log1p(rows), np.log1p(hidden), rows / (rows + hidden + 1), np.ones(ids)]
    expected = np.bincount(tested, baseline.score[baseline.tested], ids) / hidden.clip(1)
    chain, own = (
        public.chains["user" if at is public.user else "item"],
        baseline.test_candidates.row,
    )
    ends = {"first": chain.previous[own] == len(public), "last": chain.next[own] == len(public)}
    design, guesses = np.column_stack([*means, expected, *sizes]), {}
    for name, value in (
        ("its rank", cells.rank),
        ("its value", cells.number),
        ("its value for each test row", np.arcsinh(cells.number / hidden.clip(1))),
    ):
        rest = value - design @ np.linalg.lstsq(design[usable], value[usable])[0]
        guesses[f"{name}, less what the training labels explain"] = rest[tested]
        guesses[f"{name}, where test rows are few"] = (rest / hidden.clip(1) ** 0.5)[tested]
    for end, marks in ends.items():
        guesses[f"its value in the {end} row"] = (cells.rank[tested] - 0.5) * marks
    return guesses
