"""What a row's own cell says, for a baseline whose candidates are rows with labels."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recleak.core.arrays import Floats, Ints
from recleak.models.baselines.base import Baseline, Fold
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.digits import telling_part

_PRIOR_ROWS = 1.5
"""Shrinks the mean of a key that has few known labels."""
_PRIOR_ROWS_OF_A_WORD = 20.0
"""A text has many words, most of them by chance."""
_HOUR, _DAY = 3_600, 86_400
_ROUND_NUMBERS = (1e-4, 1e-3, 1e-2, 0.1, 1, 5, 10, 60, 100, 1_000, _HOUR, _DAY)
_SHAPES = ((r"\p{Ll}+", "a"), (r"\p{Lu}+", "A"), (r"\d+", "9"), (r"(a )+", "a "))
_SHAPE_LENGTH = 12
_LARGEST = 1e30
"""Within single precision."""


def cell_features(cells: ColumnValues, at: Ints, baseline: Baseline) -> list[Floats]:
    """Columns over the candidates. `at` is the cell of each published row."""
    own = at[baseline.candidates.row]
    features = [column[own] for column in plain_features(cells)]
    for key in keys_of(cells):
        features += key_features(key[at], baseline)
    features += digit_features(cells, at, baseline)
    if has_words(cells):
        features += _word_features(cells.words[0], cells.code[at], baseline)
    return features


def digit_features(cells: ColumnValues, at: Ints, baseline: Baseline) -> list[Floats]:
    rehearsed = at[baseline.candidates.row[baseline.rehearsed]]
    part = telling_part(cells, rehearsed, baseline.gradient)
    return [] if part is None else key_features(part[at], baseline)[:1]


def plain_features(cells: ColumnValues) -> list[Floats]:
    """For each cell, what can be read off it without any label."""
    features = [cells.rank, cells.missing, np.log1p(cells.counts)[cells.code]]
    number = cells.number
    if cells.is_text:
        features += [np.log1p(number), *(field.rank for field in cells.fields)]
    else:
        # A value that a person typed, or a later job wrote, is often rounder than the rest.
        features += [roundness(number), number % 2, cells.written_length]
    if cells.is_moment:
        features += [number % _DAY / _HOUR, number // _DAY % 7]
    return [each.astype(np.float32) for each in features if varies(each)]


def roundness(number: Floats) -> Floats:
    """How many of the usual units a number is a whole multiple of."""
    total = 0 * number
    for unit in _ROUND_NUMBERS:
        total += np.abs(np.rint(number / unit) * unit - number) < 1e-7
    return total


def varies(values: Floats) -> bool:
    return bool(np.fmin.reduce(values) < np.fmax.reduce(values))


def keys_of(cells: ColumnValues) -> list[Ints]:
    """Codes that rows may share a label by: the value, and for text its start, end and shape."""
    keys = [cells.code] if cells.recurs else []
    if cells.is_text and len(cells.distinct) > _SHAPE_LENGTH:
        shape = text = cells.distinct
        for pattern, mark in _SHAPES:
            shape = shape.str.replace_all(pattern, mark)
        for part in (text.str.head(2), text.str.tail(1), shape.str.head(_SHAPE_LENGTH)):
            codes = part.rank("dense").to_numpy()
            keys += [np.append(codes, 0)[cells.code]] if 1 < codes.max() < len(text) else []
    return keys


def has_words(cells: ColumnValues) -> bool:
    return cells.is_text and cells.words[0].nnz > len(cells.distinct)


def key_features(key: Ints, baseline: Baseline) -> list[Floats]:
    """The known labels of the rows that share a key: over what was expected, and as they are."""
    own, size = key[baseline.candidates.row], int(key.max()) + 1

    def of_fold(fold: Fold) -> list[Floats]:
        asked = own[fold.asks]
        count = np.bincount(key, fold.known, size)[asked] + _PRIOR_ROWS
        return [np.bincount(key, each, size)[asked] / count for each in fold.residual_and_label]

    return baseline.out_of_fold(of_fold)


def _word_features(words: csr_array, code: Ints, baseline: Baseline) -> list[Floats]:
    own, size = code[baseline.candidates.row], words.shape[0]
    length = np.maximum(np.diff(words.indptr), 1) ** 0.5

    def of_fold(fold: Fold) -> list[Floats]:
        count = np.bincount(code, fold.known, size) @ words + _PRIOR_ROWS_OF_A_WORD
        effects = (
            np.bincount(code, each, size) @ words / count for each in fold.residual_and_label
        )
        return [(words @ effect / length)[own[fold.asks]] for effect in effects]

    return baseline.out_of_fold(of_fold)


def joint_key(first: Ints, second: Ints) -> Ints:
    """One code for each pair of codes that occurs."""
    pairs = pl.Series(first.astype(np.int64) * (int(second.max()) + 1) + second)
    return pairs.rank("dense").to_numpy().astype(np.int32)


def holds(named: csr_array, rows: Ints, ids: Ints) -> Floats:
    """How often each of the `rows` of a sparse matrix holds the id beside it."""
    return np.asarray(named[rows, ids], np.float32)


def signed_log(values: Floats) -> Floats:
    """Keeps the sign and the order, and tames the tails, whatever the unit."""
    sizes = np.abs(values[:: 1 + len(values) // 2_000])
    sizes = sizes[sizes > 0]
    unit = np.quantile(sizes, 0.2) if len(sizes) else 1.0
    return np.asarray(np.arcsinh((values / unit).clip(-_LARGEST, _LARGEST).astype(np.float32)))
