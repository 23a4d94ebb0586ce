"""Whether a channel needs a remedy, and whether a changed release has closed it."""

from collections.abc import Collection

from recleak.core.measurement import Measurement
from recleak.core.seeds import DEFAULT_SEED
from recleak.harden.source import ChannelOutcome
from recleak.harden.variants import Remedies
from recleak.order.audit import built_in_channels
from recleak.order.evaluator import Evaluator
from recleak.order.remedies import (
    TIME_REMEDIES,
)
from recleak.order.results import ChannelResult
from recleak.order.settings import OrderSettings
from recleak.tasks import Problem


def is_suspect(result: ChannelResult | ChannelOutcome) -> bool:
    """A leak, a likely one, or what could not be attacked. A wide interval alone is none."""
    outcome = result.outcome
    if isinstance(outcome, Measurement):
        return outcome.gain.value > outcome.tolerance
    return outcome.verdict == "inconclusive"


def is_closed(
    order: OrderSettings, remedies: Remedies, cleared: Collection[str], problem: Problem | None
) -> bool:
    """Whether no channel with these remedies is still open, but for those already `cleared`."""
    if problem is None:
        return False
    channels = built_in_channels(problem, order)
    evaluator = Evaluator(
        problem=problem,
        tolerance=order.tolerance_for(problem.metric, problem.answers),
        channel_count=len(channels),
        seed=DEFAULT_SEED,
        verdicts_only=True,
    )
    for channel in channels:
        if channel.remedies[-1:] == remedies[-1:] and channel.name not in cleared:
            result = evaluator.measure(channel)
            # Coarser times cost little, so they must clear their channels outright.
            is_open = result.outcome.verdict == "inconclusive" and remedies == TIME_REMEDIES
            if is_suspect(result) or is_open:
                return False
    return True
