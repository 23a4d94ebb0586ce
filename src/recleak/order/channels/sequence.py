"""Any numbering of the rows, be it their place in a file or their id."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.core.seeds import generator
from recleak.metrics.auc import midranks
from recleak.models.baselines.base import Baseline
from recleak.models.columns.cells import ColumnValues
from recleak.models.columns.features import digit_features, varies
from recleak.models.line import Line
from recleak.models.windows import WindowFeatures
from recleak.order.channels.alignment import merged_places, share_through
from recleak.order.channels.base import Channel, Features
from recleak.order.channels.guesses import arrangement_guesses, periodic_guess
from recleak.tasks import Public

LINE_ENDS = "the ends of the lines"

_NEAR = (1, 3, 8)
_FAR = (30, 300, 3_000)
"""Rows to either side: those of one page, and those that show a trend through the file."""
_SITTINGS = (5, 50, 400, 3_000)
"""How far apart in a file, in rows, the ratings of one sitting may lie."""


@dataclass(frozen=True)
class Numbering:
    """A number for each row. It is `shared` if one count runs through both parts."""

    name: str
    train: Ints | None
    test: Ints
    shared: bool


class RowOrderChannel(Channel):
    name = "row-order"

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        rows = Numbering("position", public.train.position, public.test.position, public.one_file)
        features = sequence_features(public, rows, baseline, seed)
        if (marks := public.test.carriage_returns) is None:
            return features
        places = rows.test[baseline.test_candidates.row - len(public.train)]
        return features + Features(guesses={LINE_ENDS: marks[places] * 1.0})

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        return public.shuffled("position", rng)


def sequence_features(public: Public, rows: Numbering, baseline: Baseline, seed: int) -> Features:
    learnt = [] if rows.train is None else _features(public, rows.train, rows, baseline, seed)
    return Features(learnt, _guesses(public, rows, baseline, seed))


def _features(
    public: Public, train: Ints, rows: Numbering, baseline: Baseline, seed: int
) -> list[Floats]:
    along = partial(WindowFeatures, baseline)
    keys = train, rows.test
    key = np.concatenate(keys) if rows.shared else merged_places(keys, public.user, seed=seed)
    line = Line(midranks(key), seed=seed)
    features = _of_file(along(line))
    of_user = along(line.by(public.user))
    features += _of_user(of_user) + of_user.residuals(*map(of_user.line.within, _SITTINGS))
    features += [] if rows.shared else of_user.gaps()
    del of_user
    features += _of_item(along(line.by(public.item)))
    # As a clock, the test rows may also come after all the others.
    clock = np.append(train, rows.test + (0 if rows.shared else train.max() + 1 - rows.test.min()))
    in_files = along(Line(clock, seed=seed))
    features += along(in_files.line.by(public.user)).gaps()
    features += along(in_files.line.by(public.item)).gaps()[1::2]
    features += filter(varies, in_files.gaps()[::2])
    features += [] if public.time is None else in_files.lateness(_time_shown(public, public.time))
    features += digit_features(
        ColumnValues(pl.Series(np.append(*keys))), np.arange(len(key)), baseline
    )
    if not rows.shared:
        for group, of_group in ((public.user, _of_user), (public.item, _of_item)):
            shares = share_through(keys, group, seed=seed)
            features += of_group(along(Line(shares, group, seed=seed)))
    if public.instants is not None:
        ties = along(line.by(public.instants))
        # Spread evenly, the place says nothing of how many rows tie, which is for `time` to tell.
        spread = generator(seed, "ties").random(len(key)) - 0.5
        features += ties.plain(ties.line.progress + spread / ties.line.group.size)
    return features


def _time_shown(public: Public, time: Ints) -> Ints:
    """A list's rows count as simultaneous. Where they are not, that is for `time` to tell."""
    if public.lists is None:
        return time
    first = np.full(public.lists.max() + 1, time.max())
    np.minimum.at(first, public.lists, time)
    return np.asarray(first[public.lists])


def _of_file(file: WindowFeatures) -> list[Floats]:
    near, far = ([*map(file.line.around, widths)] for widths in (_NEAR, _FAR))
    return [
        *file.neighbourhood(*near),
        *file.residuals(near[0], *far),
        *file.expected(*far[:2]),
        *file.plain(file.line.progress),
    ]


def _of_user(user: WindowFeatures) -> list[Floats]:
    line = user.line
    near = [*map(line.around, _NEAR)]
    return [
        *user.neighbourhood(*near),
        *user.autocorrelation(*near),
        *user.residuals(line.before(1), line.after(1), line.around(_FAR[0])),
        *user.plain(line.progress),
    ]


def _of_item(item: WindowFeatures) -> list[Floats]:
    line = item.line
    return [*item.residuals(line.around(2), line.around(_FAR[0])), *item.plain(line.progress)]


def _guesses(public: Public, rows: Numbering, baseline: Baseline, seed: int) -> dict[str, Floats]:
    tested, score = baseline.test_candidates, baseline.score[baseline.tested]
    number = rows.test[tested.row - len(public.train)]
    groups = {
        "test rows": None,
        "the user's test rows": tested.user,
        "the item's test rows": tested.item,
    }
    if public.instants is not None and public.time is not None:
        moments = public.time[tested.row]
        groups["the user's test rows of one instant"] = public.instants[tested.row]
        groups["test rows of one instant"] = moments
    guesses = {f"a repeating pattern in {rows.name}": periodic_guess(number, score)}
    whole = Line(number, seed=seed)
    for among, group in groups.items():
        line = whole if group is None else whole.by(group)
        guesses |= arrangement_guesses(line, score, name=f"by {rows.name} among {among}")
    return guesses
