"""Take from a report's figures the digits that would count the hidden likes."""

from typing import Any, TypeVar

from pydantic import BaseModel

from recleak.data.ratings import Ratings
from recleak.data.splits import Split
from recleak.data.summary import Summary, summarize

Value = TypeVar("Value")

DECIMALS = 5
"""An exact AUC is a fraction over likes times dislikes, from which both can be read."""

_GIVEN_BY_THE_OWNER = {"settings", "tolerance"}


def public_summary(data: Ratings | Split) -> Summary:
    """Counts of all rows. Figures of labels are the training part's, or else coarse."""
    if isinstance(data, Split):
        return summarize(data).model_copy(update={**_of_labels(data.train), "task": data.task})
    summary = summarize(data)
    figures = summary.model_dump(include={"rating_mean", "like_share"}, exclude_none=True)
    return summary.model_copy(update={name: round(value, 2) for name, value in figures.items()})


def _of_labels(train: Ratings) -> dict[str, float | None]:
    names, values = ("rating_min", "rating_max", "rating_mean", "like_share"), train.rating
    if values is None:
        return dict.fromkeys(names)
    figures = values.min(), values.max(), values.mean(), train.liked.mean()
    return dict(zip(names, map(float, figures), strict=True))


def rounded(value: Value) -> Value:
    """The same value with every measured number in it cut to `DECIMALS` places."""
    result: Any = value
    if isinstance(value, float):
        result = round(value, DECIMALS) or float(f"{value:.1g}")
    elif isinstance(value, BaseModel):
        result = value.model_copy(update=rounded(dict(value)))
    elif isinstance(value, dict):
        result = {k: v if k in _GIVEN_BY_THE_OWNER else rounded(v) for k, v in value.items()}
    elif isinstance(value, list | tuple):
        result = type(value)(map(rounded, value))
    return result  # type: ignore[no-any-return]
