"""Tell whether a person was in the data, from the rows that match her best.

A row of her own, or a copy of it, shows as a match that is closer than a stranger could find.
"""

import numpy as np
from scipy.special import logsumexp

from recleak.core.arrays import Floats, Ints
from recleak.core.seeds import generator
from recleak.data.sampling import choose_users
from recleak.models.svd import truncated_svd
from recleak.privacy.attacks.base import Guess
from recleak.privacy.attacks.linkage import AuxiliaryKnowledge, Matches, best_rows
from recleak.privacy.cells import Cells

_RANK, _STRANGERS, _MODELLED_CELLS = 32, 1000, 300_000
_PLAIN_SHARE = 0.1
"""The share of a stranger's items that follow popularity rather than her taste."""


def match_features(matches: Matches) -> Floats:
    """People by features: how good the best row is, and how far it stands out."""
    scores = matches.scores
    return np.column_stack(
        [scores[:, 0], scores[:, 1], scores[:, -1], np.log1p(scores[:, 0] - scores[:, 1])]
    )


def fact_features(
    release: Guess, facts: AuxiliaryKnowledge, count: int, matches: Matches
) -> Floats:
    """Those features, with how many facts the best row bears out, its length and their rarity."""
    cells, best, is_known = release.cells, matches.rows[:, 0], facts.turn < count
    person, item = facts.person[is_known], facts.item[is_known]
    place = cells.find(best[person], item)
    agrees = place >= 0
    if facts.liked is not None:
        agrees &= (release.likes[place] > 0.5) == facts.liked[is_known]
    known, length = np.bincount(person), release.per_user[best] * (best >= 0)
    borne_out = np.bincount(person, agrees) / known
    rarity = np.bincount(person, np.log1p(cells.sum_by_item(release.p_real)[item])) / known
    fit = np.column_stack(
        [
            borne_out,
            borne_out == 1,
            np.log1p(length),
            np.abs(np.log1p(length) - np.log1p(known)),
            rarity,
            np.log(known),
        ]
    )
    return np.column_stack([match_features(matches) / np.sqrt(known)[:, None], fit])


def typicality(release: Guess, facts: AuxiliaryKnowledge, count: int, seed: int) -> Floats:
    """People by features: how likely the facts are for a stranger, by a low-rank model of the rows.

    Typical facts match some row well in any case, so their match is worth less.
    """
    from scipy.sparse import hstack

    cost = release.cells.per_user * (release.per_user > 0)
    release = release.of_users(choose_users(cost, _MODELLED_CELLS, seed=seed))
    cells, is_known = release.cells, facts.turn < count
    person, fact = facts.person[is_known], facts.item[is_known]
    length = release.per_user
    weights = release.p_real / np.sqrt(length)[cells.user]
    p_like = np.zeros(len(cells)) if facts.liked is None else release.likes
    if facts.liked is not None:
        fact = fact + cells.n_items * facts.liked[is_known]
    rows = hstack(
        [cells.matrix(weights * (1 - p_like)), cells.matrix(weights * p_like)], format="csr"
    )
    basis = truncated_svd(rows, _RANK, generator(seed, "typicality"), steps=3).vectors
    usual = (rows.T @ length**-0.5 + 1 / length.mean())[fact] / cells.n_users
    tastes = rows[:_STRANGERS] @ basis / np.sqrt(length[:_STRANGERS, None])
    fitted = (basis[fact] / usual[:, None]).astype(np.float32) @ tastes.T.astype(np.float32)
    lift = np.log((1 - _PLAIN_SHARE) * np.maximum(fitted, 0) + _PLAIN_SHARE)
    by_row = np.add.reduceat(lift, np.flatnonzero(np.diff(person, prepend=-1)))
    # The best row may be her own, which is no stranger's.
    strangers = logsumexp(np.sort(by_row)[:, : max(len(tastes) - 1, 1)], axis=1)
    return np.column_stack([strangers, np.bincount(person, np.log(usual))])


def closest_rows(histories: Cells, rows: Cells) -> Matches:
    """The rows that correlate best with each history, once each column is standardised.

    This is the test to use under heavy noise.
    """
    from scipy.sparse import csr_array

    by_value, width = histories.has_values and rows.has_values, 2 * rows.n_items
    mine, theirs = (2 * cells.item + (cells.liked & by_value) for cells in (histories, rows))
    rate = (np.bincount(theirs, minlength=width) + 1) / (rows.n_users + 2)
    weight = 1 / (rate * (1 - rate))

    def overlap_and_length(cells: Cells, column: Ints) -> tuple[Floats, Floats]:
        """Of each row: what centring takes off its products, and its norm."""
        overlap = cells.sum_by_user((rate * weight).take(column)) - rate**2 @ weight / 2
        squares = cells.sum_by_user(weight.take(column)) - 2 * overlap
        return overlap, np.sqrt(np.maximum(squares, 1e-6))

    my_overlap, my_length = overlap_and_length(histories, mine)
    their_overlap, their_length = overlap_and_length(rows, theirs)
    entries = weight.astype(np.float32).take(theirs), theirs, rows.starts.astype(np.int32)
    matrix = csr_array(entries, shape=(rows.n_users, width)).tocsc()
    by_column = matrix.indptr.astype(np.int64), matrix.indices, np.asarray(matrix.data)
    ends = np.column_stack([histories.starts[:-1], histories.starts[1:]])
    terms = my_overlap, their_overlap, 1 / their_length
    (best,) = best_rows(by_column, mine.astype(np.int64), ends, terms)
    return Matches(best.rows, best.scores / my_length[:, None])
