"""What hardening keeps of the owner's release and its audit. The fitted models are too large."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from recleak.core.measurement import Result
from recleak.data.splits import Split
from recleak.metrics import Metric
from recleak.order.remedies import Transform
from recleak.order.results import OrderResult


class ChannelOutcome(NamedTuple):
    name: str
    outcome: Result
    remedies: tuple[Transform, ...]


@dataclass(frozen=True, eq=False)
class AuditedSource:
    whole: Split
    sample: Split
    metric: Metric
    honest: float
    channels: tuple[ChannelOutcome, ...]

    @classmethod
    def of(cls, audit: OrderResult) -> Self:
        problem = audit.problem
        return cls(problem.whole, problem.split, problem.metric, audit.honest, outcomes(audit))


def outcomes(audit: OrderResult) -> tuple[ChannelOutcome, ...]:
    return tuple(ChannelOutcome(each.name, each.outcome, each.remedies) for each in audit.channels)
