"""Rules for what a leaderboard shows. Trials, the audit and the scorer all run these."""

from typing import Any

from recleak.core.errors import InputError
from recleak.leaderboard.mechanisms.base import Attempt, Disclosure, Mechanism
from recleak.leaderboard.mechanisms.ladder import FreeLadder, Ladder, NoisyLadder
from recleak.leaderboard.mechanisms.rounded import Rounded, Truncated
from recleak.leaderboard.mechanisms.thresholdout import Thresholdout

__all__ = ["MECHANISMS", "Attempt", "Disclosure", "Mechanism", "make_mechanism"]

MECHANISMS: dict[str, type[Mechanism]] = {
    kind.name: kind for kind in (Rounded, Truncated, Thresholdout, Ladder, FreeLadder, NoisyLadder)
}


def make_mechanism(name: str, **options: Any) -> Mechanism:
    """A leaderboard's rule for what to show.

    `name` and the options are those of `ProbeSettings.mechanism`, such as `ladder` with `eta`.
    Options that are None take their defaults.

    >>> make_mechanism("ladder", eta=0.01, decimals=None).as_settings()
    {'name': 'ladder', 'eta': 0.01}
    """
    if name not in MECHANISMS:
        raise InputError(f"There is no mechanism {name!r}. Choose from {', '.join(MECHANISMS)}.")
    given = {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - MECHANISMS[name].model_fields.keys():
        takers = [other for other, kind in MECHANISMS.items() if option in kind.model_fields]
        hint = f" It belongs to {' and '.join(takers)}." if takers else ""
        raise InputError(f"The {name} mechanism has no setting {option}.{hint}")
    return MECHANISMS[name](**given)
