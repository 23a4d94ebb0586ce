"""The order audit: what the published files give away about the hidden answers."""

from recleak.core.errors import InputError
from recleak.core.measurement import Measurement, Unmeasured
from recleak.core.parallel import parallel_map
from recleak.core.seeds import DEFAULT_SEED
from recleak.data.task import RETRIEVAL
from recleak.models.columns.embeddings import paired_vectors
from recleak.order.channels.attributes import AttributeChannel
from recleak.order.channels.base import Channel
from recleak.order.channels.columns import RowColumnChannel
from recleak.order.channels.embeddings import EmbeddingChannel
from recleak.order.channels.ids import IdChannel
from recleak.order.channels.joint import JointColumnsChannel, open_columns
from recleak.order.channels.logging_policy import LoggingPolicyChannel
from recleak.order.channels.ranking import impression_channels, retrieval_channels
from recleak.order.channels.related import RelatedColumns
from recleak.order.channels.sequence import RowOrderChannel
from recleak.order.channels.tables import TableChannel
from recleak.order.channels.time import TimeChannel
from recleak.order.evaluator import Evaluator
from recleak.order.facts import Facts
from recleak.order.results import ChannelResult, OrderResult
from recleak.order.settings import OrderSettings
from recleak.tasks import Problem, Public


def built_in_channels(problem: Problem, settings: OrderSettings) -> list[Channel]:
    """Every channel of this release, in the order of the report."""
    if problem.task.name in RETRIEVAL:
        return retrieval_channels(problem)
    if problem.task.name == "impressions":
        return [*impression_channels(problem), *_beside_rows(problem)]
    policy = LoggingPolicyChannel(settings.neighbours, settings.exploration)
    return [TimeChannel(), RowOrderChannel(), IdChannel(), policy, *_beside_rows(problem)]


def _beside_rows(problem: Problem) -> list[Channel]:
    public = problem.public
    related = RelatedColumns(public, problem.baseline)
    columns = (
        RowColumnChannel(column, related)
        if column.level == "row"
        else AttributeChannel(column, related.catalogue)
        for column in public.columns.values()
    )
    jointly = [JointColumnsChannel()] if len(open_columns(public)) > 1 else []
    return [*columns, *jointly, *_embeddings(public), *map(TableChannel, public.train.tables)]


def _embeddings(public: Public) -> list[Channel]:
    return [EmbeddingChannel(public)] if paired_vectors(public.columns.values()) else []


def audit_channels(
    problem: Problem, settings: OrderSettings, *, seed: int = DEFAULT_SEED
) -> OrderResult:
    """Measure what each channel adds to the problem's honest model."""
    every = {channel.name: channel for channel in built_in_channels(problem, settings)}
    wanted = every if settings.channels is None else dict.fromkeys(settings.channels)
    if unknown := [name for name in wanted if isinstance(name, str) and name not in every]:
        raise InputError(
            f"This release has no channel {unknown[0]!r}. Its channels are {', '.join(every)}."
        )
    chosen = [every[name] if isinstance(name, str) else name for name in wanted]
    evaluator = Evaluator(
        problem=problem,
        tolerance=settings.tolerance_for(problem.metric, problem.answers),
        # All of them count, so that a finding is the same whichever others are asked for.
        channel_count=len(every.keys() | {channel.name for channel in chosen}),
        seed=seed,
    )
    results = parallel_map(evaluator.measure, chosen, label="Trying each channel")
    return OrderResult(
        problem=problem,
        honest=problem.honest_score,
        resolution=evaluator.resolution,
        simple_models=evaluator.simple_models,
        channels=_told_once([_apart_from_sorting(result, results) for result in results]),
        skipped=tuple(name for name in every if name not in {each.name for each in chosen}),
        facts=Facts.of(problem.whole),
    )


def _apart_from_sorting(result: ChannelResult, results: list[ChannelResult]) -> ChannelResult:
    """A test file that is sorted by its labels looks like a recommender that heeds them."""
    if not (isinstance(result.channel, LoggingPolicyChannel) and result.rests_on_guess):
        return result
    orders = (each for each in results if isinstance(each.channel, RowOrderChannel | IdChannel))
    if not 0 < _leaked(result) < max(map(_leaked, orders), default=0):
        return result
    reason = "It cannot be told apart from the order of the test rows. Close that leak first."
    return ChannelResult(channel=result.channel, outcome=Unmeasured("inconclusive", reason))


def _leaked(result: ChannelResult) -> float:
    outcome = result.outcome
    return (
        outcome.gain.value if isinstance(outcome, Measurement) and outcome.verdict == "leak" else 0
    )


def _told_once(results: list[ChannelResult]) -> tuple[ChannelResult, ...]:
    """Of findings that hold one another, those that name the thing to mend."""
    repeated: set[str] = set()
    for channel in (result.channel for result in results if result.outcome.verdict == "leak"):
        if isinstance(channel, RowColumnChannel):
            # All columns together leak whenever one does.
            repeated.add(JointColumnsChannel.name)
        elif isinstance(channel, EmbeddingChannel):
            repeated |= {f"column:{name}" for name in channel.axes}
    return tuple(result for result in results if result.name not in repeated)
