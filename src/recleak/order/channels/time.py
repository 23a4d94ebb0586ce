"""Timestamps: all that they tell beyond the drift that the honest model follows."""

import numpy as np
import polars as pl

from recleak.core.arrays import Floats
from recleak.core.measurement import Unmeasured
from recleak.data.ratings import NANOSECONDS, Ratings
from recleak.models.baselines.base import Baseline
from recleak.models.baselines.drift import ALL_ROWS, DAY, HOUR, ITEM_ROWS, MINUTE, USER_ROWS
from recleak.models.columns.cells import ColumnValues
from recleak.models.line import Line
from recleak.models.windows import WindowFeatures
from recleak.order.channels.base import Channel, Features
from recleak.order.channels.guesses import arrangement_guesses, cell_guesses, periodic_guess
from recleak.order.remedies import TIME_REMEDIES
from recleak.tasks import Public
from recleak.tasks.known import knows_time, own_time_features

_ONE_CLICK = 2 * NANOSECONDS
"""The ratings of one page are often stamped a second apart."""
_PAGES = (MINUTE, 2 * MINUTE, 5 * MINUTE)


class TimeChannel(Channel):
    name = "time"
    remedies = TIME_REMEDIES

    def obstacle(self, public: Public) -> Unmeasured | None:
        if public.test.time is None:
            return Unmeasured("not-applicable", "The test rows have no times.")
        if public.time is not None and np.ptp(public.time) == 0:
            return Unmeasured("not-applicable", "Every row has the same time.")
        return None

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        tested = baseline.test_candidates.row - len(public.train)
        guesses = _guesses(public.test.take(tested), baseline.score[baseline.tested], seed)
        guesses |= _calendar_guesses(public, baseline)
        if public.time is None:
            return Features(guesses=guesses)
        line = Line(public.time, seed=seed)
        user = WindowFeatures(baseline, line.by(public.user))
        own, learnt = own_time_features(public.time, user), _of_user(user)
        del user
        learnt += _of_item(WindowFeatures(baseline, line.by(public.item)))
        others = Features(learnt + _of_everyone(WindowFeatures(baseline, line)), guesses)
        return others + (Features(ordinary=own) if knows_time(public) else Features(own))

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        return public.shuffled("time", rng)


def _guesses(test: Ratings, score: Floats, seed: int) -> dict[str, Floats]:
    assert test.time is not None
    ticks = test.time // max(int(np.gcd.reduce(test.time)), 1)
    guesses = {"the last digits of the time": periodic_guess(ticks, score)}
    everyone = Line(test.time, seed=seed)
    for name, line in (
        ("in time", everyone),
        ("in the user's timeline", everyone.by(test.user)),
        ("in the item's timeline", everyone.by(test.item)),
    ):
        guesses |= arrangement_guesses(line, score, name=name)
    return guesses


def _calendar_guesses(public: Public, baseline: Baseline) -> dict[str, Floats]:
    assert public.test.time is not None
    if knows_time(public):
        return {}
    when = pl.Series(public.test.time).cast(pl.Datetime("ns")).dt
    guesses: dict[str, Floats] = {}
    rows = np.arange(len(public)) - len(public.train)
    for name, part in (
        ("hour", when.hour()),
        ("minute", when.minute()),
        ("weekday", when.weekday()),
        ("day of the month", when.day()),
    ):
        guesses |= cell_guesses(ColumnValues(part), rows, baseline, f"the {name}")
    return guesses


def _of_user(user: WindowFeatures) -> list[Floats]:
    line = user.line
    click, pages = line.within(_ONE_CLICK), [*map(line.within, _PAGES)]
    coming, sitting = [*map(line.after, USER_ROWS)], line.within_next(HOUR)
    near = [click, *pages, line.around(1)]
    return [
        *user.residuals(line.tied, *coming, sitting, line.within(DAY), line.later),
        *user.residuals(line.before(1), line.before(USER_ROWS[2]), line.earlier),
        *user.expected(coming[1], line.around(15)),
        *user.neighbourhood(click),
        *user.neighbourhood(*near),
        *user.autocorrelation(click),
        *user.autocorrelation(*near),
        *user.logarithms(line.tied.size, sitting.size),
        *user.gaps()[1:],
        *user.plain(line.progress),
    ]


def _of_item(item: WindowFeatures) -> list[Floats]:
    return [
        *item.residuals(item.line.tied, item.line.before(3), *map(item.line.after, ITEM_ROWS)),
        *item.plain(item.line.progress),
        *item.gaps()[1::2],
    ]


def _of_everyone(everyone: WindowFeatures) -> list[Floats]:
    line = everyone.line
    return [
        *everyone.gaps()[::2],
        *everyone.logarithms(line.tied.size),
        *everyone.residuals(line.tied, *map(line.after, ALL_ROWS), *map(line.before, ALL_ROWS[:2])),
        *everyone.expected(line.tied, line.around(ALL_ROWS[0])),
        *everyone.plain(line.progress),
    ]
