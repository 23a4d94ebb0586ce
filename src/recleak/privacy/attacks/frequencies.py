"""Tell whether a person was in the data behind a release that was drawn from a model.

No row is hers, but the model was fitted to her too: her items, and her pairs of items, are a little
commoner in the release than among other people (Homer et al. 2008). The attacker knows her whole
history, and a reference sample of people who were not in the data.
"""

import numpy as np

from recleak.core.arrays import Floats
from recleak.models.item_neighbours import popular_items
from recleak.models.svd import truncated_svd, unit_rows
from recleak.privacy.cells import Cells

_SMOOTHING = (0.5, 4.0)
"""In people, added to each count: with little the rare items decide, and with more the others."""
_DEPTHS = np.array([1, 4, 8, 16, 32])
"""The ranks at which the release's model is imitated, since its own is unknown."""
_MOST_ITEMS, _MOST_ROWS, _MOST_REFERENCES = 1500, 6000, 1200


def frequency_features(histories: Cells, release: Cells, reference: Cells) -> Floats:
    """People by features: how well each fits the release, and how well the reference."""
    features = [np.log(histories.per_user), *_of_counts(histories, release, reference)]
    # An item that the release leaves out would drown the signal in those that it shows.
    head = popular_items(
        release.per_item, min(_MOST_ITEMS, int(np.count_nonzero(release.per_item)))
    )
    mine, rows, others = (
        cells.matrix()[:limit, head].toarray()
        for cells, limit in (
            (histories, None),
            (release, _MOST_ROWS),
            (reference, _MOST_REFERENCES),
        )
    )
    rate = rows.mean(axis=0)
    scale = (rate * (1 - rate) + 0.01) ** -0.5
    for centre, weight in ((0.0, np.ones_like(scale)), (0.0, scale), (rate, scale)):
        vectors = (unit_rows((matrix - centre) * weight) for matrix in (mine, rows, others))
        features += _of_directions(next(vectors), next(vectors), next(vectors))
    return np.column_stack(features)


def _of_counts(histories: Cells, release: Cells, reference: Cells) -> list[Floats]:
    """Homer's statistic on her items, and on their values."""
    shown, usual = release.per_item[histories.item], reference.per_item[histories.item]
    features: list[Floats] = []
    is_shown, scale = shown > 0, release.n_users / reference.n_users
    terms = [~is_shown / (usual + 1)]
    for smoothing in _SMOOTHING:
        terms += [is_shown * np.log(count + smoothing) for count in (shown, usual)]
        terms.append(is_shown * (shown - usual * scale) / (shown + (usual + smoothing) * scale))
    for cells, count in ((release, shown), (reference, usual)):
        alike = cells.sum_by_item(cells.signs)[histories.item] * histories.signs
        terms.append(release.has_values * is_shown * alike / (count + max(_SMOOTHING)))
    for total in map(histories.sum_by_user, terms):
        features += [total / histories.per_user, total / np.sqrt(histories.per_user)]
    return features


def _of_directions(mine: Floats, rows: Floats, others: Floats) -> list[Floats]:
    """For unit vectors of the targets, the release and the reference."""
    basis = truncated_svd(rows, _DEPTHS[-1], np.random.default_rng(0), steps=3).vectors
    latent = mine @ basis
    features = [np.cumsum(latent**2, axis=1)[:, _DEPTHS - 1]]
    for matrix in (rows, others):
        cosine = mine @ matrix.T
        # The mean of a power of the cosines compares how often items, pairs and triples occur.
        squares = cosine**2
        powers = cosine.sum(axis=1), squares.sum(axis=1), np.vecdot(squares, cosine)
        # The score of a factor model: do those who share her tastes also share her residuals?
        tastes = matrix @ basis
        shared = np.vecdot(latent, cosine @ tastes - latent @ (tastes.T @ tastes))
        features += [total / len(matrix) for total in (*powers, shared)]
    # How much of her the reference explains, by kernel ridge regression.
    weights = np.linalg.solve(others @ others.T + np.eye(len(others), dtype=np.float32), cosine.T)
    return [*features, np.sum(weights.T * cosine, axis=1)]
