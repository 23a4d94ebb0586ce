"""A training file and a test file made into one split, in the ways that benchmarks ship them."""

from dataclasses import replace

import numpy as np
import polars as pl

from recleak.core.errors import InputError
from recleak.data.holdout import last_of_each_user
from recleak.data.ids import LEAST_MATCH, encode_ids, require_same_spelling
from recleak.data.ratings import Ratings, ordered_by
from recleak.data.scale import TELLING_ROWS
from recleak.data.splits import Split, given_split
from recleak.data.stacking import appended, on_same_codes, with_unlabelled
from recleak.data.task import RETRIEVAL, task_of_parts

_LIKE_THRESHOLD = 0.5
"""Of labels that are 0 and 1."""


def paired(train: Ratings, test: Ratings, *, own_scale: bool) -> Split:
    """With `own_scale`, the test labels are 0 and 1 whatever the training part holds."""
    _require_matching_ids(train, test)
    are_events = train.reading.task in RETRIEVAL or train.rating is None or test.rating is None
    if are_events and test.query is None:
        if not own_scale:
            return _with_hidden_events(train, test)
        test = _as_lists(test)
    split = given_split(train, test)
    if not own_scale:
        return split
    train = replace(split.train, like_above=train.like_above)
    test = replace(split.test, like_above=_LIKE_THRESHOLD)
    return replace(split, train=train, test=test, task=task_of_parts(train, test))


def _as_lists(rows: Ratings) -> Ratings:
    """Labelled candidates beside a log of events are one list for each user."""
    ignored = None if rows.unlabelled is None else _as_lists(rows.unlabelled)
    return replace(rows, query=rows.user, query_ids=rows.user_ids, unlabelled=ignored)


def _with_hidden_events(train: Ratings, test: Ratings) -> Split:
    """Prefixes join the training part, and ignored answers stay among the `unlabelled`."""
    task, unscored = train.reading.task, None if test.is_public is None else test.unlabelled
    has_ratings, test = test.rating is not None, with_unlabelled(test)
    if test.is_prefix is not None:
        test = _as_new_users(test, train)
    elif task == "next-item" or (task is None and not has_ratings):
        are_sessions = _share_in(test.user_ids, train.user_ids) < LEAST_MATCH or task is not None
        if are_sessions and len(test) > test.n_users:
            test = replace(test, is_prefix=~last_of_each_user(test))
    how = ""
    if (is_prefix := test.is_prefix) is not None:
        train, how = with_prefixes(train, test.take(is_prefix)), ", each after its published prefix"
        test = replace(test.take(~is_prefix), is_prefix=None)
    if unscored is not None:
        test = test.without_labels_of(np.isin(test.position, unscored.position))
    split = given_split(train, test)
    return replace(split, description=split.description + how)


def with_prefixes(train: Ratings, prefixes: Ratings) -> Ratings:
    """The training part with the published events of a test file, marked."""
    # Columns that only the test file has describe its rows, and stay with the hidden events.
    own = () if train.columns is None else train.columns.columns
    shared = [
        one for one in (() if prefixes.columns is None else prefixes.columns) if one.name in own
    ]
    return appended(
        replace(train, is_prefix=np.zeros(len(train), dtype=bool)),
        replace(
            prefixes,
            is_prefix=np.ones(len(prefixes), dtype=bool),
            columns=pl.DataFrame(shared) if shared else None,
        ),
    )


def with_negatives(split: Split, negatives: Ratings) -> Split:
    """Make each test user a list: her hidden items, then the negatives that she was given."""
    _require_matching_ids(split.train, negatives)
    train, negatives = on_same_codes(split.train, negatives)
    test, source = split.test.recoded(train.user_ids, train.item_ids), negatives.reading.source
    if negatives.rating is not None:
        if not np.isin(test.pairs, negatives.pairs[negatives.liked]).all():
            raise InputError(f"{source} names other hidden items than the test part has.")
        negatives = negatives.take(~negatives.liked)
    if lacking := len(np.setdiff1d(test.user, negatives.user)):
        raise InputError(f"{source} has no negatives for {lacking:,} of the test users.")
    first_row = np.full(test.n_users, -1)
    first_row[test.user[::-1]] = np.arange(len(test))[::-1]
    negatives = negatives.take(first_row[negatives.user] >= 0)
    origin = np.concatenate([np.arange(len(test)), first_row[negatives.user]])
    order = ordered_by(first_row[test.user[origin]], np.arange(len(origin)))
    query, query_ids = encode_ids(test.user_ids[test.user[origin[order]]])
    lists = replace(
        test.take(origin[order]),
        item=np.concatenate([test.item, negatives.item])[order],
        rating=(order < len(test)).astype(np.float64),
        position=np.arange(len(order), dtype=np.int32),
        row_id=None,
        query=query,
        query_ids=query_ids,
        like_above=_LIKE_THRESHOLD,
        reading=test.reading.joined(negatives.reading),
    )
    description = f"{split.description}, each with its negatives from {source}"
    return Split(train, lists, "given", description, task_of_parts(train, lists))


def _as_new_users(test: Ratings, train: Ratings) -> Ratings:
    """A prefix is a user of its own, so its id must be none of the training part's."""
    if not _share_in(test.user_ids, train.user_ids):
        return test
    numbers = train.user_ids.cast(pl.Int64, strict=False)
    fresh = "prefix " + test.user_ids
    if not numbers.has_nulls():
        start = int(numbers.to_numpy().max()) + 1
        fresh = pl.int_range(start, start + test.n_users, eager=True).cast(pl.String)
    return replace(test, user_ids=fresh.rename("id"))


def _require_matching_ids(train: Ratings, test: Ratings) -> None:
    names = train.reading.source, test.reading.source
    require_same_spelling("item", (names[0], train.item_ids), (names[1], test.item_ids))
    if test.is_prefix is None:
        require_same_spelling("user", (names[0], train.user_ids), (names[1], test.user_ids))
    users = _share_in(test.user_ids, train.user_ids)
    items = _share_in(test.item_ids, train.item_ids)
    # New users or new items are common in a test part; both at once are another data set.
    if max(users, items) < LEAST_MATCH and len(test) >= TELLING_ROWS:
        raise InputError(
            f"Only {users:.0%} of the users and {items:.0%} of the items of {names[1]} are in "
            f"{names[0]}. Their first users are {test.user_ids[0][:40]!r} and "
            f"{train.user_ids[0][:40]!r}. Check that the files belong together, and have their "
            "user and item columns in the same order."
        )


def _share_in(ids: pl.Series, others: pl.Series) -> float:
    return int(ids.is_in(others.implode()).sum()) / min(len(ids), len(others))
