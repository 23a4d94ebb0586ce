"""What the value of an id says beyond its identity, and what a pair of ids looks up."""

from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints
from recleak.data.ids import encode_ids
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.folds import is_cold
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.digits import telling_remainders
from recleak.models.columns.features import cell_features, key_features
from recleak.models.line import Line, Window
from recleak.models.windows import WindowFeatures
from recleak.order.channels.attributes import aggregate_features
from recleak.order.channels.base import Channel, Features
from recleak.order.channels.guesses import cell_guesses
from recleak.order.channels.repeats import repeat_features
from recleak.order.channels.sequence import Numbering, sequence_features
from recleak.order.remedies.copies import DropRepeatedTests
from recleak.tasks import Public
from recleak.tasks.base import STRAY_SHARE

_NEAR_IDS = (2, 10, 50)


class IdChannel(Channel):
    name = "ids"
    remedies = (DropRepeatedTests(),)

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        features = (
            Features() if isinstance(public, _WithoutCopies) else repeat_features(public, baseline)
        )
        if rows := row_numbers(public):
            features += sequence_features(public, rows, baseline, seed)
            features += _spelling_of_row_ids(public, baseline)
        for kind, codes, ids, other in (
            ("user", public.user, public.train.user_ids, public.item),
            ("item", public.item, public.train.item_ids, public.user),
        ):
            numbers = id_numbers(ids)
            rank = np.argsort(np.argsort(numbers))[codes]
            tested = baseline.test_candidates.row
            cold = is_cold(codes[: len(public.train)], codes[tested])
            if aggregate := public.aggregates[kind].find(ColumnValues(pl.Series(numbers))):
                features += aggregate_features(aggregate, public, baseline)
            features += Features(
                guesses=cell_guesses(ColumnValues(ids), codes, baseline, f"the {kind} id")
            )
            features += Features(
                [*neighbouring_ids(rank, other, baseline, seed), *_spelling(ids, codes, baseline)],
                _guesses(kind, rank[tested], numbers[codes[tested]], cold, seed),
            )
        return features + Features(_pair_of_ids(public, baseline))

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        public, train = public.shuffled("row_id", rng), public.train
        users, items = (ids[rng.permutation(len(ids))] for ids in (train.user_ids, train.item_ids))
        train = replace(public.train, user_ids=users, item_ids=items)
        return _WithoutCopies(
            train=train, test=public.test, one_file=public.one_file, aggregates=public.aggregates
        )


class _WithoutCopies(Public):
    """A release in which no row is seen to repeat another."""


def id_numbers(ids: pl.Series) -> Ints:
    """A number for each of the distinct ids that sorts as they read.

    Whole numbers stand for themselves. Other ids get their rank, with `u9` before `u10`.

    >>> id_numbers(pl.Series(["u10", "u9", "v1"])).tolist()
    [2, 1, 3]
    """
    whole, reading = ids.cast(pl.Int64, strict=False), ids.cast(pl.Float64, strict=False)
    if not whole.has_nulls() and whole.is_between(-(2**61), 2**61).all():
        return whole.to_numpy()
    if reading.has_nulls():
        stem, length = ids.str.strip_chars_end("0123456789"), ids.str.len_chars()
        parts = pl.DataFrame({"stem": stem, "length": length, "id": ids})
        reading = ids if length.n_unique() == 1 else parts.to_struct()
    return reading.rank("ordinal").to_numpy().astype(np.int64)


def row_numbers(public: Public) -> Numbering | None:
    if public.test.row_id is None:
        return None
    parts = [part.row_id for part in (public.train, public.test) if part.row_id is not None]
    codes, distinct = encode_ids(pl.concat(parts))
    train, test = np.split(id_numbers(distinct)[codes], [len(codes) - len(public.test)])
    if not len(train):
        return Numbering("row id", None, test, shared=False)
    interleaved = train.min() < np.median(test) < train.max()
    shared = public.one_file or (interleaved and np.isin(test, train).mean() < STRAY_SHARE)
    return Numbering("row id", train, test, bool(shared))


def neighbouring_ids(rank: Ints, other: Ints, baseline: Baseline, seed: int) -> list[Floats]:
    """The labels of the ids that stand near each row's own, in some order of the ids."""
    overall = WindowFeatures(baseline, Line(rank, seed=seed))
    within_other = WindowFeatures(baseline, overall.line.by(other))
    # Each side is taken apart, so that no window holds the id's own rows.
    sides: list[Window] = [
        side(width)
        for width in _NEAR_IDS
        for side in (overall.line.within_last, overall.line.within_next)
    ]
    expected, residuals = overall.expected(*sides), overall.residuals(*sides)
    return [
        *np.add(expected[::2], expected[1::2]),
        *np.add(residuals[::2], residuals[1::2]),
        *overall.plain(overall.line.progress),
        *within_other.residuals(*map(within_other.line.around, (1, 8))),
    ]


def _pair_of_ids(public: Public, baseline: Baseline) -> list[Floats]:
    """Rows of one class may have been kept or dropped by a hash of their user and item."""
    users = id_numbers(public.train.user_ids)[public.user]
    items = id_numbers(public.train.item_ids)[public.item]
    rehearsed = baseline.candidates.row[baseline.rehearsed]
    key = telling_remainders(users, items, rehearsed, baseline.gradient) if len(rehearsed) else None
    return [] if key is None else key_features(key, baseline)


def _spelling(ids: pl.Series, codes: Ints, baseline: Baseline) -> list[Floats]:
    """Last digits, and for text its length, start, end and shape."""
    return cell_features(ColumnValues(ids), codes, baseline)


def _spelling_of_row_ids(public: Public, baseline: Baseline) -> Features:
    train, test = public.train.row_id, public.test.row_id
    assert test is not None
    cells = ColumnValues(
        pl.concat([test.clear(len(public.train)) if train is None else train, test])
    )
    rows = np.arange(len(public))
    guesses = cell_guesses(cells, rows, baseline, "the row id")
    return Features(cell_features(cells, rows, baseline), guesses)


def _guesses(kind: str, rank: Ints, number: Ints, cold: Bools, seed: int) -> dict[str, Floats]:
    """Ids may have been given out by test outcome. Cold ones, often numbered apart, tell most."""
    guesses: dict[str, Floats] = {}
    for name, rows in ((f"{kind} ids", np.ones_like(cold)), (f"the ids of cold {kind}s", cold)):
        if rows.any():
            line = Line(rank[rows], seed=seed)
            for aspect, column in (
                ("order", line.progress[line.place]),
                ("parity", number[rows] % 2),
            ):
                guess = guesses[f"the {aspect} of {name}"] = np.zeros(len(rank))
                guess[rows] = column - column.mean()
    return guesses
