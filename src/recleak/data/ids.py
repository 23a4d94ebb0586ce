"""Ids as text, and the integer codes that stand for them."""

from functools import partial

import numpy as np
import polars as pl

from recleak.core.arrays import Ints
from recleak.core.errors import InputError
from recleak.data.values import by_category

LEAST_MATCH = 0.1
"""Two files that share less than this of the shorter one's ids are about different things."""

# Among many ids, a few may differ only in case or in leading zeros and be truly different.
_MOST_RESPELT = 0.05


def places_in(distinct: pl.Series, ids: pl.Series) -> pl.Series:
    """Where each of `ids` stands in `distinct`; null where it does not."""
    return ids.cast(pl.Enum(distinct), strict=False).to_physical().cast(pl.Int32)


def require_same_spelling(role: str, *files: tuple[str, pl.Series]) -> None:
    """Refuse two named files whose distinct ids would match if they were written alike."""
    (name, ids), (other_name, other_ids) = files
    ours = ids.filter(~ids.is_in(other_ids.implode()))
    theirs = other_ids.filter(~other_ids.is_in(ids.implode()))
    most = _MOST_RESPELT * min(len(ids), len(other_ids))
    if min(len(ours), len(theirs)) <= most:
        return
    are_numbers = any(one.str.contains(r"^[\d.]+$").all() for one in (ids, other_ids))
    left, right = (
        pl.DataFrame({side: one, "plain": _plain(one, are_numbers)}).unique("plain", keep="first")
        for side, one in (("ours", ours), ("theirs", theirs))
    )
    twins = left.join(right, on="plain").sort("ours")
    if len(twins) > most:
        raise InputError(
            f"{len(twins):,} {role} ids are written differently in the two files: {name} has "
            f"{twins['ours'][0][:40]!r} where {other_name} has {twins['theirs'][0][:40]!r}. Ids "
            "are compared as text, so write them the same way in both."
        )


def _plain(ids: pl.Series, are_numbers: bool) -> pl.Series:
    """Without what exports change: case, quotes, `.0`, leading zeros, a prefix to a number."""
    text = ids.str.to_lowercase().str.replace(r"^b?'(.*)'$", "${1}").str.replace(r"[.,]0+$", "")
    return text.str.replace(r"^\D*0*(\d+)$" if are_numbers else r"^0+(.)", "${1}")


def rows_at(table: pl.DataFrame | None, places: pl.Series) -> pl.DataFrame | None:
    """These rows of an attribute table; a null place gives a row of nulls."""
    return None if table is None else table.select(pl.all().gather(places))


def encode_ids(ids: pl.Series) -> tuple[Ints, pl.Series]:
    """Each row's code, and the distinct ids as text in catalogue order."""
    if ids.dtype.is_integer() and len(ids) and not str(ids.dtype).endswith("128"):
        numbers = ids.to_numpy()
        if numbers.min() >= 0 and int(numbers.max()) <= 4 * len(numbers):
            return _encode_small_numbers(numbers)
    distinct = ids.unique().cast(pl.String).rename("id").sort()
    value = distinct.cast(pl.Int128, strict=False)
    if value.has_nulls():
        value = distinct.cast(pl.Float64, strict=False)
    if not value.has_nulls():
        distinct = distinct.to_frame().sort(value, maintain_order=True).to_series()
    return by_category(ids, partial(places_in, distinct)).to_numpy(), distinct


def _encode_small_numbers(ids: Ints) -> tuple[Ints, pl.Series]:
    """The common case, by a look-up table, which is several times faster than hashing."""
    present = np.zeros(int(ids.max()) + 1, dtype=bool)
    present[ids] = True
    codes = np.cumsum(present, dtype=np.int32) - 1
    return codes[ids], pl.Series("id", np.flatnonzero(present)).cast(pl.String)
