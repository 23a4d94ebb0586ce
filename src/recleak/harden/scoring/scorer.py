"""Score submissions through the audited mechanism, within each team's budget."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from recleak.core.errors import InputError
from recleak.core.settings import Frozen
from recleak.data.loading import TableSource
from recleak.harden.scoring.competition import Competition, Rules, damaged
from recleak.harden.scoring.jackknife import Blocks, pseudo_values
from recleak.harden.scoring.matching import PRIVATE, PUBLIC
from recleak.harden.scoring.reading import read_solution
from recleak.harden.scoring.store import Submission, transaction
from recleak.leaderboard.scoring import score_submission

FINAL_SUBMISSIONS = 2
"""As on Kaggle: room for a safe one and a bold one, and too few to win by luck."""


class BudgetError(InputError):
    """The team may not submit now."""


class Score(Frozen):
    """All that a team may be told about its submission."""

    team: str
    metric: str
    score: float
    submission: int
    remaining: int


def score(competition: str | Path, submission: TableSource, *, team: str) -> Score:
    """Score and record a `submission`: a file or frame of row ids with predictions or items.

    `competition` is the folder that `harden` wrote, and `team` names whose budget is spent.
    A malformed submission raises `InputError`, and a spent budget `BudgetError`. Neither is
    recorded, and neither message depends on the labels.
    """
    folder = Competition.at(competition)
    edition, rules = folder.edition(), folder.read_rules()
    metric, file = rules.metric, read_solution(folder.solution, rules)
    blocks = None if rules.format == 1 else Blocks.read(folder.baseline)
    if blocks and len(blocks.of_row) != len(file.solution.ids):
        raise damaged(folder.solution, "it has lost or gained rows.")
    parts = file.read_submission(submission)
    exact, by_block = {}, {}
    for name, part in parts.items():
        terms = metric.terms(part.answers, part.predictions)
        exact[name] = metric.from_mean(float(terms.mean()))
        if blocks:
            by_block[name] = pseudo_values(metric, terms, part, blocks.of_row)

    with transaction(folder.store) as store:
        if folder.edition() != edition:
            raise InputError(f"{folder.root} was replaced just now. Submit again.")
        team = store.team(team)
        now, earlier = datetime.now(UTC), store.submissions(team)
        _require_budget(team, earlier, rules, now)
        # Noise that a team could replay would hide nothing, so it comes from system entropy.
        shown, state = score_submission(
            rules.mechanism,
            metric,
            parts[PUBLIC].answers,
            parts[PUBLIC].predictions,
            store.state(team),
            np.random.default_rng(),
            private=exact.get(PRIVATE),
            honest=blocks.honest_scores() if blocks else None,
        )
        number = len(earlier) + 1
        entry = Submission(team, number, now, shown, exact[PUBLIC], exact.get(PRIVATE))
        store.record(entry, state, by_block)
    remaining = rules.budget - number
    return Score(team=team, metric=metric.name, score=shown, submission=number, remaining=remaining)


def select(competition: str | Path, submissions: Iterable[int], *, team: str) -> tuple[int, ...]:
    """Choose, by their numbers, the `submissions` of a `team` that count in the final ranking.

    `competition` is the folder that `harden` wrote. This replaces the team's earlier choice, and
    tells it nothing about their scores.
    """
    folder = Competition.at(competition)
    folder.read_rules()
    if not isinstance(submissions, Iterable):
        raise InputError(f"submissions should be a list of numbers, not {submissions!r:.60}.")
    with transaction(folder.store) as store:
        team = store.team(team)
        made, numbers = range(1, len(store.submissions(team)) + 1), list(submissions)
        for number in numbers:
            if number not in made:
                raise InputError(f"Team {team} has no submission {number!r}: it made {len(made)}.")
        chosen = tuple(sorted(set(map(int, numbers))))
        if len(chosen) > FINAL_SUBMISSIONS:
            raise InputError(f"A team may select at most {FINAL_SUBMISSIONS} final submissions.")
        store.select(team, chosen)
    return chosen


def _require_budget(team: str, earlier: list[Submission], rules: Rules, now: datetime) -> None:
    if len(earlier) >= rules.budget:
        raise BudgetError(f"Team {team} has spent its budget of {rules.budget:,} submissions.")
    today = sum(submission.time.date() == now.date() for submission in earlier)
    if rules.per_day is not None and today >= rules.per_day:
        raise BudgetError(
            f"Team {team} has spent its budget of {rules.per_day:,} submissions for today (UTC)."
        )
