"""Item-to-item neighbours, with the most rated items as the only possible neighbours."""

import numpy as np
from scipy.sparse import csr_array

from recleak.core.arrays import Floats, Ints

_MOST_ANCHORS = 400
_MOST_CELLS = 30_000_000
_BLOCK_ROWS = 2048
_PRIOR_RATINGS = 20
_PRIOR_WEIGHT = 0.02


def neighbour_offsets(
    known: tuple[Ints, Ints], residual: Floats, asked: tuple[Ints, Ints], shape: tuple[int, int]
) -> Floats:
    """For each asked pair, the user's mean residual on similar items, shrunk towards zero."""
    residuals = csr_array((residual.astype(np.float32), known), shape)
    ratings_of_item = np.bincount(known[1], minlength=shape[1])
    anchors = np.argsort(-ratings_of_item, kind="stable")
    anchors = anchors[: np.clip(_MOST_CELLS // max(shape), 1, _MOST_ANCHORS)]
    on_anchors = residuals[:, anchors].toarray()
    length = np.sqrt(residuals.power(2).sum(0) + _PRIOR_RATINGS)
    similarity = residuals.T @ on_anchors / length[:, np.newaxis] / length[anchors]
    similarity[anchors, np.arange(len(anchors))] = 0
    weights = np.square(np.maximum(similarity, 0))

    offsets = np.empty(len(asked[0]), np.float32)
    for start in range(0, len(offsets), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        own, weight = on_anchors[asked[0][block]], weights[asked[1][block]]
        total = np.einsum("ij,ij->i", own, weight)
        offsets[block] = total / (np.einsum("ij,ij->i", own != 0, weight) + _PRIOR_WEIGHT)
    return offsets
