"""What the value of an id says beyond its identity, and what a pair of ids looks up."""

import numpy as np

from recleak.core.arrays import Bools, Floats, Ints
from recleak.models.honest.folds import event_codes, is_cold
from recleak.models.honest.model import HonestModel
from recleak.models.honest.outcome import target_values
from recleak.order.channels.clues import Clues
from recleak.order.channels.features import Features
from recleak.order.channels.sequence import sequence_clues
from recleak.order.line import Line, Window
from recleak.order.release import Release, id_numbers

_NEAR_IDS = (2, 10, 50)


def id_clues(release: Release, model: HonestModel, seed: int) -> Clues:
    clues = Clues(answers=_copied_answers(release, model))
    if release.row_ids is not None:
        clues += sequence_clues(release, release.row_ids, model, seed)
    for kind, codes, ids, other in (
        ("user", release.user, release.train.user_ids, release.item),
        ("item", release.item, release.train.item_ids, release.user),
    ):
        numbers = id_numbers(ids)
        rank = np.argsort(np.argsort(numbers))[codes]
        cold = is_cold(*np.split(codes, [len(release.train)]))
        clues += Clues(
            _features(rank, numbers[codes], other, model, seed),
            _guesses(kind, rank[-len(cold) :], numbers[codes[-len(cold) :]], cold, seed),
        )
    return clues


def _features(rank: Ints, number: Ints, other: Ints, model: HonestModel, seed: int) -> list[Floats]:
    overall = Features(model, Line(rank, seed=seed))
    within_other = Features(model, Line(rank, other, seed=seed))
    # Each side is taken apart, so that no window holds the id's own rows.
    sides: list[Window] = [
        side(width)
        for width in _NEAR_IDS
        for side in (overall.line.within_last, overall.line.within_next)
    ]
    company, surprises = overall.company(*sides), overall.surprises(*sides)
    return [
        *np.add(company[::2], company[1::2]),
        *np.add(surprises[::2], surprises[1::2]),
        *overall.plain(overall.line.progress),
        *within_other.surprises(*map(within_other.line.around, (1, 8))),
        *((number[model.asked] % base).astype(np.float32) for base in (2, 10)),
    ]


def _guesses(kind: str, rank: Ints, number: Ints, cold: Bools, seed: int) -> dict[str, Floats]:
    """Ids may have been given out by test outcome. Cold ones, often numbered apart, tell most."""
    guesses: dict[str, Floats] = {}
    for name, rows in ((f"{kind} ids", np.ones_like(cold)), (f"the ids of cold {kind}s", cold)):
        if rows.any():
            line = Line(rank[rows], seed=seed)
            for aspect, column in (
                ("order", line.progress[line.place]),
                ("parity", number[rows] % 2),
            ):
                guess = guesses[f"the {aspect} of {name}"] = np.zeros(len(rank))
                guess[rows] = column - column.mean()
    return guesses


def _copied_answers(release: Release, model: HonestModel) -> Floats | None:
    events = event_codes(release.train, release.test)
    in_training, in_test = np.split(events, [len(release.train)])
    copies = np.bincount(in_training, minlength=len(events))[in_test]
    if not copies.any():
        return None
    labels = target_values(release.train, model.learner.outcome.target)
    totals = np.bincount(in_training, labels, minlength=len(events))[in_test]
    return np.where(copies > 0, totals / np.maximum(copies, 1), np.nan)
