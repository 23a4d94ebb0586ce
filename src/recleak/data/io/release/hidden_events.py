"""A solution that lists users and the items that they went on to, beside its test file."""

from dataclasses import replace

import polars as pl

from recleak.core.errors import InputError
from recleak.data.io.columns.cells import key_text
from recleak.data.io.columns.lists import find_lists, holds_lists, holds_objects
from recleak.data.io.sheet import Sheet, SheetColumn
from recleak.data.ratings import Ratings


def lists_events(solution: Sheet, train: Ratings) -> bool:
    """Whether a solution names both the users and their items."""
    labels = solution.named("rating")
    are_items = any(holds_lists(one) or holds_objects(one) for one in labels)
    has_labels = bool(labels) or train.names.get("rating") in (solution.header or ())
    has_items = are_items or (bool(solution.named("item", "target")) and not has_labels)
    is_short = solution.cells.width <= 2 + len(solution.named("usage")) or train.rating is None
    return has_items and is_short and bool(solution.named("user", "session"))


def as_test_part(solution: Sheet) -> Sheet:
    """Where no column is named as the item, the one beside the user holds a list of them."""
    keys = solution.named("user", "session", "row", "usage")
    others = [one for one in solution.columns if one not in keys]
    if not solution.named("user", "session") and solution.header:
        raise InputError(
            f"{solution.name} names no users, so it needs the test file that it answers. Give that "
            "with --test FILE."
        )
    return replace(solution, roles={"target": others[0].place}) if len(others) == 1 else solution


def beside_questions(solution: Sheet, test: Sheet) -> Sheet:
    """The answers in the order of a test file that names no items, and with its columns."""
    user, own_user = _user(solution), _user(test)
    shared = ((one, solution.same_named(one)) for one in test.columns if one is not own_user)
    keys = [(own_user, user), *((own, theirs) for own, theirs in shared if theirs is not None)]
    asked, given = (_keys([pair[side] for pair in keys]) for side in (0, 1))
    if asked.is_duplicated().any():
        # A row for each hidden event: a user's first row gets her first answer, and so on.
        turn = pl.int_range(pl.len()).over(asked.columns)
        asked, given = asked.with_columns(turn=turn), given.with_columns(turn=turn)
    rows = _matched(asked, given)
    user.refuse(rows["test"].is_null(), f"is in no row of {test.name}.")
    published = [one for one in test.columns if one is not own_user]
    if published:
        # Such a row could not be audited, and might give another's answer away.
        every = pl.int_range(len(asked), dtype=pl.UInt32, eager=True)
        own_user.refuse(~every.is_in(rows["test"].implode()), f"has no answer in {solution.name}.")
    return _joined(solution, test, published, rows)


def beside_prefixes(solution: Sheet, test: Sheet, train: Ratings) -> Sheet:
    """The answers in the order of the test file's users, each with what it alone says of her."""
    user, of_events = _user(test), {field.name for field in train.header}
    asked = _keys([user])
    is_last = asked.to_series().is_last_distinct()
    rows = _matched(asked.select(pl.when(is_last).then(pl.all())), _keys([_user(solution)]))
    taken = [user, *find_lists(test).values(), *test.named("item", "rating", "time", "step")]
    free = (one for one in test.columns if test.header and one not in taken)
    published = [one for one in free if one.name not in of_events and not holds_lists(one)]
    return _joined(solution, test, published, rows)


def _column(sheet: Sheet, *roles: str) -> SheetColumn:
    """The one with the first of these roles, or named for any of them, or else the first."""
    return sheet.at(sheet.roles.get(roles[0])) or (sheet.named(*roles) or sheet.columns)[0]


def _user(sheet: Sheet) -> SheetColumn:
    return _column(sheet, "user", "session")


def _keys(columns: list[SheetColumn]) -> pl.DataFrame:
    return pl.DataFrame({str(place): key_text(one) for place, one in enumerate(columns)})


def _matched(asked: pl.DataFrame, given: pl.DataFrame) -> pl.DataFrame:
    """For each row of the solution, the row of the `test` file with its keys, if there is one."""
    numbered = asked.with_row_index("test")
    return given.join(numbered, given.columns, "left", nulls_equal=True, maintain_order="left")


def _joined(
    solution: Sheet, test: Sheet, published: list[SheetColumn], rows: pl.DataFrame
) -> Sheet:
    """The solution's order and its other columns are secret, so neither is kept."""
    order = rows.select(pl.arg_sort_by("test", nulls_last=True, maintain_order=True)).to_series()
    answers = find_lists(solution) or {"item": _column(solution, "item", "target")}
    secrets = {"user": _user(solution), **answers}
    if usage := solution.named("usage"):
        secrets["usage"] = usage[0]
    roles = {role: one.name for role, one in secrets.items()}
    columns = [one.raw.gather(order).rename(one.name) for one in secrets.values()]
    own = (one for one in published if one.name not in roles.values())
    columns += [one.raw.gather(rows["test"].gather(order)).rename(one.name) for one in own]
    return replace(
        solution.reshaped(columns, order, roles),
        is_typed=test.is_typed or solution.is_typed,
        files=test.files + solution.files,
    )
