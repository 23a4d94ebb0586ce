"""A column's cells in other rows. A later one may tell of this row's outcome, or count it."""

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.base import Baseline
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.column import Column
from recleak.models.columns.features import holds, key_features, signed_log
from recleak.models.line import Chain
from recleak.tasks import Public

_FEW_VALUES = 12
"""A number with no more values than this may be a category."""


def other_row_features(column: Column, public: Public, baseline: Baseline) -> list[Floats]:
    features = _beside(column, public, baseline) + _same_user(column.cells, public, baseline)
    if (named := column.cells.naming(public.train.item_ids)) is not None:
        features += _mentions(named, column.cells.code, public, baseline)
    return features


def running_features(
    cells: ColumnValues, group: Ints, public: Public, baseline: Baseline
) -> list[Floats]:
    """The step from the previous row of a group, and that to the next."""
    own, chain = baseline.candidates.row, Chain.of(public.in_order, group)
    number = np.append(cells.number, np.nan)
    steps = (number[other[own]] - number[own] for other in (chain.next, chain.previous))
    return [each for step in steps for each in (signed_log(step), np.sign(step))]


def _beside(column: Column, public: Public, baseline: Baseline) -> list[Floats]:
    """The next and the previous cell of the user, of the item and of the file."""
    own, features, cells = baseline.candidates.row, [], column.cells
    around = ColumnValues(cells.raw.clear() if column.surrounding is None else column.surrounding)
    chains = {**public.chains, **(public.surroundings.chains if public.surroundings else {})}
    # The entry after the sample's own stands for a row that does not exist.
    rank, number, missing = (
        np.concatenate([getattr(cells, form), [np.nan], getattr(around, form)], dtype=dtype)
        for form, dtype in (("rank", "f"), ("number", "d"), ("missing", "f"))
    )
    for role, chain in chains.items():
        for other in (chain.next.take(own), chain.previous.take(own)):
            features.append(rank.take(other))
            if cells.missing.any():
                features.append(missing.take(other))
            if role != "file":
                features.append(signed_log(number.take(other) - number.take(own)))
        if role != "file" and not cells.is_text:
            features += _against_group(number, own, chain.next, chain.place, getattr(public, role))
    following = np.append(chains["user"].next, len(public))
    return [*features, rank[following[following[own]]]]


def _same_user(cells: ColumnValues, public: Public, baseline: Baseline) -> list[Floats]:
    """Whether the user's next and previous value is this one, and what that value goes with."""
    own, chain, features = baseline.candidates.row, public.chains["user"], []
    code = np.append(cells.code, len(cells.counts))
    for other in (chain.next, chain.previous) if cells.recurs else ():
        features.append((code[other[own]] == code[own]).astype(np.float32))
        if cells.is_text or len(cells.distinct) <= _FEW_VALUES:
            features += key_features(code[other], baseline)[:1]
    return features


def _mentions(named: csr_array, code: Ints, public: Public, baseline: Baseline) -> list[Floats]:
    """Whether the user's next row, her previous one, or any other of hers names the item."""
    candidates, chain, features = baseline.candidates, public.chains["user"], []
    for other in (chain.next[candidates.row], chain.previous[candidates.row]):
        exists = other < len(public)
        features.append(holds(named, code[other * exists], candidates.item) * exists)
    by_user = csr_array(
        (np.ones(len(public), np.float32), (public.user, code)),
        (public.train.n_users, named.shape[0]),
    )
    total = holds((by_user @ named).sorted_indices(), candidates.user, candidates.item)
    return [*features, np.log1p(total - holds(named, code[candidates.row], candidates.item))]


def _against_group(
    number: Floats, own: Ints, following: Ints, place: Ints, group: Ints
) -> list[Floats]:
    """Undoes a running mean, a mean that leaves out only its own row, and a scale of each id."""
    added = (number[following[own]] - number[own]) * (place[own] + 1) + number[own]
    values, filled = np.nan_to_num(number[: len(group)]), ~np.isnan(number[: len(group)])
    count = np.bincount(group, filled).clip(1)
    excess = (values - (np.bincount(group, values) / count)[group]) * filled
    spread = np.sqrt(np.bincount(group, np.square(excess)) / count)
    standard = excess[own] / (spread[group[own]] + 1e-9 * np.abs(values[own]) + 1e-30)
    return [signed_log(added), standard, signed_log(excess[own] * count[group[own]])]
