"""What an audit returns."""

from typing import Literal, Self, TypeAlias

from pydantic import JsonValue

from recleak.core.exhibits import Exhibit
from recleak.core.intervals import Estimate
from recleak.core.settings import Frozen

AuditName: TypeAlias = Literal["order", "probe", "privacy"]
Verdict: TypeAlias = Literal["leak", "none-found", "inconclusive", "not-applicable"]

SCORE_TOLERANCE = 0.005
"""The default for a gain in a competition's metric; for RMSE, in standard deviations."""


def judge(gain: Estimate, tolerance: float) -> Verdict:
    """A leak is surely above zero and past the tolerance; an all-clear is surely below it."""
    if gain.low > 0 and gain.value > tolerance:
        return "leak"
    return "none-found" if gain.high < tolerance else "inconclusive"


class Finding(Frozen):
    """One question about a release, and its answer. It holds no id, label or secret.

    `gain` is positive where the attacker wins; `low` and `high` bound it with 95% confidence.
    A `what_if` finding is about a leaderboard or a masking that the owner did not describe.
    """

    audit: AuditName
    name: str
    question: str
    attacker_knows: str = ""
    metric: str
    baseline: float | None = None
    attacked: float | None = None
    gain: float | None = None
    low: float | None = None
    high: float | None = None
    tolerance: float | None = None
    verdict: Verdict
    reason: str
    fix: str = ""
    what_if: bool = False
    settings: dict[str, JsonValue] = {}
    figures: dict[str, JsonValue] = {}
    exhibits: tuple[Exhibit, ...] = ()

    @classmethod
    def not_applicable(
        cls, *, audit: AuditName, name: str, question: str, metric: str, reason: str
    ) -> Self:
        """A question that this data cannot answer, and why."""
        return cls(
            audit=audit,
            name=name,
            question=question,
            metric=metric,
            verdict="not-applicable",
            reason=reason,
        )


class AuditResult(Frozen):
    """An audit's findings, and the plain facts and notes that belong to no single one."""

    audit: AuditName
    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()
    figures: dict[str, JsonValue] = {}
    exhibits: tuple[Exhibit, ...] = ()

    def finding(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]
