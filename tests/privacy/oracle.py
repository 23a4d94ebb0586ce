"""The paper's masking and attacks in plain NumPy, one user or one item at a time.

Grids are dense: 1 is a like, -1 a dislike, 0 empty.
"""

import numpy as np


def dense(cells):
    grid = np.zeros((cells.n_users, cells.n_items), dtype=np.int8)
    grid[cells.user, cells.item] = np.where(cells.liked, 1, -1)
    return grid


def mask(grid, *, theta=0.65, groups=3, beta=0.03, beta_max=None, rng):
    n_items = grid.shape[1]
    group = np.arange(n_items) * groups // n_items
    masked = np.empty_like(grid)
    for user, row in enumerate(grid):
        masked[user] = row * np.where(rng.random(groups) <= theta, 1, -1)[group]
        empty = np.flatnonzero(row == 0)
        rate = beta if beta_max is None else rng.uniform(0, beta_max)
        fakes = rng.choice(empty, round(rate * len(empty)), replace=False)
        masked[user, fakes] = rng.choice([1, -1]) * (-1) ** np.arange(len(fakes))
    return masked


def mark_by_popularity(masked, beta, votes=None):
    votes = (masked != 0).sum(axis=0) if votes is None else votes
    marked = np.zeros(masked.shape, dtype=bool)
    for user, row in enumerate(masked):
        shown = np.flatnonzero(row)
        real = round(max((len(shown) - len(row) * beta) / (1 - beta), 0))
        marked[user, shown[np.argsort(-votes[shown], kind="stable")[:real]]] = True
    return marked


def mark_in_three_phases(masked, beta_max, favoured):
    """`favoured` says for each user and item whether a rule ties her age to one of its genres."""
    beta, activity = beta_max / 2, (masked != 0).sum(axis=1)
    marked = np.zeros(masked.shape, dtype=bool)
    for item, column in enumerate(masked.T):
        shown = np.flatnonzero(column)
        real = round(max((len(shown) - len(column) * beta) / (1 - beta), 0))
        shown = shown[np.argsort(-activity[shown], kind="stable")]
        by_rule = favoured[shown, item]
        marked[np.concatenate([shown[by_rule], shown[~by_rule]])[:real], item] = True
    return marked


def car_and_caf(grid, masked, marked):
    fake = (masked != 0) & (grid == 0)
    return marked[grid != 0].mean(), 1 - marked[fake].mean()
