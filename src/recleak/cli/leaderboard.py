"""The options that describe a leaderboard."""

from dataclasses import asdict, dataclass

from cyclopts import Group, Parameter

from recleak.cli.options import given
from recleak.probe.settings import ProbeSettings


@Parameter(name="*", group=Group("Your leaderboard", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class LeaderboardOptions:
    mechanism: str | None = None
    """What the board shows: rounded (Kaggle's), ladder, ladder-free or ladder-noisy."""
    decimals: int | None = None
    """The decimals shown by rounded. Default: 5."""
    eta: float | None = None
    """The step of ladder and ladder-noisy. Default: 0.02."""
    noise: float | None = None
    """The standard deviation of the noise of ladder-noisy. Default: 0.005."""
    per_day: int | None = None
    """Submissions a day for each account. Default: 5."""
    days: int | None = None
    """The length of the competition. Default: 60."""
    accounts: int | None = None
    """How many accounts one participant controls. Default: 1."""
    queries: int | None = None
    """The whole budget over all accounts, in place of --per-day and --days."""
    public_share: float | None = None
    """The share of test rows behind the public score. Default: 0.3."""

    def settings(self, **others: object) -> ProbeSettings:
        return ProbeSettings(**given(**asdict(self), **others))
