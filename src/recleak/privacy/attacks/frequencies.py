"""Tell whether a person was in the data behind a release that was drawn from a model.

No row is hers, but the model was fitted to her too: her items, and her pairs of items, are a little
commoner in the release than in the population (Homer et al. 2008). The attacker knows her whole
history, and a reference sample of the population.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from recleak.core.arrays import Floats
from recleak.models.item_neighbours import gram, popular_items
from recleak.privacy.cells import Cells

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SMOOTHING = (0.5, 4.0)
"""In people, added to each count: with little the rare items decide, and with more the others."""
_WHITENING_PEOPLE = 30
"""This over the size of the reference is added to each variance, as many are measured badly."""
_MOST_ITEMS = 2000


def moment_features(histories: Cells, release: Cells, reference: Cells) -> tuple[Floats, Floats]:
    """People by features: how far the release's mean and its covariance lean each one's way.

    They are whitened by the population's covariance. That gives every direction of taste an equal
    say, so what is peculiar to a person counts most. Also returns how long and how unusual each
    history is, which moves those features whether or not she was in the data.
    """
    # An item that the release leaves out would drown the signal in those that it shows.
    head = popular_items(
        release.per_item, min(_MOST_ITEMS, int(np.count_nonzero(release.per_item)))
    )
    (centre, usual), (mean, shown) = (
        _moments(each.matrix()[:, head]) for each in (reference, release)
    )
    mine = histories.matrix()[:, head].toarray()
    ridge = np.eye(len(head), dtype=np.float32) * (_WHITENING_PEOPLE / reference.n_users)
    direction = np.linalg.solve(usual + ridge, (mine - centre).T).T
    distance = np.sqrt(np.vecdot(direction, mine - centre) + 1e-9)
    direction /= distance[:, None]
    spread, usual_spread = (np.vecdot(direction @ each, direction) for each in (shown, usual))
    known = np.log1p(mine.sum(axis=1))
    traits = [usual_spread, np.log1p(distance), known, known**2, np.log(histories.per_user)]
    return np.column_stack([direction @ (mean - centre), spread]), np.column_stack(traits)


def count_features(histories: Cells, release: Cells, reference: Cells) -> Floats:
    """People by features: Homer's statistic on her items and values, and what is missing."""
    shown, usual = release.per_item[histories.item], reference.per_item[histories.item]
    is_shown, scale = shown > 0, release.n_users / reference.n_users
    terms = [~is_shown / (usual + 1)]
    for smoothing in _SMOOTHING:
        terms.append(is_shown * (shown - usual * scale) / (shown + (usual + smoothing) * scale))
    lean, usual_lean = (
        cells.sum_by_item(cells.signs) / (cells.per_item + max(_SMOOTHING))
        for cells in (release, reference)
    )
    surplus = (lean - usual_lean)[histories.item] * histories.signs
    terms.append(release.has_values * is_shown * surplus)
    totals = np.column_stack([histories.sum_by_user(term) for term in terms])
    return np.hstack([totals / histories.per_user[:, None] ** power for power in (0.5, 1)])


def _moments(matrix: "csr_array[Any]") -> tuple[Floats, Floats]:
    """The mean of the rows, and their covariance."""
    mean = (matrix.sum(axis=0) / matrix.shape[0]).astype(np.float32)
    return mean, gram(matrix) / matrix.shape[0] - np.outer(mean, mean)
