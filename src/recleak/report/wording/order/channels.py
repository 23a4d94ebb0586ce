"""What each channel of the order audit is called, and how to close it."""

from collections.abc import Callable
from dataclasses import asdict

from recleak.models.logging_knn.recommender import Policy
from recleak.order.channels.repeats import LOOKED_UP, REPEATS, SAMPLING
from recleak.order.channels.sequence import LINE_ENDS
from recleak.order.results import ChannelResult
from recleak.report.wording.order.base import Wording
from recleak.report.wording.order.columns import (
    column_wording,
    embedding_wording,
    joint_wording,
    table_wording,
)
from recleak.report.wording.order.ranking import RANKING_WORDINGS
from recleak.report.wording.vocabulary import Vocabulary


def _time(result: ChannelResult) -> Wording:
    return Wording(
        subject="the timestamps",
        knows="the time of every row",
        fix="Round the timestamps or leave them out, or take all test rows from after one moment. "
        "`recleak harden` finds the mildest change that closes the leak.",
    )


def _row_order(result: ChannelResult) -> Wording:
    if LINE_ENDS in result.adjustments[:1]:
        return Wording(
            subject=LINE_ENDS,
            knows="the bytes of the test file, in which only some lines end as on Windows",
            fix="Write the whole test file with one program, as `recleak harden` does.",
        )
    return Wording(
        subject="the order of the rows",
        knows="the place of every row in its file",
        fix="Shuffle the rows of both files, as `recleak harden` does.",
    )


def _ids(result: ChannelResult) -> Wording:
    subject, fix = (
        "the ids",
        "Give users, items and rows new ids at random, as `recleak harden` does.",
    )
    once = "Publish each user and item pair once, whatever its answer."
    main = next(iter(result.adjustments), "")
    if LOOKED_UP in result.adjustments:
        fix = "Remove from the training part every user and item pair that stands in the test part."
    elif main.startswith(REPEATS):
        subject, fix = "repeated rows", once
    elif main.startswith(SAMPLING):
        subject = "the choice of test rows"
        fix = "Draw the test rows without regard to their answers, as the training rows were."
    elif result.details == REPEATS:
        fix += f" If the leak stays, it lies in the repeated rows. {once}"
    return Wording(
        subject=subject,
        knows="the ids as they are written",
        fix=fix,
    )


def _logging_policy(result: ChannelResult) -> Wording:
    policy = result.details
    return Wording(
        subject="what the recommender showed next",
        knows="their order: by time, or else by their place in the files",
        remark="The recommender that collected the data may have reacted to each answer, and its "
        "next choices would then give that answer away.",
        fix="Hide the order of the log: publish no times, or only coarse ones, and shuffle the "
        "rows. `recleak harden` does this and checks the result.",
        figures=asdict(policy) if isinstance(policy, Policy) else {},
    )


def _own_channel(result: ChannelResult) -> Wording:
    return Wording(
        subject=result.name,
        knows="what your channel works out from them",
        fix="Publish the release as the channel's null scrambles it.",
    )


_WORDINGS: dict[str, Callable[[ChannelResult], Wording]] = {
    "time": _time,
    "row-order": _row_order,
    "ids": _ids,
    "columns": joint_wording,
    "embeddings": embedding_wording,
    "table": table_wording,
    "logging-policy": _logging_policy,
}
"""By a finding's name, or by the part of it before a colon."""


def wording_of(result: ChannelResult, nouns: Vocabulary) -> Wording:
    kind = result.name.partition(":")[0]
    if kind == "column":
        return column_wording(result, nouns)
    return RANKING_WORDINGS.get(type(result.channel)) or _WORDINGS.get(kind, _own_channel)(result)
