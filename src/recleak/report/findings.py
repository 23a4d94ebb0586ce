"""Results with their words, as a report holds them."""

from typing import Literal, Self, TypeAlias

from pydantic import JsonValue

from recleak.core.exhibits import Exhibit
from recleak.core.measurement import Measurement, Result, Verdict
from recleak.core.settings import Frozen

AuditName: TypeAlias = Literal["order", "probe", "privacy"]


class Finding(Frozen):
    """One question about a release, and its answer. It holds no id, label or secret.

    `gain` is positive where the attacker wins; `low` and `high` bound it with 95% confidence.
    `verdict` is `leak`, `inconclusive`, `none-found` or `not-applicable`, and `reason` says why.
    The numbers are None where nothing was measured. `fix` is advice, for an open finding.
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

    @property
    def is_open(self) -> bool:
        """Whether it is a leak, or one could not be ruled out."""
        return self.verdict in ("leak", "inconclusive")

    @property
    def decides_contest(self) -> bool:
        """Whether it is about a contest's files or its final ranking, and so about who wins."""
        return self.audit == "order" or self.name == "final-ranking"

    @classmethod
    def of(
        cls,
        audit: AuditName,
        name: str,
        result: Result,
        *,
        question: str,
        metric: str = "",
        attacker_knows: str = "",
        reason: str = "",
        fix: str = "",
        what_if: bool = False,
        settings: dict[str, JsonValue] | None = None,
        figures: dict[str, JsonValue] | None = None,
        exhibits: tuple[Exhibit, ...] = (),
    ) -> Self:
        """A result with its words. `metric` is for an unmeasured one, which has its own reason."""
        numbers = {}
        if isinstance(result, Measurement):
            metric, gain = result.metric, result.gain
            numbers = {"baseline": result.baseline, "attacked": result.attacked, "gain": gain.value}
            numbers |= {"low": gain.low, "high": gain.high, "tolerance": result.tolerance}
        else:
            reason = reason or result.reason
        return cls(
            audit=audit,
            name=name,
            question=question,
            attacker_knows=attacker_knows,
            metric=metric,
            **numbers,
            verdict=result.verdict,
            reason=reason,
            fix=fix if result.verdict in ("leak", "inconclusive") else "",
            what_if=what_if,
            settings=settings or {},
            figures=figures or {},
            exhibits=exhibits,
        )


class AuditResult(Frozen):
    """An audit's findings, and the plain facts and notes that belong to no single one."""

    audit: AuditName
    findings: tuple[Finding, ...]
    unchecked: tuple[str, ...] = ()
    """What the audit left out and has no finding for, as phrases."""
    notes: tuple[str, ...] = ()
    figures: dict[str, JsonValue] = {}
    exhibits: tuple[Exhibit, ...] = ()

    def finding(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]
