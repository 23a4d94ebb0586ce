"""A leaderboard, and the participant who attacks it."""

from typing import Any, Self

from pydantic import Field, model_validator

from recleak.core.limits import MAX_PACKED_SUBMISSIONS, MAX_SUBMISSIONS, MAX_TRIALS
from recleak.leaderboard.description import DEFAULT_PUBLIC_SHARE, Leaderboard
from recleak.probe.attacks import ATTACKS, AUTO
from recleak.probe.attacks.voting import VotingAttack
from recleak.tasks.settings import Scoring


class ProbeSettings(Leaderboard, Scoring):
    """If nothing is said of the leaderboard, the finding is a what-if."""

    attack: str = AUTO
    """Only auto, the strongest, can clear a board. Ours: coins, subset-sums, digits, bayes, climb,
    groups, bayes-groups, hits, halves, list-groups. The papers': majority, boosting, wboost,
    postboost."""
    paper: bool = False
    """Take the papers' setting by default: error, all rows public, and no training data."""
    training_data: bool | None = None
    """Whether the attacker has it. Default: yes; no in the papers' setting."""
    window: int | None = Field(default=None, ge=1)
    """The window of wboost. Default: 21."""
    alpha: float | None = Field(default=None, gt=0, le=1)
    """How fast wboost learns. Default: 0.5."""
    sample: int | None = Field(default=None, ge=2)
    """Attack this many test rows, half of them likes, in the papers' setting."""
    trials: int | None = Field(default=None, ge=2, le=MAX_TRIALS)
    """Attacks to average over. Default: from 4 to 200, by their cost and the doubt left."""

    @model_validator(mode="before")
    @classmethod
    def _take_the_papers_metric(cls, values: dict[str, Any]) -> dict[str, Any]:
        in_paper = values.get("paper") or values.get("sample") is not None
        return {**values, "metric": values.get("metric") or "error"} if in_paper else values

    @model_validator(mode="after")
    def _check_attack(self) -> Self:
        if self.attack != AUTO and self.attack not in ATTACKS:
            names = ", ".join([AUTO, *ATTACKS])
            raise ValueError(f"There is no attack {self.attack!r}. Choose from {names}.")
        if (self.window or self.alpha) and self.attack != "wboost":
            raise ValueError("window and alpha are settings of the wboost attack alone.")
        return self

    @model_validator(mode="after")
    def _check_work(self) -> Self:
        is_packed = self.votes and getattr(self.metric, "name", self.metric) == "error"
        most, queries = (
            MAX_PACKED_SUBMISSIONS if is_packed else MAX_SUBMISSIONS,
            self.budget.queries,
        )
        if self.trials and self.trials * queries > most:
            raise ValueError(
                f"{self.trials:,} trials of {queries:,} queries pass the limit of {most:,} "
                f"simulated submissions. Ask for at most {most // queries:,} trials."
            )
        return self

    @property
    def votes(self) -> bool:
        """Whether the attack is one of the papers'."""
        return self.attack != AUTO and issubclass(ATTACKS[self.attack], VotingAttack)

    @property
    def as_in_paper(self) -> bool:
        return self.paper or self.sample is not None

    @property
    def attacker_trains(self) -> bool:
        return not self.as_in_paper if self.training_data is None else self.training_data

    @property
    def scored_share(self) -> float:
        return self.public_share or (1.0 if self.as_in_paper else DEFAULT_PUBLIC_SHARE)
