"""Options of the order audit."""

from typing import Literal, TypeAlias, get_args

from pydantic import Field

from recleak.core.metrics import Metric
from recleak.core.settings import Settings

ChannelName: TypeAlias = Literal["time", "row-order", "ids", "logging-policy"]


class OrderSettings(Settings):
    metric: Metric = "auc"
    tolerance: float | None = Field(default=None, gt=0)
    """The largest gain that is no leak. Default: 0.005; for RMSE, 0.005 standard deviations."""
    channels: tuple[ChannelName, ...] = get_args(ChannelName)
    neighbours: int | None = Field(default=None, ge=1)
    """The k of the logging recommender. Default: chosen from the data."""
    exploration: float | None = Field(default=None, ge=0, le=1)
    """How much that recommender explores. Default: chosen from the data."""
