"""Any numbering of the rows, be it their place in a file or their id."""

import numpy as np

from recleak.core.arrays import Floats, Ints, Numbers
from recleak.core.metrics import midranks
from recleak.models.honest.model import HonestModel
from recleak.order.channels.alignment import merged_places, share_through
from recleak.order.channels.clues import Clues
from recleak.order.channels.features import Features
from recleak.order.channels.guesses import arrangement_guesses, periodic_guess
from recleak.order.line import Line
from recleak.order.release import Numbering, Release

_NEAR = (1, 3, 8)
_FAR = (30, 300, 3_000)
_SITTINGS = (5, 50, 400, 3_000)
"""How far apart in a file, in rows, the ratings of one sitting may lie."""


def sequence_clues(release: Release, rows: Numbering, model: HonestModel, seed: int) -> Clues:
    features = [] if rows.train is None else _features(release, rows.train, rows, model, seed)
    return Clues(features, _guesses(release, rows, model.on_test(model.score), seed))


def _features(
    release: Release, train: Ints, rows: Numbering, model: HonestModel, seed: int
) -> list[Floats]:
    def along(key: Numbers, group: Ints | None) -> Features:
        return Features(model, Line(key, group, seed=seed))

    keys = train, rows.test
    key = np.concatenate(keys) if rows.shared else merged_places(keys, release.user, seed=seed)
    key = midranks(key)
    of_user = along(key, release.user)
    features = [
        *_of_file(along(key, None)),
        *_of_user(of_user),
        *of_user.surprises(*map(of_user.line.within, _SITTINGS)),
        *_of_item(along(key, release.item)),
    ]
    if not rows.shared:
        features += _of_user(along(share_through(keys, release.user, seed=seed), release.user))
        features += _of_item(along(share_through(keys, release.item, seed=seed), release.item))
    if release.instants is not None:
        ties = along(key, release.instants)
        features += ties.plain(ties.line.progress)
    return features


def _of_file(file: Features) -> list[Floats]:
    near, far = ([*map(file.line.around, widths)] for widths in (_NEAR, _FAR))
    return [
        *file.neighbourhood(*near),
        *file.surprises(near[0], *far),
        *file.company(*far[:2]),
        *file.plain(file.line.progress),
    ]


def _of_user(user: Features) -> list[Floats]:
    line = user.line
    near = [*map(line.around, _NEAR)]
    return [
        *user.neighbourhood(*near),
        *user.streakiness(*near),
        *user.surprises(line.before(1), line.after(1), line.around(_FAR[0])),
        *user.plain(line.progress, line.reach(line.before(1)), line.reach(line.after(1))),
    ]


def _of_item(item: Features) -> list[Floats]:
    line = item.line
    return [*item.surprises(line.around(2), line.around(_FAR[0])), *item.plain(line.progress)]


def _guesses(release: Release, rows: Numbering, score: Floats, seed: int) -> dict[str, Floats]:
    test = release.test
    groups = {
        "test rows": None,
        "the user's test rows": test.user,
        "the item's test rows": test.item,
    }
    if release.instants is not None and test.time is not None:
        groups["the user's test rows of one instant"] = release.instants[-len(test) :]
        groups["test rows of one instant"] = np.unique(test.time, return_inverse=True)[1]
    guesses = {f"a repeating pattern in {rows.name}": periodic_guess(rows.test, score)}
    for among, group in groups.items():
        line = Line(rows.test, group, seed=seed)
        guesses |= arrangement_guesses(line, score, name=f"by {rows.name} among {among}")
    return guesses
