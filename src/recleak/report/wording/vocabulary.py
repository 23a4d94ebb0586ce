"""What the rows and the answers of a data set are called: not all are ratings and likes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from recleak.data.ratings import Ratings, TaskName
from recleak.data.summary import Summary
from recleak.report.text import counted, sentence_case

_TASKS: dict[TaskName, str] = {
    "rating": "predict the hidden {}",
    "impressions": "rank each list, with its hidden {} first",
    "next-item": "predict each user's next item",
    "top-n": "predict each user's hidden items",
}


@dataclass(frozen=True)
class Vocabulary:
    row: str
    """One row of the data."""
    answers: str
    """What is hidden of the test rows."""
    positives: str = "1s"
    negatives: str = "0s"


STARS = Vocabulary("rating", "ratings", "likes", "dislikes")
LIKES = Vocabulary("row", "likes", "likes", "dislikes")
CLICKS = Vocabulary("row", "clicks", "clicks", "skipped items")
LABELS = Vocabulary("row", "labels")
EVENTS = Vocabulary("event", "items")


def vocabulary(data: Ratings | Summary, task: TaskName | None = None) -> Vocabulary:
    """Without a `task`, the words for a table's own values, whatever a contest would hide."""
    if isinstance(data, Summary):
        if data.rating_mean is None or data.like_share is None:
            return EVENTS
        # Of labels that are all 0 or 1, the mean is the share of the 1s.
        is_binary = {data.rating_min, data.rating_max} <= {0, 1}
        is_binary &= math.isclose(data.rating_mean, data.like_share)
        return _choose(data.task, data.columns, is_binary=is_binary)
    if data.rating is None:
        return EVENTS
    task = task or ("rating" if data.query is None else "impressions")
    is_binary = bool(((data.rating == 0) | (data.rating == 1)).all())
    return _choose(task, dict(data.reading.columns), is_binary=is_binary)


def subject(data: Summary, split: str | None) -> str:
    """What was audited, in a few sentences."""
    words, source = vocabulary(data), "Simulated data" if data.simulated else data.source
    sizes = counted(data.rows, words.row), counted(data.users, "user"), counted(data.items, "item")
    sentences = [f"{source}: {', '.join(sizes)}."]
    if split:
        task = _TASKS[data.task].format(words.answers)
        sentences.append(f"Task: {task} (`--task {data.task}`).")
    if words is STARS and data.like_above is not None:
        why = "" if data.like_above_given else ", the middle of the scale"
        sentences.append(f"A like is a rating above {data.like_above:g}{why}.")
    if split:
        sentences.append(f"{sentence_case(split)}.")
    return " ".join(sentences)


def _choose(task: TaskName, columns: Mapping[str, str], *, is_binary: bool) -> Vocabulary:
    """Only its column's name can tell what a label of 0 or 1 stands for."""
    if task in ("next-item", "top-n"):
        return EVENTS
    name = columns.get("rating", "").lower()
    if task == "rating" and not is_binary:
        return STARS
    if "like" in name or "thumb" in name:
        return LIKES
    return CLICKS if task == "impressions" or "click" in name else LABELS
