"""What a leaderboard shows, and what an attacker may submit to it, in plain words."""

from recleak.leaderboard.description import Budget
from recleak.leaderboard.mechanisms import Mechanism
from recleak.report.text import counted

_IF_BETTER = "a new score only if it beats the team's best by"
_SHOWN = {
    "rounded": "scores rounded to {decimals}",
    "truncated": "scores cut off after {decimals}",
    "ladder": _IF_BETTER + " {eta:g}",
    "ladder-free": _IF_BETTER + " more than luck would",
    "ladder-noisy": _IF_BETTER + " {eta:g}, with random noise of {noise:g}",
    "thresholdout": "exact scores, unless they are more than {threshold:g} better than the "
    "private rows confirm",
}


def shown_by(mechanism: Mechanism) -> str:
    """Completes "The board shows ...".

    >>> from recleak.leaderboard.mechanisms import make_mechanism
    >>> shown_by(make_mechanism("ladder", eta=0.01))
    "a new score only if it beats the team's best by 0.01"
    """
    if mechanism.name not in _SHOWN:
        return f"scores under {mechanism.describe()}"
    settings = mechanism.model_dump()
    if "decimals" in settings:
        settings["decimals"] = counted(settings["decimals"], "decimal")
    return _SHOWN[mechanism.name].format(**settings)


def submissions(budget: Budget) -> str:
    count = counted(budget.queries, "submission")
    return count if budget.accounts == 1 else f"{count} from {budget.accounts:,} accounts"
