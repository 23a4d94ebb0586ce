"""Ways to learn hidden labels from leaderboard scores."""

from recleak.probe.attacks.base import ProbingAttack
from recleak.probe.attacks.bayes import Bayes, BayesGroups
from recleak.probe.attacks.boosting import Boosting, Majority
from recleak.probe.attacks.climb import Climb
from recleak.probe.attacks.coin_weighing import CoinWeighing, SubsetSums
from recleak.probe.attacks.digits import Digits
from recleak.probe.attacks.groups import Groups
from recleak.probe.attacks.halves import Halves
from recleak.probe.attacks.hits import HitDecoding
from recleak.probe.attacks.list_groups import ListGroups
from recleak.probe.attacks.postboost import PostBoost
from recleak.probe.attacks.wboost import WBoost

__all__ = ["ATTACKS", "AUTO", "ProbingAttack"]

AUTO = "auto"

ATTACKS: dict[str, type[ProbingAttack]] = {
    kind.name: kind
    for kind in (
        CoinWeighing,
        SubsetSums,
        Digits,
        Bayes,
        Climb,
        Groups,
        BayesGroups,
        HitDecoding,
        Halves,
        ListGroups,
        Majority,
        Boosting,
        WBoost,
        PostBoost,
    )
}
