"""The search for the mildest changes that close a release's open channels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from recleak.core.errors import InputError
from recleak.core.measurement import Measurement
from recleak.core.parallel import parallel_map
from recleak.data.splits import Split
from recleak.harden.screening import is_closed, is_suspect
from recleak.harden.settings import HardenSettings
from recleak.harden.source import AuditedSource, ChannelOutcome, outcomes
from recleak.harden.variants import Remedies, Variants, changed
from recleak.order.channels.joint import JointColumnsChannel, open_columns
from recleak.order.remedies import (
    TIME_REMEDIES,
    CutInTime,
    DropTable,
    DropTime,
    RecomputeColumn,
    Transform,
)
from recleak.order.remedies.anonymity import CoarsenUsers
from recleak.order.remedies.base import Change, Stage
from recleak.order.remedies.copies import DropCopies
from recleak.order.remedies.stand_ins import find_stand_ins
from recleak.order.remedies.time import TIME_CHANGES, CoarsenTime
from recleak.order.results import ChannelResult, OrderResult
from recleak.order.settings import OrderSettings
from recleak.tasks import Problem

_AFFORDABLE = 0.4
"""The share of the tolerance that honest models may lose where ratings are cut in time."""


@dataclass(frozen=True)
class RemedyPlan:
    """All the changes, in the order in which they are made, and the split that they leave."""

    remedies: Remedies
    split: Split
    removed: tuple[tuple[int, int], ...]
    """The training and the test rows that each takes away."""


def _half_of_joint_leak(audit: OrderResult) -> list[ChannelResult]:
    """Where columns leak only together, the half of them that gain most on their own."""
    verdicts = {result.name: result.outcome.verdict for result in audit.channels}
    if verdicts.get(JointColumnsChannel.name) != "leak":
        return []
    each = [audit.channel(f"column:{column.name}") for column in open_columns(audit.problem.public)]
    each.sort(key=lambda r: r.outcome.gain.value if isinstance(r.outcome, Measurement) else 0.0)
    return each[len(each) // 2 :]


class Search:
    """Chooses among each open channel's remedies by auditing the release that each would give."""

    def __init__(
        self, source: AuditedSource, settings: HardenSettings, order: OrderSettings, *, secret: int
    ) -> None:
        self._source, self._settings, self._order, self._secret = source, settings, order, secret
        self._variants = Variants(source, order.known_in_advance, secret)
        self._chosen: dict[Remedies, Transform] = {}
        """The remedy that was taken of each channel's own."""
        self._cleared = {r.name for r in source.channels if r.outcome.verdict == "none-found"}
        if settings.time != "auto" and (given := TIME_CHANGES[settings.time]):
            self._chosen[TIME_REMEDIES] = given
        for result in self._in_order(filter(is_suspect, source.channels)):
            # The shuffle and earlier remedies may be enough. They leave the times as they are.
            was_attacked = (
                isinstance(result.outcome, Measurement) or result.name == "logging-policy"
            )
            may_be_closed = was_attacked and result.name != "time"
            if not (may_be_closed and all(self._close(result.remedies, [None]))):
                self._choose(result.remedies, self._usable(result.remedies))
        for result in source.channels:
            # Each bar of a histogram may pass alone, where together they give the answers.
            first = next(iter(result.remedies), None)
            if isinstance(first, RecomputeColumn) and first.holds_answers(source.whole):
                self._chosen.setdefault(result.remedies, first)

    def escalate(self, written: OrderResult) -> bool:
        """Take a stronger remedy for each leak of the written files. False if there is none."""
        before = dict(self._chosen)
        for result in self._in_order(r for r in outcomes(written) if r.outcome.verdict == "leak"):
            remedies = result.remedies
            self._cleared.clear()
            tried = remedies.index(before[remedies]) + 1 if remedies in before else 0
            self._choose(remedies, self._usable(remedies[tried:]))
        for column in _half_of_joint_leak(written):
            self._chosen[column.remedies] = column.remedies[-1]
        return self._chosen != before

    def plan(self) -> RemedyPlan:
        split, removed = self._source.whole, []
        remedies = self._complete(self._chosen.values(), split)
        for remedy in remedies:
            old, split = split, remedy.apply(split, self._secret)
            removed.append((len(old.train) - len(split.train), len(old.test) - len(split.test)))
        people = CoarsenUsers(self._settings.min_group)
        if people.least > 1 and people.applies(split):
            return RemedyPlan(
                (*remedies, people), people.apply(split, self._secret), (*removed, (0, 0))
            )
        return RemedyPlan(remedies, split, tuple(removed))

    def costs(self, plan: RemedyPlan) -> Iterator[Change]:
        """What each remedy takes from honest models, after those before it."""
        for count, remedy in enumerate(plan.remedies):
            loss = self._variants.loss(plan.remedies[:count], plan.remedies[: count + 1])
            yield Change(remedy, loss, *plan.removed[count])

    def _in_order(self, results: Iterable[ChannelOutcome]) -> list[ChannelOutcome]:
        """One for each list of remedies that the owner has left open. Columns precede tables."""
        settled: set[Transform] = set() if self._settings.time == "auto" else {DropTime()}
        settled |= {
            DropTable(table.name)
            for table in self._source.whole.train.tables
            if table.join is None and table.frame.width
            if table.name in self._order.known_in_advance
        }
        free: dict[Remedies, ChannelOutcome] = {}
        for result in results:
            if result.remedies and result.remedies[-1] not in settled:
                free.setdefault(result.remedies, result)
        return sorted(
            free.values(),
            key=lambda result: (result.remedies[-1].stage, type(result.remedies[-1]) is DropTable),
        )

    def _usable(self, remedies: Remedies) -> Remedies:
        return tuple(remedy for remedy in remedies if remedy.applies(self._source.whole))

    def _choose(self, remedies: Remedies, steps: Remedies) -> None:
        """Take the first step that closes the channels with these remedies, or else the last."""
        units = [step for step in steps if isinstance(step, CoarsenTime)]
        if (first := self._finest(remedies, units)) < len(units):
            self._chosen[remedies] = units[first]
        elif steps:
            closing = (
                step for step in steps[len(units) : -1] if all(self._close(remedies, [step]))
            )
            self._chosen[remedies] = next(closing, steps[-1])

    def _finest(self, remedies: Remedies, units: Sequence[Transform]) -> int:
        """Coarser times never say more, so a bisection will do. It tries two units at a time."""
        low, high = 0, len(units)
        while low < high:
            middle = (low + high) // 2
            first = max(low, middle - 1)
            closed = self._close(remedies, units[first : middle + 1])
            if closed[0]:
                high = first
            elif closed[-1]:
                return middle
            else:
                low = middle + 1
        return high

    def _close(self, remedies: Remedies, steps: Sequence[Transform | None]) -> list[bool]:
        """Whether each step would close the channels with these remedies."""
        problems = [self._variant(remedies, step) for step in steps]
        closes = partial(is_closed, self._order, remedies, self._cleared)
        return parallel_map(closes, problems, label="Trying a change")

    def _variant(self, remedies: Remedies, step: Transform | None) -> Problem | None:
        """The release with this step and all others so far, unless it is out of the question."""
        sample = self._source.sample
        others = [taken for each, taken in self._chosen.items() if each != remedies]
        try:
            candidate = self._complete([*others, *filter(None, [step])], sample)
            problem = self._variants.problem(candidate)
        except InputError:
            # A cut may be impossible, as where all rows share a few moments.
            return None
        if step == CutInTime() and sample.task == "rating":
            loss = self._variants.loss(self._complete(others, sample), candidate)
            tolerance = self._order.tolerance_for(problem.metric, problem.answers)
            if loss > _AFFORDABLE * tolerance:
                return None
        return problem

    def _complete(self, chosen: Iterable[Transform], split: Split) -> Remedies:
        """These in their order, with what they make necessary."""
        remedies = [*chosen]
        leaking = [result.name for result in self._source.channels if is_suspect(result)]
        remedies += find_stand_ins(split, remedies, leaking)
        remedies.sort(key=lambda remedy: remedy.stage)
        early = [remedy for remedy in remedies if remedy.stage < Stage.COPIES]
        has_copies = DropCopies().applies(changed(split, early, self._secret))
        return (*early, *[DropCopies()] * has_copies, *remedies[len(early) :])
