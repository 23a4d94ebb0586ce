"""The public board and the final ranking."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.errors import InputError
from recleak.core.exhibits import Cell, Table
from recleak.core.intervals import Estimate, grouped_mean
from recleak.core.settings import Frozen
from recleak.harden.scoring.competition import Competition
from recleak.harden.scoring.jackknife import exceeds
from recleak.harden.scoring.matching import PRIVATE
from recleak.harden.scoring.store import Store, Submission, transaction
from recleak.metrics import Metric, get_metric


class Standing(Frozen):
    """A team's place. The fields that may be None belong to the final ranking."""

    rank: int
    team: str
    score: float
    submissions: int
    counted: int | None = None
    """The number of the submission that counts."""
    interval: Estimate | None = None
    possible_ranks: tuple[int, int] | None = None
    """The best and worst rank that the team could have on other users, with 95% confidence."""


class Ranking(Frozen):
    """Teams from best to worst. Equal scores share a rank."""

    metric: str
    final: bool
    standings: tuple[Standing, ...]

    def table(self) -> Table:
        columns: dict[str, list[Cell]] = {
            "Rank": [standing.rank for standing in self.standings],
            "Team": [standing.team for standing in self.standings],
            get_metric(self.metric).label: [f"{standing.score:.6g}" for standing in self.standings],
        }
        note = "" if self.standings else "No team has submitted yet."
        if self.final:
            columns["Submission"] = [f"{s.counted} of {s.submissions}" for s in self.standings]
        else:
            columns["Submissions"] = [standing.submissions for standing in self.standings]
        if any(standing.interval for standing in self.standings):
            intervals = [standing.interval for standing in self.standings]
            columns["95% interval"] = [i and f"{i.low:.4f} to {i.high:.4f}" for i in intervals]
            ranks = [standing.possible_ranks for standing in self.standings]
            columns["Could rank"] = [r and " to ".join(map(str, sorted(set(r)))) for r in ranks]
            note = "Where a team could rank in several places, the data cannot tell those apart."
        return Table(
            title="Final ranking, on the private rows" if self.final else "Public board",
            columns=tuple(columns),
            rows=tuple(zip(*columns.values(), strict=True)),
            note=note,
        )


def board(competition: str | Path, *, final: bool = False) -> Ranking:
    """Rank the teams in the folder `competition` by the best score that each was shown.

    With `final`, rank by the private score: the better of the submissions that a team selected,
    or else that of its submission with the best exact public score. That tells about the labels,
    so publish it only when the competition is over.
    """
    folder = Competition.at(competition)
    metric = folder.read_rules().metric
    with transaction(folder.store) as store:
        teams = store.by_team()
        standings = _final(store, teams, metric) if final else _public(teams, metric)
    ranked = sorted(standings, key=lambda standing: standing.rank)
    return Ranking(metric=metric.name, final=final, standings=tuple(ranked))


def best_in_public(submissions: list[Submission], metric: Metric) -> Submission:
    """The earliest of those with the best exact public score."""
    return max(submissions, key=lambda submission: metric.sign * submission.public)


def _private_score(submission: Submission) -> float:
    if submission.private is None:
        raise InputError("This competition has no private rows.")
    return submission.private


def _public(teams: Mapping[str, list[Submission]], metric: Metric) -> list[Standing]:
    shown = ([submission.shown for submission in made] for made in teams.values())
    scores = [(max if metric.higher_is_better else min)(values) for values in shown]
    return [
        Standing(rank=rank, team=team, score=score, submissions=len(teams[team]))
        for team, score, rank in zip(teams, scores, _ranks(scores, metric), strict=True)
    ]


def _final(store: Store, teams: Mapping[str, list[Submission]], metric: Metric) -> list[Standing]:
    counted = []
    for team, made in teams.items():
        selected = [made[number - 1] for number in store.selected(team)]
        finalists = selected or [best_in_public(made, metric)]
        counted.append(max(finalists, key=lambda entry: metric.sign * _private_score(entry)))
    ranks = _ranks([_private_score(entry) for entry in counted], metric)
    blocks = {entry.team: found[PRIVATE] for entry in counted if (found := store.blocks(entry))}
    possible = _possible_ranks(blocks, metric, len(counted))
    return [
        Standing(
            rank=rank,
            team=entry.team,
            score=_private_score(entry),
            submissions=len(teams[entry.team]),
            counted=entry.number,
            interval=grouped_mean(blocks[entry.team], None) if entry.team in blocks else None,
            possible_ranks=possible.get(entry.team),
        )
        for entry, rank in zip(counted, ranks, strict=True)
    ]


def _ranks(scores: list[float], metric: Metric) -> list[int]:
    # Equal scores that were summed in another order may differ in their last digits.
    losses = np.round(-metric.sign * np.array(scores), 12)
    return [int(better) + 1 for better in np.searchsorted(np.sort(losses), losses)]


def _possible_ranks(
    blocks: Mapping[str, Floats], metric: Metric, teams: int
) -> dict[str, tuple[int, int]]:
    """A rank lies below all rivals that are surely better, and above all that are surely worse."""
    merits, tests = metric.sign * np.array(list(blocks.values())), 2 * max(teams - 1, 1)
    return {
        team: (
            1 + int(exceeds(merits - own, tests=tests).sum()),
            teams - int(exceeds(own - merits, tests=tests).sum()),
        )
        for team, own in zip(blocks, merits, strict=True)
    }
