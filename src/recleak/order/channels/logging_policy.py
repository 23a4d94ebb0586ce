"""What the recommender showed after a row."""

from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Ints
from recleak.core.measurement import Unmeasured
from recleak.models.baselines.base import Baseline
from recleak.models.logging_knn.recommender import Policy
from recleak.models.logging_policy.features import PolicyFeatures
from recleak.models.logging_policy.knn_evidence import knn_evidence
from recleak.order.channels.alignment import merged_places
from recleak.order.channels.base import Channel, Features
from recleak.order.channels.ids import row_numbers
from recleak.order.channels.sequence import Numbering
from recleak.order.remedies import TIME_REMEDIES
from recleak.tasks import Public

_FEWEST_TRAINING_ROWS = 100
_SAME_CLOCK = 0.9


@dataclass(eq=False)
class LoggingPolicyChannel(Channel):
    """`neighbours` and `exploration` describe Shirali's k-NN. Unless given, they are fitted."""

    neighbours: int | None = None
    exploration: float | None = None
    replays_knn: bool = True

    name = "logging-policy"
    remedies = TIME_REMEDIES

    def obstacle(self, public: Public) -> Unmeasured | None:
        if len(public.train) >= _FEWEST_TRAINING_ROWS:
            return None
        reason = f"Modelling a recommender takes at least {_FEWEST_TRAINING_ROWS} training rows."
        return Unmeasured("inconclusive", reason)

    def features(self, public: Public, baseline: Baseline, seed: int) -> Features:
        parts, clocks = (public.train, public.test, baseline), _clocks(public, seed)
        learnt = [PolicyFeatures(*parts, clock) for clock in clocks]
        features = Features(
            [column for each in learnt for column in each.reactions(seed)],
            ordinary=[column for each in learnt for column in each.circumstances()],
            trees=False,
        )
        if not self.replays_knn:
            return features
        knn = knn_evidence(
            *parts, clocks[0], neighbours=self.neighbours, exploration=self.exploration, seed=seed
        )
        return features if knn is None else features + Features([knn.log_odds], details=knn.policy)

    def null(self, public: Public, rng: np.random.Generator) -> Public:
        return public.shuffled("time", rng).shuffled("position", rng).shuffled("row_id", rng)

    def for_null(self, attack: Features) -> Channel:
        """A null that chose another k by luck would differ by more than any order explains."""
        if isinstance(policy := attack.details, Policy):
            return LoggingPolicyChannel(policy.neighbours, policy.exploration)
        return LoggingPolicyChannel(replays_knn=False)


def _clocks(public: Public, seed: int) -> list[Ints]:
    """Each row's rank by time. Where times are equal or missing, its place or its id may tell."""
    places = public.train.position, public.test.position
    numberings = [Numbering("position", *places, public.one_file), row_numbers(public)]
    clocks: list[Ints] = []
    for rows in numberings:
        if rows is not None and rows.train is not None:
            keys = rows.train, rows.test
            place = np.r_[keys] if rows.shared else merged_places(keys, public.user, seed=seed)
            clock = np.argsort(np.lexsort([place] if public.time is None else [place, public.time]))
            if not clocks or np.mean(clock == clocks[0]) < _SAME_CLOCK:
                clocks.append(clock)
    return clocks
