"""A competition with its hidden labels: it runs attacks and judges what they gained."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator
from recleak.data.ratings import Ratings
from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Mechanism
from recleak.metrics import Answers, Metric
from recleak.metrics.comparison import linearised
from recleak.metrics.losses import ErrorRate
from recleak.probe.attacks import ProbingAttack
from recleak.probe.attacks.voting import VotingAttack
from recleak.probe.boards import SimulatedBoard
from recleak.probe.error_curves import trial_batches
from recleak.probe.lists import RankedLists
from recleak.probe.packed_boards import ErrorBoards, unpack
from recleak.probe.partition import Partition
from recleak.probe.prior import Grouping, Prior
from recleak.probe.running_scores import running_score_for
from recleak.probe.view import FinalSubmission, View

Aim: TypeAlias = Literal["public", "private", "checks"]
"""A gain on the public rows; on the private ones; or on those, from scores of those."""

_ROWS_A_UNIT, _MOST_TRIALS_A_UNIT = 100_000, 8
"""Trials on few rows spend their time in Python, where threads would only take turns."""


class Outcomes(NamedTuple):
    """One value for each trial. Gains are positive where the attacker wins."""

    gain: Floats
    """On the rows that are aimed at."""
    other_gain: Floats
    """On the rest. NaN where they cannot be scored."""
    certain: Floats
    """The share of the scored labels that the attacker deduced, and rightly."""
    luck: Floats
    """The standard error of a gain on the private rows, where a blind change may also gain."""
    opposite: Floats
    """What the opposite change gains there. It pays where a group's total is fixed."""


@dataclass(frozen=True, eq=False)
class Contest:
    """Rows in time order, or lists with their candidates best first."""

    rows: Ratings
    metric: Metric
    answers: Answers
    prior: Prior
    parts: Partition
    groupings: tuple[Grouping, ...] = ()
    lists: RankedLists | None = None
    sampled: float = 1.0
    """The share of the real test part that this is."""
    aim: Aim = "public"
    policy: Floats | None = None

    @cached_property
    def honest(self) -> Floats:
        """What one would submit without probing. With no model, that is the best constant."""
        labels = self.answers.labels
        return self.prior.mean if self.prior.trained else np.full(len(labels), labels.mean())

    def view(self, mechanism: Mechanism, budget: Budget, public: Bools | None = None) -> View:
        """The public rows are granted where they are easily guessed, or are not the aim."""
        public = self.parts.public(0, 0) if public is None else public
        scored, aimed_at = self._roles(public)
        view = View(
            rows=self.rows,
            metric=self.metric,
            prior=self.prior,
            groupings=self.groupings,
            lists=self.lists,
            public_rows=int(scored.sum()),
            disclosure=mechanism.disclosure(int(scored.sum())),
            budget=budget,
            scored=float(scored.mean()),
            policy=self.policy,
        )
        if self.aim == "public" and not self._is_easily_guessed:
            return view
        query = slice(None) if self.lists is None else self.lists.query
        return replace(view, scored=1.0 * scored[query], at_stake=1.0 * aimed_at[query])

    def board(
        self, mechanism: Mechanism, budget: Budget, scored: Bools, rng: np.random.Generator
    ) -> SimulatedBoard:
        answers, places = self.answers.take(scored)
        place = np.full(len(self.answers.labels), -1)
        place[places] = np.arange(len(places))
        running = running_score_for(self.metric)(self.metric, answers)
        return SimulatedBoard(mechanism, running, place, budget, rng)

    def play(
        self,
        attack: ProbingAttack,
        mechanism: Mechanism,
        budget: Budget,
        *,
        trials: int,
        seed: int,
        first: int = 0,
        other: bool = True,
    ) -> Outcomes:
        """Independent trials. With one seed, all attacks meet the same public rows.

        Without `other`, the rows that are not aimed at may be left unscored.
        """
        is_plain = isinstance(self.metric, ErrorRate) and self.aim == "public"
        if isinstance(attack, VotingAttack) and is_plain:
            work = partial(self._play_together, attack, mechanism, budget, seed)
            batches = trial_batches(range(first, first + trials), len(self.rows))
        else:
            work = partial(self._play_in_turn, attack, mechanism, budget, seed, other)
            most = min(_ROWS_A_UNIT // len(self.prior.mean), _MOST_TRIALS_A_UNIT)
            batches = trial_batches(range(first, first + trials), len(self.rows), most=most)
        results = parallel_map(work, batches, label=f"Probing with {attack.name}")
        return Outcomes(*np.concatenate(results).T)

    def _play_in_turn(
        self,
        attack: ProbingAttack,
        mechanism: Mechanism,
        budget: Budget,
        seed: int,
        other: bool,
        trials: range,
    ) -> Floats:
        judged = []
        for trial in trials:
            public = self.parts.public(seed, trial)
            view, (scored, aimed_at) = self.view(mechanism, budget, public), self._roles(public)
            board = self.board(mechanism, budget, scored, generator(seed, "board", trial))
            final = attack.run(view, board, generator(seed, "attack", trial))
            judged.append(self._judge(view, final, aimed_at, ~aimed_at & other))
        return np.array(judged)

    def _play_together(
        self, attack: VotingAttack, mechanism: Mechanism, budget: Budget, seed: int, trials: range
    ) -> Floats:
        public = np.array([self.parts.public(seed, trial) for trial in trials])
        liked = self.answers.labels > 0
        boards = ErrorBoards(mechanism, liked, public, budget, seed=seed, first=trials.start)
        *_, majority = attack.votes(boards, boards.draws)
        wrong = unpack(majority)[:, : len(liked)] != liked
        mended = self.metric.terms(self.answers, self.honest).astype(np.int8) - wrong
        with np.errstate(invalid="ignore"):
            gains = [(mended * part).sum(axis=1) / part[0].sum() for part in (public, ~public)]
        return np.column_stack([*gains, np.zeros((len(public), 3))])

    @cached_property
    def _is_easily_guessed(self) -> bool:
        """Whether the owner's public rows are whole groups, or one block of time."""
        groupings = self.groupings if self.lists is None else ()
        is_grouped = any(self.parts.keeps_whole(grouping.code) for grouping in groupings)
        return is_grouped or self.parts.is_block(self.rows.time)

    def _roles(self, public: Bools) -> tuple[Bools, Bools]:
        """The queries that are scored, and those that are aimed at."""
        return (
            ~public if self.aim == "checks" else public,
            ~public if self.aim != "public" else public,
        )

    def _judge(
        self, view: View, final: FinalSubmission, aimed_at: Bools, rest: Bools
    ) -> tuple[float, ...]:
        certain, levels = 0.0, self.prior.levels
        if final.certain is not None:
            error = np.abs(final.predictions.clip(*levels[[0, -1]]) - self.answers.labels)
            certain = (final.certain & (error < np.diff(levels).min() / 2))[aimed_at].mean()
        if self.aim == "public":
            gain, other = (self._gain(final.predictions, part) for part in (aimed_at, rest))
            return gain, other, certain, 0.0, 0.0
        if not self.parts.can_score(aimed_at):
            return np.nan, np.nan, certain, np.nan, np.nan
        metric, (answers, places) = self.metric, self.answers.take(aimed_at)
        before, after = (
            linearised(metric, metric.terms(answers, each[places]))
            for each in (self.honest, final.predictions)
        )
        opposite = view.predictions(2 * self.honest - final.predictions)[places]
        gain, opposite_gain = (
            metric.gain(before.mean(), score)
            for score in (after.mean(), metric.score(answers, opposite))
        )
        return gain, np.nan, certain, (after - before).std() / len(after) ** 0.5, opposite_gain

    def _gain(self, predictions: Floats, part: Bools) -> float:
        if not self.parts.can_score(part):
            return np.nan
        answers, places = self.answers.take(part)
        scores = (self.metric.score(answers, each[places]) for each in (self.honest, predictions))
        return self.metric.gain(*scores)
