"""A user's column that sums or averages an attribute of her items, the hidden ones among them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.models.baselines.base import Baseline
from recleak.models.columns.cells import ColumnValues
from recleak.models.products import tally
from recleak.order.channels.catalogue import Catalogue, ItemAttribute, unit
from recleak.tasks.base import STRAY_SHARE

_USERS = (25, 4_000)
"""The fewest that can show a formula, and the most that it is tried on."""
_MOST_GROUPS = 300
_CORRELATIONS = (0.25, 0.5)
"""Needed among many users, and among few. A sum of two values has 0.7 with either, and less where
the number of hidden ones varies."""
_STANDARD_ERRORS = 3


@dataclass(frozen=True, eq=False)
class UserTotal:
    """The arrays have one entry for each user."""

    attribute: ItemAttribute
    is_mean: bool
    published: Floats
    """In the attribute's own unit."""
    training_sum: Numbers
    training_count: Ints
    rounding: float
    """How far a published value may be off."""
    of_likes: bool
    """Whether it counts her likes or events, and not her dislikes."""

    def hidden_sum(self, hidden_count: Numbers | int) -> Floats:
        count = self.training_count + hidden_count if self.is_mean else 1
        return np.asarray(self.published * count - self.training_sum)


def find_total(
    cells: ColumnValues, catalogue: Catalogue, *, of_likes: bool = True
) -> UserTotal | None:
    """None also where the training rows account for all of it."""
    if cells.is_text or not catalogue.attributes:
        return None
    (user, item), public = catalogue.events, catalogue.public
    if not of_likes:
        user, item = public.train.user[~public.train.liked], public.train.item[~public.train.liked]
    count = np.bincount(user, minlength=len(cells))
    tested = np.flatnonzero(
        np.bincount(public.test.user, minlength=len(cells)) * count * ~cells.missing
    )
    tested = tested[:: 1 + len(tested) // _USERS[1]]
    if len(tested) < _USERS[0]:
        return None
    place = np.full(len(cells), -1, np.int32)
    place[tested] = np.arange(len(tested))
    met = tally(place[user], item, (len(tested), public.train.n_items))
    if (best := _best_formula(cells.number[tested], met, catalogue)) is None:
        return None
    attribute, is_mean, slope = best
    scale = 10 ** np.round(np.log10(slope))
    sums = np.bincount(user, np.nan_to_num(attribute.cells.number)[item], len(cells))
    rest = cells.number - scale * sums / (count.clip(1) if is_mean else 1)
    rounding = 0.51 * unit(cells.number)
    if np.mean(np.abs(rest[tested]) > rounding) < STRAY_SHARE:
        return None
    return UserTotal(
        attribute, is_mean, cells.number / scale, sums, count, float(rounding / scale), of_likes
    )


def _best_formula(
    published: Floats, met: csr_array, catalogue: Catalogue
) -> tuple[ItemAttribute, bool, float] | None:
    """The attribute, whether it is averaged, and the slope. A count of one group is a sum too."""
    terms = list(_terms(catalogue))
    if not terms:
        return None
    values, count = hstack([each for _, each in terms], "csr"), met.sum(1)[:, np.newaxis]
    sums = (met @ values).toarray()
    table = np.column_stack([published, sums, sums / count])
    # Any sum grows with the number of events, which tells nothing of what is summed.
    design = np.hstack([np.ones_like(count), count], dtype=float)
    table -= design @ np.linalg.lstsq(design, table)[0]
    lengths = np.linalg.norm(table, axis=0) + 1e-6
    correlation = table[:, 0] @ table[:, 1:] / lengths[0] / lengths[1:]
    best = int(correlation.argmax())
    if correlation[best] < np.clip(_STANDARD_ERRORS / len(published) ** 0.5, *_CORRELATIONS):
        return None
    is_mean, term = divmod(best, sums.shape[1])
    owner = [attribute for attribute, each in terms for _ in range(each.shape[1])][term]
    if owner.cells.is_text:
        is_member = ColumnValues(pl.Series(values[:, [term]].toarray().ravel()))
        owner = ItemAttribute(owner.name, is_member, owner.popularity)
    return owner, bool(is_mean), correlation[best] * lengths[0] / lengths[1 + best]


def _terms(catalogue: Catalogue) -> Iterator[tuple[ItemAttribute, csr_array]]:
    for attribute in catalogue.numbers:
        yield attribute, csr_array(np.nan_to_num(attribute.cells.number)[:, np.newaxis])
    for attribute in catalogue.attributes:
        if attribute.cells.is_text and attribute.members.shape[1] <= _MOST_GROUPS:
            yield attribute, attribute.members


def total_guesses(total: UserTotal, catalogue: Catalogue, baseline: Baseline) -> dict[str, Floats]:
    """Where rows have labels: which of a user's test rows make up what the training rows leave."""
    tested, users = baseline.test_candidates, len(total.published)
    rate = np.mean(catalogue.public.train.liked == total.of_likes)
    value = np.nan_to_num(total.attribute.cells.number)
    hidden = rate * np.bincount(tested.user, minlength=users)
    rest, level = total.hidden_sum(hidden), value[catalogue.events[1]].mean()
    excess = value[tested.item] - level
    due, variance = (rate * np.bincount(tested.user, excess**power, users) for power in (1, 2))
    slope = (rest - hidden * level - due) / (variance + excess.var() + 1e-12)
    name = f"what the training rows leave of it, set against {total.attribute.name}"
    return {
        name: np.arcsinh(slope[tested.user] * excess),
        f"{name} exactly": total.attribute.closeness(rest, tested.user, tested.item)[0],
        f"{name} as a limit": (value[tested.item] > rest[tested.user] + 1e-6) * 1.0,
    }
