"""The mechanisms and the paper's attacks, one query at a time, in plain NumPy.

Tests check the fast code against these, and the speed benchmark times them as its baseline.
A board is a function from a vector of 0/1 predictions to the error that it shows.
"""

import numpy as np

TIE = 1e-12


def rounded(labels, decimals=5):
    step = 10.0**-decimals
    return lambda predictions: round(np.mean(predictions != labels) / step) * step


def ladder(labels, eta=0.02, noise=0.0, rng=None):
    best = np.inf

    def board(predictions):
        nonlocal best
        error = np.mean(predictions != labels) + (rng.normal(0, noise) if noise else 0)
        if error < best - eta - TIE:
            best = round(error / eta) * eta
        return best

    return board


def free_ladder(labels):
    best, leader = np.inf, np.zeros(len(labels))

    def board(predictions):
        nonlocal best, leader
        losses = (predictions != labels).astype(float)
        if losses.mean() < best - np.std(losses - leader, ddof=1) / len(labels) ** 0.5 - TIE:
            best, leader = losses.mean(), losses
        return best

    return board


def boosting(board, rows, queries, rng):
    """Each query, with the error that it was shown."""
    for _ in range(queries):
        query = rng.random(rows) < 0.5
        yield query, board(query)


def wboost(board, rows, queries, rng, window=21, alpha=0.5):
    belief = np.full(rows, 0.5)
    previous, previous_error = None, None
    for t in range(1, queries + 1):
        query = rng.random(rows) < belief
        if t % 2 == 0:
            start = rng.integers(rows - window + 1)
            under = slice(start, start + window)
            query[under] = previous[under].mean() <= 0.5
        error = board(query)
        if t % 2 == 0:
            moved = int(query[under].sum()) - int(previous[under].sum())
            estimate = (1 - rows * (error - previous_error) / moved) / 2
            belief[under] = np.clip((1 - alpha) * belief[under] + alpha * estimate, 0, 1)
        previous, previous_error = query, error
        yield query, error


def vote_errors(answered, labels):
    """The true error of the record-breakers' majority after each query."""
    kept, best, errors, vote = [], 0.5, [], None
    for query, shown in answered:
        if shown < best:
            best = shown
            kept.append(query)
            vote = np.mean(kept, axis=0) > 0.5
        elif vote is None:
            vote = query
        errors.append(np.mean(vote != labels))
    return np.array(errors)


def trial(attack, board, labels, *, queries, rng):
    """One error curve: `trial(boosting, rounded(labels, 3), labels, queries=100, rng=rng)`."""
    return vote_errors(attack(board, len(labels), queries, rng), labels)
