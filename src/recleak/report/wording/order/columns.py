"""The words for a finding about a column or a table."""

from shlex import quote

from recleak.models.columns.column import Column
from recleak.order.results import ChannelResult
from recleak.report.wording.order.base import Wording
from recleak.report.wording.vocabulary import Vocabulary

_ROLE_TABLES = {"user": "the table of users", "item": "the table of items"}
"""For attributes that came from no file."""
_TABLES = {
    "user": "which users it lists, and in what order",
    "item": "which items it lists, and in what order",
    "events": "its events from each row's time on, or all of them where there are no times",
}


def column_wording(result: ChannelResult, nouns: Vocabulary) -> Wording:
    column: Column = result.channel.column  # type: ignore[attr-defined]
    subject = f"the column {column.source}"
    if column.table is not None:
        subject += f" of {_ROLE_TABLES.get(column.table, column.table)}"
    remark, fix = _about(column, nouns)
    statistic = None if column.aggregate is None else column.aggregate.statistic
    return Wording(
        subject=subject,
        knows=f"every published value of {subject}",
        remark=remark,
        fix=fix,
        figures={
            "table": column.table,
            "known_in_advance": column.is_known,
            "aggregate": statistic,
        },
    )


def _about(column: Column, nouns: Vocabulary) -> tuple[str, str]:
    """How the column may leak, and what to do then."""
    drop = "Leave the column out, as `recleak harden` does."
    if (aggregate := column.aggregate) is not None:
        names = {"rating": nouns.answers, "like": nouns.positives, "count": "number of rows"}
        what = names.get(str(aggregate.statistic), f"ratings of {aggregate.statistic}")
        return (
            f"It was computed from each {aggregate.role}'s {what}, and what the training rows do "
            "not account for is that of the test rows.",
            "Compute it from the training rows alone, or leave it out. `recleak harden` does so.",
        )
    if column.level != "row":
        return "It says more of the test rows than the training rows lead one to expect.", drop
    if not column.in_test:
        return "Only the training file has it, but its values there tell of the test rows.", drop
    if column.is_known:
        return (
            "A row's own value is known in advance, but other rows' values tell its outcome.",
            drop,
        )
    return (
        "The data cannot show whether this value was filled in before the outcome or after it.",
        f"If a recommender in service has it before the outcome, it is fair to use: say so with "
        f"{_vouching(column.name)}. If not, leave it out, as `recleak harden` does.",
    )


def _vouching(name: str) -> str:
    return f"`--known-in-advance {quote(name)}`"


def joint_wording(result: ChannelResult) -> Wording:
    return Wording(
        subject="all further columns together",
        knows="every column that is not known in advance",
        fix="Name those that a recommender in service has before the outcome in "
        "`--known-in-advance`, and leave the others out.",
    )


def embedding_wording(result: ChannelResult) -> Wording:
    return Wording(
        subject="the vectors of users and items",
        knows="the tables of users and items",
        remark="They may have been fitted on the test rows too.",
        fix="If they were, fit them on the training rows alone, or leave them out, as `recleak "
        "harden` does. If not, name either table's file in `--known-in-advance`.",
    )


def table_wording(result: ChannelResult) -> Wording:
    table = result.channel.table  # type: ignore[attr-defined]
    subject, drop = f"the table {table.name}", "Leave the table out, as `recleak harden` does."
    fixes = {
        None: "Leave it out, or give it user, item or row ids, named as in the main file.",
        "user": "List all users, in a random order. `recleak harden` shuffles every table.",
        "item": "List all items, in a random order. `recleak harden` shuffles every table.",
        "events": f"{drop} Or keep only events from before the test rows. If it has no times and a "
        f"recommender in service has all of it in advance, add {_vouching(table.name)}.",
    }
    return Wording(
        subject=subject,
        knows=f"{subject}: {_TABLES.get(table.join, 'its rows, their order and their cells')}",
        fix=fixes.get(
            table.join, f"Shuffle it, and leave out any column of it that leaks. Or: {drop}"
        ),
    )
