"""The formulas of Okkalioglu, Koc and Polat (sections 4 and 5.1), with their misprints mended.

Rates are fractions. `shown` counts the filled cells of a masked row or column.
"""

import numpy as np

from recleak.core.arrays import Floats, Numbers


def real_per_user(shown: Numbers, n_items: int, beta: Floats | float) -> Floats:
    """m_i = (m_f - m beta) / (1 - beta): how many items a user really rated (section 4.1)."""
    return np.asarray(np.clip((shown - n_items * beta) / (1 - beta), 0, shown))
