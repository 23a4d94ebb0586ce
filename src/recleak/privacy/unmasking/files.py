"""Attack the files that any pipeline made, with nothing but those files."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from recleak.core.arrays import Bools, Floats, Ints, Numbers
from recleak.core.errors import InputError
from recleak.data.ratings import NANOSECONDS, Ratings
from recleak.data.sampling import choose_users
from recleak.data.values import typed
from recleak.privacy.attacks.base import SURE, Guess
from recleak.privacy.attacks.blind import attack_without_stars, use_stars, without_stars
from recleak.privacy.attacks.counts import rated_counts
from recleak.privacy.attacks.stars import value_features
from recleak.privacy.cell_ids import cell_of_rows, coded_frame, places_across
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.trial import MAX_ATTACKED_CELLS
from recleak.privacy.unmasking.assumptions import Assumed, Given, assume
from recleak.privacy.unmasking.faults import Fault
from recleak.privacy.unmasking.overlap import use_overlap
from recleak.privacy.unmasking.rehearsal import attack_by_rehearsal
from recleak.privacy.unmasking.sequence import read_sequence, telling_order


@dataclass(frozen=True)
class AttackedFile:
    """One masked file, and the attack on it so far."""

    table: Ratings
    assumed: Assumed
    guess: Guess
    sampled: Bools
    """The users on whom the faults are measured."""
    faults: tuple[Fault, ...] = ()
    is_marked: bool = False
    """The values of the fakes give them away by themselves."""

    @property
    def sees_fakes(self) -> bool:
        """Whether the attack's own probabilities can be believed."""
        return self.is_marked or self.assumed.has_even_fakes

    def in_sample(self, of_cells: Numbers) -> Numbers:
        return of_cells[np.repeat(self.sampled, self.guess.cells.per_user)]

    def updated(self, name: str, log_odds: Floats, **details: Any) -> Self:
        """With the log odds that a clue leads to. The `details` of its fault are of the sample."""
        fault = Fault(
            name, self.in_sample(self.guess.log_odds), self.in_sample(log_odds), **details
        )
        guess = replace(self.guess, log_odds=np.clip(log_odds, -SURE, SURE))
        return replace(self, guess=guess, faults=(*self.faults, fault))

    def frame(self) -> pl.DataFrame:
        """The guesses for each row of the file, in its order."""
        guess, cell = self.guess, cell_of_rows(self.guess.cells, self.table)
        p_real, p_like = (
            each.astype(np.float32, copy=False)[cell] for each in (guess.p_real, guess.likes)
        )
        return coded_frame(self.table, p_real=p_real, p_like=p_like)


def attack_file(table: Ratings, scheme: str, given: Given, seed: int) -> AttackedFile:
    cells = Cells.of(table)
    assumed = assume(without_stars(cells), scheme, given, seed=seed)
    sampled = choose_users(cells.per_user, MAX_ATTACKED_CELLS, seed=seed)
    file = AttackedFile(table, assumed, _from_items(cells, assumed, seed), sampled)
    if cells.is_graded:
        file = _use_stars(file)
    row = np.empty(len(cells), dtype=np.int32)
    row[cell_of_rows(cells, table)] = np.arange(len(table), dtype=np.int32)
    file = _use_order(file, "row-order", row)
    if cells.time is not None:
        file = _use_order(file, "time", cells.time)
    for column in table.columns if table.columns is not None else ():
        features = (
            typed(column.gather(file.in_sample(row))).rank("dense").cast(pl.Float32).to_numpy()
        )
        file = file.updated(
            f"column:{column.name}", file.guess.log_odds, may_clear=False, features=features
        )
    return file


def _from_items(cells: Cells, assumed: Assumed, seed: int) -> Guess:
    guess = attack_without_stars(cells, assumed.noise, seed=seed)
    if assumed.noise.fakes_mimic:
        return attack_by_rehearsal(guess, assumed.scheme, seed=seed)
    if "no floor" in assumed.caveats:
        # Even fakes stand out on obscure items. Uneven ones may be just the popular items.
        return replace(guess, log_odds=np.full_like(guess.log_odds, np.median(guess.log_odds)))
    return guess


def _use_stars(file: AttackedFile) -> AttackedFile:
    guess, is_marked = use_stars(file.guess, file.assumed.noise, is_calibrated=file.sees_fakes)
    file = replace(file, guess=replace(file.guess, p_like=guess.p_like), is_marked=is_marked)
    features = value_features(guess.cells.of_users(file.sampled))
    return file.updated("values", guess.log_odds, may_clear=file.sees_fakes, features=features)


def _use_order(file: AttackedFile, name: str, position: Ints) -> AttackedFile:
    cells, log_odds = file.guess.cells, file.guess.log_odds
    if (order := telling_order(cells, position)) is None:
        return file.updated(name, log_odds)
    rated = rated_counts(cells, file.assumed.noise)
    log_odds = read_sequence(cells, log_odds, position, order, rated)
    position, order = (
        file.in_sample(position).astype(np.int64),
        np.argsort(np.argsort(file.in_sample(order))),
    )
    # Real events come in bursts and by day, which made-up times seldom copy.
    gaps = np.abs(np.diff(position[order], prepend=0, append=0))
    nearest = np.minimum(gaps[:-1], gaps[1:])[np.argsort(order)]
    features = np.column_stack([position, nearest, position % (86_400 * NANOSECONDS)])
    return file.updated(name, log_odds, may_clear=file.sees_fakes, order=order, features=features)


def compare_files(file: AttackedFile, files: list[AttackedFile]) -> AttackedFile:
    """Use the other releases: cells that come back are real, and fresh flips are more votes."""
    cells, log_odds = file.guess.cells, file.guess.log_odds
    is_calibrated = file.assumed.knows_fill_rate
    votes, voters, is_compared = file.guess.likes.copy(), np.ones(len(cells), np.float32), False
    for other in (each.guess for each in files if each is not file):
        place, has_user = places_across(other.cells, cells)
        is_compared |= bool(has_user.any())
        log_odds = use_overlap(cells, log_odds, other.cells, is_calibrated=is_calibrated)
        votes += np.where(place >= 0, other.likes[place], 0)
        voters += place >= 0
    if not is_compared:
        raise InputError("The masked files share no user, so unmask them one at a time.")
    file = file.updated("repeated-releases", log_odds)
    return replace(file, guess=replace(file.guess, p_like=votes / voters))
