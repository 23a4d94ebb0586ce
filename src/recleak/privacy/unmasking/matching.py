"""Lay the truth on the grid of a masked file, whose ids may have been replaced."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from recleak.core.errors import InputError
from recleak.data.ids import places_in
from recleak.data.ratings import Ratings
from recleak.data.sampling import choose_users
from recleak.privacy.attacks.membership import closest_rows
from recleak.privacy.cell_ids import on_grid
from recleak.privacy.cells import Cells
from recleak.privacy.schemes.base import NoiseModel

_SAMPLED_USERS = 200
_FEW = 0.25
_TELLING_LIFT = 0.1
"""Noise that leaves less of a lift than this cannot be told from ids that don't match."""


@dataclass(frozen=True)
class Truth:
    """The true ratings, and a table with the users' attributes, both under the published ids."""

    cells: Cells
    attributes: Ratings

    @classmethod
    def of(
        cls,
        ratings: Ratings,
        release: Cells,
        users: pl.DataFrame | None,
        items: pl.DataFrame | None,
    ) -> Self:
        """A map has two columns of ids. They are taken in the order that matches more ratings."""
        cells = Cells.of(ratings)
        kept = places_in(ratings.user_ids, cells.user_ids)
        ways = [
            cls(
                replace(cells, user_ids=user_ids.gather(kept), item_ids=item_ids),
                replace(ratings, user_ids=user_ids),
            )
            for user_ids in _renamings(ratings.user_ids, users)
            for item_ids in _renamings(ratings.item_ids, items)
        ]
        if len(ways) == 1:
            return ways[0]
        return max(ways, key=lambda way: release.holds(on_grid(way.cells, release)).sum())


def _renamings(ids: pl.Series, id_map: pl.DataFrame | None) -> list[pl.Series]:
    """An id that the map lacks gets a name that no file can hold."""
    if id_map is None:
        return [ids]
    columns = id_map.drop_nulls().unique().get_columns()
    if len(columns) != 2 or any(column.is_duplicated().any() for column in columns):
        raise InputError(
            "An id map has two columns, the true ids and the published ones, and each id once."
        )
    return [
        new.gather(places_in(old, ids)).zip_with(ids.is_in(old.implode()), "\0" + ids)
        for old, new in (columns, columns[::-1])
    ]


def require_match(rated: Cells, release: Cells, noise: NoiseModel) -> None:
    """Refuse a truth whose users are not the rows of the same name: every attack would fail."""
    advice = (
        "Do their ids match? If they were replaced, give --key or --id-map. If the file is nearly "
        "all noise, give --scheme ldp. If its users are invented, it has no row to score."
    )
    standing = release.holds(rated)
    if not standing.any():
        raise InputError(f"No true rating is in the masked file. {advice}")
    chance = np.mean(release.per_item[rated.item]) / release.n_users
    expected = (noise.show_rate - noise.fill_rate) / (1 - noise.fill_rate)
    if expected < _TELLING_LIFT or standing.mean() - chance >= _FEW * expected * (1 - chance):
        return
    # A pipeline may keep few ratings, and then people still come closest to their own rows.
    chosen = choose_users(1 * (rated.per_user > 0), _SAMPLED_USERS, seed=0)
    closest = closest_rows(rated.of_users(chosen), release).single_row
    if np.mean(closest == np.flatnonzero(chosen)) < _FEW:
        raise InputError(
            f"Only {standing.mean():.0%} of the true ratings are in the masked file, where "
            f"shuffled users would give {chance:.0%}. {advice}"
        )
