"""Inference on the whole factor graph, and the choice of k and exploration, by Gibbs sampling."""

from functools import partial

import numpy as np
from scipy.special import expit

from recleak.core.arrays import Floats
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator
from recleak.models.events import Events, Labels
from recleak.models.likelihood import factor_graph, log_likelihood, sweep
from recleak.models.recommender import Policy

_NEIGHBOUR_CHOICES = (1, 3, 5, 9)
_COOLING_STEPS = 24
_LEAST_EXPLORATION = 0.02


def sample_marginals(
    events: Events, labels: Labels, policy: Policy, *, sweeps: int, rng: np.random.Generator
) -> Floats:
    """The chance of a like for each hidden event, in the order of the log.

    A further quarter as many sweeps come first, cooling from a random recommender to this one so
    that the chain does not freeze where it started. The mean is over conditional probabilities,
    which is far less noisy than counting the drawn labels.
    """
    chain = _Chain(events, labels, policy.neighbours, rng)
    exploration = policy.exploration
    for warmer in _cooling(exploration, sweeps // 4):
        chain.sweep(warmer)
    return np.asarray(sum(expit(chain.sweep(exploration)) for _ in range(sweeps)) / sweeps)


def choose_policy(
    blocks: list[Events],
    labels: Labels,
    *,
    neighbours: int | None,
    exploration: float | None,
    seed: int,
) -> Policy:
    """Fill in whichever parameter is None, so that the log is likeliest over all hidden labels."""
    if neighbours is not None and exploration is not None:
        return Policy(neighbours, exploration)
    choices = _NEIGHBOUR_CHOICES if neighbours is None else (neighbours,)
    coldest = Policy(choices[0], _LEAST_EXPLORATION if exploration is None else exploration)
    path = _cooling(coldest.exploration)
    units = [(k, block) for k in choices for block in blocks]
    curves = parallel_map(
        partial(_evidence_curve, labels, path, seed), units, label="Fitting a recommender"
    )
    evidence = np.reshape(curves, (len(choices), len(blocks), len(path))).sum(axis=1)
    if exploration is not None:
        return Policy(choices[evidence[:, -1].argmax()], exploration)
    choice, step = np.unravel_index(evidence.argmax(), evidence.shape)
    return Policy(choices[choice], float(path[step]))


def _evidence_curve(labels: Labels, path: Floats, seed: int, unit: tuple[int, Events]) -> Floats:
    """The log Bayes factor of each exploration on the path over a random recommender.

    Annealed importance sampling: one chain cools along the path, and each step adds the change in
    log-likelihood at the labels that the chain then holds.
    """
    k, events = unit
    chain = _Chain(events, labels, k, generator(seed, "evidence", k, int(events.row[0])))
    steps = []
    for warmer, cooler in zip([1.0, *path], path, strict=False):
        steps.append(log_likelihood(chain.graph, cooler) - log_likelihood(chain.graph, warmer))
        chain.sweep(cooler)
    return np.cumsum(steps)


def _cooling(exploration: float, steps: int = _COOLING_STEPS) -> Floats:
    return np.geomspace(1.0, exploration, steps + 1)[1:]


class _Chain:
    """Hidden labels that start as a draw from the prior."""

    def __init__(self, events: Events, labels: Labels, k: int, rng: np.random.Generator) -> None:
        self._prior, self._rng = labels.prior, rng
        hidden = labels.hidden[events.row]
        guess = rng.logistic(size=len(events)) < self._prior
        liked = np.where(hidden, guess, labels.liked[events.row])
        self.graph = factor_graph(events, events.nearest(k), liked, hidden)

    def sweep(self, exploration: float) -> Floats:
        """Redraw every hidden label, and return the log-odds that each was drawn with."""
        evidence = np.empty(len(self.graph.hidden))
        thresholds = self._rng.logistic(-self._prior, size=len(evidence))
        sweep(self.graph, float(exploration), thresholds, evidence)
        return evidence + self._prior
