"""The options that describe a masking."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from cyclopts import Group, Parameter

from recleak.cli.options import given


@Parameter(name="*", group=Group("The masking", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class MaskingOptions:
    theta: float | None = None
    """The chance that a group keeps its values. Default: 0.65."""
    theta_per_user: bool | None = None
    """Each user draws her own theta between 0.51 and 1."""
    groups: int | None = None
    """The number of runs of items that are inverted together. Default: 3."""
    beta: float | None = None
    """The fraction of her empty cells that each user fills. Default: 0.03."""
    beta_max: float | None = None
    """Each user draws her own beta between 0 and this."""
    fake_values: Literal["even", "ratio"] | None = None
    """For grouped: as many likes as dislikes, or the user's own ratio. Default: even."""
    epsilon: float | None = None
    """For ldp: the privacy loss of one cell. Default: 4."""

    @property
    def settings(self) -> dict[str, Any]:
        return given(**asdict(self))
