"""What each scheme does, and what can be proven of it."""

import math

from recleak.privacy.cells import Cells
from recleak.privacy.schemes import Ldp, Scheme
from recleak.report.wording.terms import MASKINGS

_MEANINGLESS_EPSILON = 10
"""It lets a suspicion of one in a hundred become a certainty of more than 99%."""


def method(scheme: Scheme) -> str:
    """The scheme with its settings, and what it does."""
    return f"{scheme}, which {MASKINGS[scheme.name]}" if scheme.name in MASKINGS else str(scheme)


def guarantee(scheme: Scheme, truth: Cells) -> str:
    if scheme.invents_users:
        return (
            f"The masking is {method(scheme)}. That the model hides them is measured, not proven: "
            "it has no epsilon."
        )
    if not isinstance(scheme, Ldp):
        return (
            "Nothing is proven of this masking: it has no finite epsilon. It keeps every real row, "
            "so a missing row proves that the user does not have that item."
        )
    epsilon, most = scheme.epsilon, scheme.epsilon * float(truth.per_user.max())
    proven = (
        f"Proven: epsilon is {epsilon:g} for one cell, which is one user and one item. An "
        f"attacker's odds on any fact about it can grow {_factor(epsilon)} times. Over a user's "
        f"cells, epsilon adds up: to {most:,.0f} for the most active user, which lets the odds "
        f"grow {_factor(most)} times."
    )
    if most > _MEANINGLESS_EPSILON:
        proven += " That is no protection for a person: rely on the measured findings instead."
    return f"{proven} The lists of users and of items count as public."


def _factor(epsilon: float) -> str:
    if epsilon > _MEANINGLESS_EPSILON:
        return f"10^{epsilon / math.log(10):,.0f}"
    return f"{math.exp(epsilon):,.{1 if epsilon < 3 else 0}f}"
