"""Tables put on the same codes, and one below the other."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from recleak.data.compact import stacked_frames
from recleak.data.ids import encode_ids
from recleak.data.ratings import ROW_FIELDS, Ratings


def stacked(first: Ratings | None, second: Ratings) -> Ratings:
    """The rows of both. A role that one lacks is dropped; another column is null there."""
    if first is None:
        return second
    query_ids, rest = first.query_ids, second.unlabelled
    if query_ids is not None and second.query is not None and second.query_ids is not query_ids:
        second = replace(second, query=second.query + len(query_ids))
        query_ids = _joined(query_ids, second.query_ids)
        if query_ids.is_duplicated().any():
            query_ids = pl.int_range(len(query_ids), eager=True).cast(pl.String)
    fields = {
        name: _joined(getattr(first, name), getattr(second, name))
        for name in ROW_FIELDS
        if name != "columns"
    }
    return replace(
        first,
        **fields,
        columns=_stacked_columns(first, second),
        query_ids=query_ids,
        unlabelled=first.unlabelled if rest is None else stacked(first.unlabelled, rest),
    )


def on_same_codes(first: Ratings, second: Ratings) -> tuple[Ratings, Ratings]:
    user_ids = encode_ids(pl.concat([first.user_ids, second.user_ids]))[1]
    item_ids = encode_ids(pl.concat([first.item_ids, second.item_ids]))[1]
    return first.recoded(user_ids, item_ids), second.recoded(user_ids, item_ids)


def appended(first: Ratings, second: Ratings) -> Ratings:
    """The rows of two files, as if they were one."""
    first, second = on_same_codes(first, second)
    return stacked(first, second.after(first))


def with_unlabelled(ratings: Ratings) -> Ratings:
    """All published rows in file order, as events: with no ratings, if some rows have none."""
    if ratings.unlabelled is None:
        return ratings
    return stacked(replace(ratings, unlabelled=None), ratings.unlabelled).in_file_order()


def _stacked_columns(*parts: Ratings) -> pl.DataFrame | None:
    present = next((part.columns for part in parts if part.columns is not None), None)
    if present is None:
        return None
    return stacked_frames(
        [present.clear(len(p)) if p.columns is None else p.columns for p in parts]
    )


def _joined(first: Any, second: Any) -> Any:
    if first is None or second is None:
        return None
    return (np.concatenate if isinstance(first, np.ndarray) else pl.concat)([first, second])
