"""A test file with no labels, joined to the file that holds its answers."""

from dataclasses import replace

import polars as pl

from recleak.core.errors import InputError
from recleak.data.compact import held_alike
from recleak.data.ids import require_same_spelling
from recleak.data.io.columns.cells import read_ids
from recleak.data.io.columns.lists import find_lists
from recleak.data.io.sheet import Sheet, SheetColumn, shorten, unused_name
from recleak.data.values import FLAG, as_text

_PAIR_ID = r"^([^-_:]+)[-_:]([^-_:]+)$"
_HEADERS = {1: ("label",), 2: ("id", "label"), 3: ("id", "label", "Usage")}


def with_label_role(train: Sheet, test: Sheet, solution: Sheet) -> Sheet:
    """The label, whatever its name, is what the test file lacks and the solution gives."""
    if train.header is None or test.header is None or "rating" in train.roles or find_lists(train):
        return train
    withheld = [one for one in train.columns if test.same_named(one) is None]
    if any(one in withheld for one in train.named("item")[:1]):
        return train
    asked = [one for one in withheld if solution.same_named(one) is not None]
    asked = [one for one in asked if one not in train.named("row")]
    if not asked and not train.named("rating"):
        asked = [one for one in withheld if one.head().str.contains(FLAG).all()]
    label = {"rating": asked[0].place} if len(asked) == 1 else {}
    return replace(train, roles={**train.roles, **label})


def may_hold_answers(test: Sheet) -> bool:
    """Not if it names no items, or has a column for labels that is empty."""
    labels = test.at(test.roles.get("rating"))
    is_blank = labels is not None and labels.values.count() == 0
    return not is_blank and (_has_items(test) or bool(find_lists(test)))


def with_solution(test: Sheet, solution: Sheet, *, is_published: bool) -> Sheet:
    """The test rows, each with its answer and Usage. The solution's other columns are secret."""
    if solution.header is None:
        solution = replace(solution, header=_HEADERS.get(solution.cells.width))
    own = test.at(test.roles.get("rating"))
    solution = _with_pair_ids(solution, test)
    keys = _keys(test, solution, own)
    rows = _solution_rows(test, solution, keys)
    columns, roles = [one.raw.rename(one.name) for one in test.columns], dict(test.roles)
    for role, secret in _secrets(test, solution, [theirs for _, theirs in keys]).items():
        cells = secret.raw.gather(rows)
        if own is None or role == "usage":
            roles[role] = len(columns)
            columns.append(cells.rename(unused_name(secret.name, test.header or ())))
        elif is_published and own.values.n_unique() > 1:
            raise InputError(
                f"{test.name} has labels of its own, in {own.name!r}, though {solution.name} is "
                "there to hold them. If it is published so, it gives the answers away: remove "
                "that column. If it is not, give it with --test."
            )
        else:
            columns[own.place], roles[role] = cells.rename(own.name), own.place
    joined = test.reshaped(columns, rows, {})
    return replace(
        joined,
        header=joined.header if test.header else None,
        roles=roles,
        where=lambda row: f"{test.where(row)} and {solution.where(rows[row])}",
        is_typed=test.is_typed or solution.is_typed,
        files=test.files + solution.files,
    )


def _secrets(test: Sheet, solution: Sheet, keys: list[SheetColumn]) -> dict[str, SheetColumn]:
    """The solution's Usage and its answers, by the roles that they take beside the test rows."""
    taken = {f"key {one.place}": one.place for one in (*keys, *solution.named("row")[:1])}
    found = {}
    if usage := solution.named("usage", free_of=taken):
        found["usage"], taken["usage"] = usage[0], usage[0].place
    if answer := _answer(solution, taken, is_needed=test.roles.get("rating") is None):
        role = "rating" if _has_items(test) else "target"
        found["chosen" if "candidates" in find_lists(test) else role] = answer
    return found


def _with_pair_ids(solution: Sheet, test: Sheet) -> Sheet:
    """Where the test rows have no id, a solution's `7_12` stands for user 7 and item 12."""
    ids, places = solution.named("row"), [test.roles.get(role) for role in ("user", "item")]
    if not ids or test.named("row") or not ids[0].text.str.contains(_PAIR_ID).all():
        return solution
    halves = ids[0].text.str.extract_groups(_PAIR_ID).struct.unnest()
    keys = [
        half.rename(test.columns[at].name)
        for half, at in zip(halves, places, strict=True)
        if at is not None
    ]
    rows = pl.int_range(len(halves), eager=True)
    return solution.reshaped([*solution.frame(), *keys], rows, {})


def _has_items(test: Sheet) -> bool:
    """Whether each test row names what is to be judged, rather than asks for it."""
    if lists := find_lists(test):
        return "candidates" in lists
    if test.header is None:
        return test.cells.width > 1
    return "item" in test.roles or bool(test.named("item", free_of=test.roles))


def _keys(
    test: Sheet, solution: Sheet, labels: SheetColumn | None
) -> list[tuple[SheetColumn, SheetColumn]]:
    """The pairs of columns, in the test file and the solution, that say which row is which."""
    pairs = ((own, solution.same_named(own)) for own in test.columns if own is not labels)
    shared = [(own, theirs) for own, theirs in pairs if theirs and own.name.casefold() != "usage"]
    row_ids = [one for one in test.named("row") if one.is_distinct]
    if shared:
        return [pair for pair in shared if pair[0] in row_ids][:1] or shared
    theirs = next(iter(solution.named("row")), None)
    if theirs is None:
        return []
    ours = test.named("row", "query") + test.columns[:1]
    distinct = [one for one in ours if one.is_distinct]
    steps = theirs.text.cast(pl.Int64, strict=False).diff()[1:]
    if not test.named("row") and not steps.has_nulls() and (steps == 1).all():
        return []
    if not distinct:
        raise InputError(
            f"{solution.name} names its rows by {theirs.name!r}, and {test.name} has no such "
            "column. Give both files the same row id, or the same user and item columns."
        )
    return [(distinct[0], theirs)]


def _solution_rows(
    test: Sheet, solution: Sheet, keys: list[tuple[SheetColumn, SheetColumn]]
) -> pl.Series:
    """The solution's row for each test row: by the keys, or with none by their places."""
    if not keys:
        if len(test.cells) != len(solution.cells):
            raise InputError(
                f"{test.name} has {len(test.cells):,} rows and {solution.name} has "
                f"{len(solution.cells):,}, and they share no id column to join them by."
            )
        return pl.int_range(len(test.cells), eager=True)
    ours, theirs = held_alike(
        [
            pl.DataFrame({str(place): read_ids(one) for place, one in enumerate(side)})
            for side in zip(*keys, strict=True)
        ]
    )
    if ours.equals(theirs):
        return pl.int_range(len(ours), eager=True)
    is_first = theirs.select(pl.struct(pl.all()).is_first_distinct()).to_series()
    keys[0][1].refuse(~is_first, "has an earlier row too.")
    numbered = theirs.with_row_index("row")
    rows = ours.join(numbered, ours.columns, "left", maintain_order="left")["row"]
    if rows.has_nulls():
        for own, other in zip(map(as_text, ours), map(as_text, theirs), strict=True):
            require_same_spelling("row", (test.name, own.unique()), (solution.name, other.unique()))
        keys[0][0].refuse(rows.is_null(), f"has no answer in {solution.name}.")
    is_asked = pl.int_range(len(theirs), dtype=pl.UInt32, eager=True).is_in(rows.implode())
    keys[0][1].refuse(~is_asked, f"is in no row of {test.name}.")
    return rows


def _answer(solution: Sheet, taken: dict[str, int], *, is_needed: bool) -> SheetColumn | None:
    free, roles = solution.free(taken), ("rating", "prediction", "target", "sequence")
    for found in (free, *(solution.named(role, free_of=taken) for role in roles)):
        if len(found) == 1:
            return found[0]
    if free or is_needed:
        listing = ", ".join(shorten(one.name) for one in solution.columns)
        raise InputError(
            f"Cannot tell which column of {solution.name} holds the answers: it has {listing}. "
            "Name that column `label`, or remove the others."
        )
    return None
