"""Ways to learn hidden labels from leaderboard scores."""

from recleak.core.errors import InputError
from recleak.probe.attacks.base import Attack
from recleak.probe.attacks.bayes import Bayes
from recleak.probe.attacks.boosting import Boosting
from recleak.probe.attacks.climb import Climb
from recleak.probe.attacks.coins import Coins
from recleak.probe.attacks.digits import Digits
from recleak.probe.attacks.majority import Majority
from recleak.probe.attacks.postboost import PostBoost
from recleak.probe.attacks.subset_sums import SubsetSums
from recleak.probe.attacks.wboost import WBoost

__all__ = ["ATTACKS", "AUTO", "Attack", "check_attack_name"]

AUTO = "auto"

ATTACKS: dict[str, type[Attack]] = {
    kind.name: kind
    for kind in (Coins, SubsetSums, Digits, Bayes, Climb, Majority, Boosting, WBoost, PostBoost)
}


def check_attack_name(name: str) -> None:
    if name != AUTO and name not in ATTACKS:
        raise InputError(f"There is no attack {name!r}. Choose from {AUTO}, {', '.join(ATTACKS)}.")
