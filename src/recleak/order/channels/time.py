"""Timestamps: what came strictly before a row, and what came with it or after it."""

import numpy as np

from recleak.core.arrays import Floats, Ints
from recleak.data.ratings import NANOSECONDS, Ratings
from recleak.models.honest.model import HonestModel
from recleak.order.channels.clues import Clues
from recleak.order.channels.features import Features
from recleak.order.channels.guesses import arrangement_guesses, periodic_guess
from recleak.order.line import Line
from recleak.order.release import Release

_MINUTE = 60 * NANOSECONDS
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_ONE_CLICK = 2 * NANOSECONDS
"""The ratings of one page are often stamped a second apart."""
_PAGES = (_MINUTE, 2 * _MINUTE, 5 * _MINUTE)
_USER_ROWS = (1, 3, 8, 30)
_ITEM_ROWS = (3, 12, 50)
_ALL_ROWS = (3, 30, 300, 3_000)


def past_clues(release: Release, model: HonestModel, seed: int) -> Clues:
    """What a deployed model could know: nothing from the same instant or later."""
    if release.time is None:
        return Clues()
    user, item, everyone = _timelines(release, release.time, model, seed)
    when = release.time[model.asked]
    calendar = [when % _DAY / _HOUR, when // _DAY % 7.0]
    features = [*_users_past(user), *_others_past(item, everyone), *calendar]
    if not release.looks_forward:
        return Clues(features)
    # Past the end of the training rows, a trend can be followed only by guessing.
    lines = _test_timelines(release.test, seed).items()
    return Clues(features, {f"a trend {name}": line.progress[line.place] for name, line in lines})


def future_clues(release: Release, model: HonestModel, seed: int) -> Clues:
    """What only a reader of the finished files knows."""
    score = model.on_test(model.score)
    guesses: dict[str, Floats] = {}
    for name, line in _test_timelines(release.test, seed).items():
        guesses |= arrangement_guesses(line, score, name=name)
    if (time := release.test.time) is not None:
        ticks = time // max(int(np.gcd.reduce(time)), 1)
        guesses["the last digits of the time"] = periodic_guess(ticks, score)
    if release.time is None:
        return Clues(guesses=guesses)
    user, item, everyone = _timelines(release, release.time, model, seed)
    return Clues([*_users_future(user), *_others_future(item, everyone)], guesses)


def _timelines(release: Release, time: Ints, model: HonestModel, seed: int) -> list[Features]:
    groups = release.user, release.item, None
    return [Features(model, Line(time, group, seed=seed)) for group in groups]


def _test_timelines(test: Ratings, seed: int) -> dict[str, Line]:
    if test.time is None:
        return {}
    groups = {
        "in time": None,
        "in the user's timeline": test.user,
        "in the item's timeline": test.item,
    }
    return {name: Line(test.time, group, seed=seed) for name, group in groups.items()}


def _users_past(user: Features) -> list[Floats]:
    line = user.line
    pages, sitting = [*map(line.within_last, _PAGES)], line.within_last(_HOUR)
    last = [*map(line.before, _USER_ROWS)]
    gaps = (line.reach(window) / NANOSECONDS for window in (last[0], line.earlier))
    return [
        *user.surprises(*last, sitting, line.within_last(7 * _DAY), line.earlier),
        *user.neighbourhood(*pages, *last[:2]),
        *user.logarithms(pages[0].size, sitting.size, line.earlier.size, *gaps),
    ]


def _others_past(item: Features, everyone: Features) -> list[Floats]:
    earlier = item.line.earlier
    return [
        *item.surprises(*map(item.line.before, _ITEM_ROWS), earlier),
        *item.logarithms(earlier.size, item.line.reach(earlier) / NANOSECONDS),
        *everyone.surprises(*map(everyone.line.before, _ALL_ROWS)),
        *everyone.company(everyone.line.before(_ALL_ROWS[0])),
    ]


def _users_future(user: Features) -> list[Floats]:
    line = user.line
    click, pages = line.within(_ONE_CLICK), [*map(line.within, _PAGES)]
    coming, sitting = [*map(line.after, _USER_ROWS)], line.within_next(_HOUR)
    near = [click, *pages, line.around(1)]
    return [
        *user.surprises(line.tied, *coming, sitting, line.within(_DAY), line.later),
        *user.company(coming[1], line.around(15)),
        *user.neighbourhood(click),
        *user.neighbourhood(*near),
        *user.streakiness(click),
        *user.streakiness(*near),
        *user.logarithms(line.tied.size, sitting.size, line.reach(coming[0]) / NANOSECONDS),
        *user.plain(line.progress),
    ]


def _others_future(item: Features, everyone: Features) -> list[Floats]:
    line = everyone.line
    return [
        *item.surprises(item.line.tied, *map(item.line.after, _ITEM_ROWS)),
        *item.plain(item.line.progress),
        *everyone.surprises(line.tied, *map(line.after, _ALL_ROWS)),
        *everyone.company(line.tied, line.after(_ALL_ROWS[0])),
        *everyone.plain(line.progress),
    ]
