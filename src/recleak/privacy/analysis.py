"""The formulas of Okkalioglu, Koc and Polat (sections 4 and 5.1), with their misprints mended.

Rates are fractions. `shown` counts the filled cells of a masked row or column.
"""

import numpy as np
from scipy.special import entr, gammaln

from recleak.core.arrays import Floats, Numbers
from recleak.core.errors import InputError


def estimate_real(shown: Numbers, length: int, beta: Floats | float) -> Floats:
    """How many cells of a masked row or column are real: (shown - length beta) / (1 - beta).

    A row's length is the number of items, which gives m_i of section 4.1. A column's is the
    number of users, which gives n_users of section 5.1; there the paper prints the number of items.

    >>> estimate_real(np.array([263.6]), 1682, 0.1).round()
    array([106.])
    """
    return np.asarray(np.clip((shown - length * beta) / (1 - beta), 0, shown))


def narrowed_beta(
    shown: Numbers, n_items: int, beta_max: float, least_real: Numbers | int = 2
) -> Floats:
    """The highest beta that a user can have drawn, if `least_real` of her cells are real (4.1)."""
    most_fakes = np.maximum(shown - least_real, 0)
    return np.asarray(
        np.minimum(most_fakes / np.maximum(n_items - shown + most_fakes, 1), beta_max)
    )


def least_real_in_ratio(likes: Numbers, dislikes: Numbers) -> Floats:
    """1 + max(k, 1/k) real ratings, where fakes keep the ratio k and both values are real (4.1)."""
    fewer, more = np.minimum(likes, dislikes), np.maximum(likes, dislikes)
    return np.asarray(np.where(fewer > 0, 1 + more / np.maximum(fewer, 1), 1))


def log10_chance_of_real_set(shown: Numbers, real: Numbers) -> Floats:
    """The chance of picking all of a user's real cells at random, 1 in C(m_f, m_i), as a log."""
    return np.asarray(
        (gammaln(real + 1) + gammaln(shown - real + 1) - gammaln(shown + 1)) / np.log(10)
    )


def reconstruction_probability(theta: float, shown_rate: float, groups: int = 1) -> float:
    """Equations 1 and 2: the chance that a shown like is true, in all M groups at once.

    `shown_rate` is p(Y), the share of likes after masking.

    >>> round(reconstruction_probability(0.65, 0.5, groups=3), 4)
    0.2746
    """
    if theta == 0.5 or not min(theta, 1 - theta) <= shown_rate <= max(theta, 1 - theta):
        raise InputError(
            "Equation 1 needs a theta other than 0.5, and p(Y) between it and 1 - theta."
        )
    return (
        (theta**2 + theta * shown_rate - theta) / (2 * theta * shown_rate - shown_rate)
    ) ** groups


def privacy_level(theta: float, shown_rate: float, groups: int = 1) -> float:
    """100 (1 - p), equation 1 of section 2, where p is the reconstruction probability."""
    return 100 * (1 - reconstruction_probability(theta, shown_rate, groups))


def shown_like_rate(theta: float, like_rate: float) -> float:
    """p(Y), from p(X)."""
    return theta * like_rate + (1 - theta) * (1 - like_rate)


def mutual_information(theta: float, like_rate: float = 0.5) -> float:
    """The bits that one shown value tells of a lone rating: 1 - h(theta) for a fair one (4.2)."""
    return _entropy(shown_like_rate(theta, like_rate)) - _entropy(theta)


def group_information(theta: float, size: float) -> float:
    """The bits that a group of `size` fair ratings gives away. One coin hides at most one."""
    return size - _entropy(theta)


def _entropy(probability: float) -> float:
    return float((entr(probability) + entr(1 - probability)) / np.log(2))
