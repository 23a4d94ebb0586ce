"""What each channel of the order audit is called, and how to close it."""

from collections.abc import Callable
from dataclasses import asdict

from recleak.models.logging_knn.recommender import Policy
from recleak.order.channels.repeats import LOOKED_UP, REPEATS, SAMPLING
from recleak.order.results import ChannelResult
from recleak.report.wording.order.base import Wording
from recleak.report.wording.order.columns import (
    column_wording,
    embedding_wording,
    joint_wording,
    table_wording,
)


def _time(result: ChannelResult) -> Wording:
    return Wording(
        subject="timestamps",
        question="Do the timestamps give away hidden test labels?",
        knows="the time of every row",
        fix="Coarsen or drop the timestamps, or split at one moment in time. `recleak harden` "
        "finds the mildest change that closes the leak.",
    )


def _row_order(result: ChannelResult) -> Wording:
    return Wording(
        subject="row order",
        question="Does the order of the rows give away hidden test labels?",
        knows="the place of every row in its file",
        fix="Shuffle the rows of both files, as `recleak harden` does.",
    )


def _ids(result: ChannelResult) -> Wording:
    subject, fix = "id values", "Draw user, item and row ids afresh, as `recleak harden` does."
    once = "Publish each user and item pair once, whatever its label."
    main = next(iter(result.adjustments), "")
    if LOOKED_UP in result.adjustments:
        fix = "Remove from the training part every user and item pair that stands in the test part."
    elif main.startswith(REPEATS):
        subject, fix = "repeated rows", once
    elif main.startswith(SAMPLING):
        subject = "the choice of test rows"
        fix = "Draw the test rows without regard to their labels, as the training rows were."
    elif result.details == REPEATS:
        fix += f" If the leak stays, it lies in the repeated rows. {once}"
    return Wording(
        subject=subject,
        question="Do the ids, or how often they occur, give away hidden test labels?",
        knows="the ids as they are written",
        fix=fix,
    )


def _logging_policy(result: ChannelResult) -> Wording:
    policy = result.details
    return Wording(
        subject="what the recommender showed next",
        question="Can hidden labels be told from what the recommender showed afterwards?",
        knows="their order: by time, or else by their place in the files",
        fix="Hide the order of the log: publish no times, or only coarse ones, and shuffle the "
        "rows. `recleak harden` does this and checks the result.",
        figures=asdict(policy) if isinstance(policy, Policy) else {},
    )


def _own_channel(result: ChannelResult) -> Wording:
    return Wording(
        subject=result.name,
        question=f"Does {result.name} give away hidden test labels?",
        knows="what your channel works out from them",
        fix="Publish the release as the channel's null scrambles it.",
    )


WORDINGS: dict[str, Callable[[ChannelResult], Wording]] = {
    "time": _time,
    "row-order": _row_order,
    "ids": _ids,
    "column": column_wording,
    "columns": joint_wording,
    "embeddings": embedding_wording,
    "table": table_wording,
    "logging-policy": _logging_policy,
}
"""By a finding's name, or by the part of it before a colon."""


def wording_of(result: ChannelResult) -> Wording:
    return WORDINGS.get(result.name.partition(":")[0], _own_channel)(result)
