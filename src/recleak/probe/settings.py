"""A leaderboard, and the participant who attacks it."""

from typing import Self

from pydantic import Field, model_validator

from recleak.core.limits import MAX_QUERIES, MAX_TRIALS
from recleak.core.metrics import Metric
from recleak.core.settings import Settings
from recleak.probe.attacks import ATTACKS, AUTO, check_attack_name
from recleak.probe.attacks.voting import VotingAttack
from recleak.probe.mechanisms import Mechanism, make_mechanism
from recleak.probe.view import Budget

_PER_DAY, _DAYS = 5, 60
_PUBLIC_SHARE = 0.3


class ProbeSettings(Settings):
    """What is left as None is assumed. If the whole leaderboard is, the finding is a what-if."""

    metric: Metric = "error"
    mechanism: str | None = None
    """Default: rounded."""
    decimals: int | None = None
    eta: float | None = None
    noise: float | None = None
    queries: int | None = Field(default=None, ge=1, le=MAX_QUERIES)
    """The whole budget, over all accounts, in place of `per_day` and `days`."""
    per_day: int | None = Field(default=None, ge=1)
    """Submissions a day for each account. Default: 5."""
    days: int | None = Field(default=None, ge=1)
    """Default: 60."""
    accounts: int | None = Field(default=None, ge=1, le=MAX_QUERIES)
    """How many accounts one participant controls. Default: 1."""
    public_share: float | None = Field(default=None, gt=0, le=1)
    """The share of test rows behind the public score. Default: 0.3; in the paper's setting, 1."""

    attack: str = AUTO
    training_data: bool | None = None
    """Whether the attacker has it. Default: yes; in the paper's setting, no."""
    window: int | None = Field(default=None, ge=1)
    """WBoost's w. Default: 21."""
    alpha: float | None = Field(default=None, gt=0, le=1)
    """WBoost's speed of convergence. Default: 0.5."""

    sample: int | None = Field(default=None, ge=2)
    """Attack this many test rows, half of them likes."""
    trials: int | None = Field(default=None, ge=2, le=MAX_TRIALS)
    """Default: from 4 to 200, by the cost of one."""
    tolerance: float | None = Field(default=None, gt=0)
    """The largest gain that is no leak. Default: 0.005; for RMSE, 0.005 standard deviations."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        check_attack_name(self.attack)
        self.scoring_rule()
        if self.queries is not None and (self.per_day or self.days):
            raise ValueError("Give the budget as queries, or as per-day and days, but not as both.")
        if self.budget.queries > MAX_QUERIES:
            raise ValueError(
                f"The budget comes to {self.budget.queries:,} queries. The most is {MAX_QUERIES:,}."
            )
        if (self.window or self.alpha) and self.attack != "wboost":
            raise ValueError("window and alpha are settings of the wboost attack alone.")
        return self

    def scoring_rule(self) -> Mechanism:
        name = "rounded" if self.mechanism is None else self.mechanism
        return make_mechanism(name, decimals=self.decimals, eta=self.eta, noise=self.noise)

    @property
    def budget(self) -> Budget:
        accounts = self.accounts or 1
        queries = self.queries or (self.per_day or _PER_DAY) * (self.days or _DAYS) * accounts
        return Budget(queries, min(accounts, queries))

    @property
    def describes_leaderboard(self) -> bool:
        rule = (self.mechanism, self.decimals, self.eta, self.noise, self.public_share)
        budget = (self.queries, self.per_day, self.days, self.accounts)
        return any(value is not None for value in rule + budget)

    @property
    def votes(self) -> bool:
        """Whether the attack is one of the papers'."""
        return self.attack != AUTO and issubclass(ATTACKS[self.attack], VotingAttack)

    @property
    def as_in_paper(self) -> bool:
        """A balanced sample or a paper's attack brings the paper's other assumptions with it."""
        return self.sample is not None or self.votes

    @property
    def attacker_trains(self) -> bool:
        return not self.as_in_paper if self.training_data is None else self.training_data

    @property
    def scored_share(self) -> float:
        return self.public_share or (1.0 if self.as_in_paper else _PUBLIC_SHARE)
