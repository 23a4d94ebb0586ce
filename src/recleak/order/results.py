"""What the order audit finds, in numbers."""

from dataclasses import dataclass

from recleak.core.intervals import Estimate
from recleak.core.measurement import Result
from recleak.order.channels.base import Channel
from recleak.order.facts import Facts
from recleak.order.remedies import Transform
from recleak.tasks import Problem


@dataclass(frozen=True)
class SimpleModel:
    """A simpler honest model, and how far the baseline leads it."""

    name: str
    score: float
    lead: Estimate


@dataclass(frozen=True, kw_only=True)
class ChannelResult:
    channel: Channel
    outcome: Result
    null_gain: float = 0.0
    """What the same attack gains without the channel. It is no part of the outcome's gain."""
    adjustments: tuple[str, ...] = ()
    """What the attack did, the most useful first."""
    rests_on_guess: bool = False
    """Whether the test labels chose the main adjustment, which makes the gain an upper bound."""
    overtaking: tuple[str, ...] = ()
    """The weaker honest models that a leak would lift past the baseline, the weakest first."""
    details: object = None

    @property
    def name(self) -> str:
        return self.channel.name

    @property
    def remedies(self) -> tuple[Transform, ...]:
        return self.channel.remedies


@dataclass(frozen=True, kw_only=True)
class OrderResult:
    problem: Problem
    honest: float
    resolution: float
    """The smallest gain that so many queries can be trusted to show."""
    simple_models: tuple[SimpleModel, ...]
    """The weakest first."""
    channels: tuple[ChannelResult, ...]
    skipped: tuple[str, ...]
    """The channels that were not asked for."""
    facts: Facts

    def channel(self, name: str) -> ChannelResult:
        return {result.name: result for result in self.channels}[name]
