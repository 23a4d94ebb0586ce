"""Which test rows the public board scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from recleak.core.arrays import Bools, Ints
from recleak.core.errors import InputError
from recleak.core.prf import permutation
from recleak.data.ratings import ordered_by
from recleak.data.splits import Split
from recleak.harden.variants import still_published
from recleak.probe.choice.usage import UsageChoice, choose_usage
from recleak.probe.settings import ProbeSettings
from recleak.tasks import Problem, prepare


def with_usage(
    problem: Problem, board: ProbeSettings, *, seed: int, secret: int, known: Sequence[str] = ()
) -> tuple[Problem, UsageChoice | None]:
    """The problem with Public and Private, and how they were drawn, unless they are the owner's."""
    whole = problem.whole
    if whole.test.is_public is not None and board.public_share is None:
        return problem, None
    choice = choose_usage(problem, board, seed=seed)
    is_public = np.zeros(whole.test.position.max() + 1, bool)
    is_public[whole.test.position] = (
        _draw(whole, choice.groups, board.scored_share, seed=secret)
        if choice.block is None
        else choice.block.public
    )

    def marked(split: Split) -> Split:
        return replace(split, test=replace(split.test, is_public=is_public[split.test.position]))

    if choice.block is not None and choice.block.gap.any():
        scored = marked(replace(whole, test=whole.test.take(~choice.block.gap)))
        known = still_published(known, scored)
        return prepare(scored, metric=problem.metric, known_in_advance=known, seed=seed), choice
    return replace(problem, whole=marked(whole), split=marked(problem.split)), choice


def _draw(split: Split, groups: Ints, share: float, *, seed: int) -> Bools:
    """Whole groups, in that share of the large and of the small ones, and of likes and dislikes."""
    test = split.test
    _, first, group, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    liked = test.liked[first] & (sizes == 1) if split.task == "rating" else None
    lot = permutation(len(sizes), seed, "usage")
    order = ordered_by(np.log2(sizes).astype(np.int8), liked, lot)
    chosen = np.empty(len(sizes), dtype=bool)
    chosen[order] = np.diff(np.rint(share * np.arange(len(sizes) + 1))) > 0
    is_public = chosen[group]
    for part in (is_public, ~is_public) if share < 1 else (is_public,):
        if not part.any() or (split.task == "rating" and np.ptp(test.liked[part].view("u1")) == 0):
            raise InputError(
                f"With {len(test):,} test rows and a public share of {share:g}, the public or the "
                "private part lacks likes or dislikes. Use more test rows, or another "
                "--public-share."
            )
    return is_public
