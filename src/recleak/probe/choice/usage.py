"""The way to draw Public and Private that keeps the final ranking from being probed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from recleak.core.arrays import Ints
from recleak.core.intervals import Estimate
from recleak.core.seeds import spawn
from recleak.data.ratings import Ratings
from recleak.probe.assessment import EXACT, Assessor
from recleak.probe.attacks import AUTO
from recleak.probe.choice.block_split import BlockSplit, block_splits
from recleak.probe.contest import Contest
from recleak.probe.groupings import row_codes
from recleak.probe.make_contest import given_usage, make_contest
from recleak.probe.settings import ProbeSettings
from recleak.tasks import Problem

_SAFE = 0.5
"""Of the tolerance. The one draw that is published may leak more than the mean of ours."""
_LARGEST_GROUP = 0.25
_AS_FINE = 0.9
"""With this many groups for each row or list, a way is no different from the finest."""
_MOST_TRIED = 8


@dataclass(frozen=True, eq=False)
class UsageChoice:
    name: str
    """`row`, `list`, `user`, `item`, `day`, `period`, `column:NAME`, or a block split's name."""
    groups: Ints
    """For each row of the whole test part. A group is to be all Public or all Private."""
    gains: dict[str, Estimate]
    """On the private rows, for each way that was tried."""
    block: BlockSplit | None = None
    """If that is the way, nothing is left to be drawn."""


def choose_usage(problem: Problem, settings: ProbeSettings, *, seed: int) -> UsageChoice:
    """The first way, from the finest, under which exact scores gain little; else the best.

    Single rows come first since they keep the two parts most alike. Where every grouping
    leaks, Public is a block at one end of the test, and smaller if no share was asked for.
    """
    settings = settings.model_copy(update={"attack": AUTO})
    contest, test = make_contest(problem, settings, seed=seed), problem.whole.test
    parts = replace(contest.parts, given=None, share=settings.scored_share)
    has_lists = contest.lists is not None
    attacked = dict(_ways(contest.rows, has_lists, parts.share))
    finest, whole = next(iter(attacked)), {}
    gains: dict[str, Estimate] = {}
    first = Assessor(contest, settings, seed=seed)
    tolerance = first.tolerance

    def is_safe(name: str, assessor: Assessor) -> bool:
        tried = assessor.contest
        if tried.parts.can_score(tried.parts.public(0, 0)) and (final := assessor.final(EXACT)):
            gains[name] = final.gain
        return name in gains and gains[name].high < _SAFE * tolerance

    # One at a time, since the whole test part may be far larger than the attacked sample.
    ways = (way for way in _ways(test, has_lists, parts.share) if way[0] in attacked)
    for name, code in islice(ways, _MOST_TRIED):
        whole[name] = code
        if name == finest:
            drawn = replace(parts, groups=None)
        elif len(np.unique(attacked[name])) <= _AS_FINE * len(contest.rows):
            drawn = replace(parts, groups=attacked[name])
        else:
            continue
        if is_safe(name, first.with_parts(drawn)):
            break
    ends: dict[str, BlockSplit] = {}
    # On small data every way is in doubt, and a block would be chosen for its luck alone.
    is_real = any(gain.low > 0 and gain.value > tolerance for gain in gains.values())
    if is_real and all(gain.high >= tolerance for gain in gains.values()):
        may_shrink = settings.public_share is None
        for end in block_splits(
            problem.whole, whole[finest], parts.share, may_shrink=may_shrink, seed=seed
        ):
            ends[end.name] = end
            # The audit of the chosen block must not repeat the trials that chose it.
            cut = _cut(problem, settings, end, seed)
            if is_safe(end.name, Assessor(cut, settings, seed=spawn(seed, end.name))):
                break
    best = min(gains, key=lambda name: gains[name].high, default=finest)
    return UsageChoice(best, whole.get(best, whole[finest]), gains, ends.get(best))


def _cut(problem: Problem, settings: ProbeSettings, end: BlockSplit, seed: int) -> Contest:
    test = problem.whole.test
    contest = make_contest(problem, settings, seed=seed, unscored=test.position[end.gap])
    marked = replace(problem.whole, test=replace(test, is_public=end.public))
    return replace(contest, parts=replace(contest.parts, given=given_usage(marked, contest.rows)))


def _ways(rows: Ratings, has_lists: bool, share: float) -> Iterator[tuple[str, Ints]]:
    """Those that keep each list whole, and leave enough groups to draw from."""
    unit = (
        np.arange(len(rows)) if not has_lists else rows.user if rows.query is None else rows.query
    )
    yield "list" if has_lists else "row", unit
    one_row = np.zeros(unit.max() + 1, dtype=np.intp)
    one_row[unit] = np.arange(len(unit))
    # Few enough that one part is a single stretch of time.
    periods = round(1 / max(min(share, 1 - share), 0.05))
    for name, code in row_codes(rows, periods):
        keeps_lists = not has_lists or (name != "item" and (code == code[one_row[unit]]).all())
        largest = 1.5 / periods if name == "period" else _LARGEST_GROUP
        if keeps_lists and np.bincount(code).max() <= largest * len(code):
            yield name, code
