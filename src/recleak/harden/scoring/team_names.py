"""Which names stand for the same team."""

import unicodedata
from collections.abc import Iterable

from recleak.core.errors import InputError

_LONGEST_NAME = 100


def find_team(name: str, teams: Iterable[str]) -> str:
    """The team that a name stands for, in any case or Unicode spelling, or else a new one.

    Older stores may hold teams that differ only so, and each of those answers to its exact name.

    >>> find_team("team  a", ["Team A", "Team B"])
    'Team A'
    """
    name = " ".join(name.split()) if isinstance(name, str) else ""
    if not (0 < len(name) <= _LONGEST_NAME and name.isprintable()):
        raise InputError(f"A team's name is 1 to {_LONGEST_NAME} printable characters.")
    alike = sorted(team for team in teams if _folded(team) == _folded(name))
    if len(alike) > 1 and name not in alike:
        raise InputError(f"{name!r} could be any of {alike!a}. Spell it as they do.")
    return alike[0] if len(alike) == 1 else name


def _folded(name: str) -> str:
    """Unicode's compatibility caseless form (section 3.13 of the standard)."""
    once = unicodedata.normalize("NFKD", unicodedata.normalize("NFD", name).casefold())
    return " ".join(unicodedata.normalize("NFKD", once.casefold()).split())
