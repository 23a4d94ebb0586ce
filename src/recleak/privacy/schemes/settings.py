"""The options that describe a masking."""

from typing import Any, Literal

from recleak.core.settings import Settings


class MaskingSettings(Settings):
    """The settings of every scheme. Each scheme checks its own, and refuses the others."""

    theta: float | None = None
    """The chance that a group keeps its values. Default: 0.65."""
    theta_per_user: bool | None = None
    """Each user draws her own theta between 0.51 and 1."""
    groups: int | None = None
    """The number of runs of items that are inverted together. Default: 3."""
    beta: float | None = None
    """The fraction of her empty cells that each user fills. Default: 0.03, or less if sparse."""
    beta_max: float | None = None
    """Each user draws her own beta between 0 and this."""
    fake_values: Literal["even", "ratio"] | None = None
    """For grouped: as many likes as dislikes, or the user's own ratio. Default: even."""
    epsilon: float | None = None
    """For ldp: the privacy loss of one cell. Default: 4, or more on sparse data."""
    ratio: float | None = None
    """For padded: fakes for each real rating of a user. Default: 1."""
    fakes: int | None = None
    """For padded: a fixed number of fakes for each user."""
    star_noise: float | None = None
    """For padded: the standard deviation of the noise on each rating. Default: 0."""
    rounds: int | None = None
    """For an audit of padded: how often the fakes and the noise are redrawn. Default: 1."""
    blur: float | None = None
    """For synthetic: how coarse the model is. More hides more, and keeps less. Default: 1."""
    count_noise: float | None = None
    """For synthetic: the noise on each item's count, in standard errors. Default: half the blur."""

    @property
    def settings(self) -> dict[str, Any]:
        """Those that were given."""
        return self.model_dump(include=set(MaskingSettings.model_fields), exclude_none=True)
