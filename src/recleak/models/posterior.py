"""PostBoost's posterior (Shirali, section 4.2): hidden labels, told from what was shown next."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from recleak.core.arrays import Bools, Floats, Ints
from recleak.core.errors import InputError
from recleak.core.parallel import parallel_map
from recleak.core.seeds import DEFAULT_SEED, generator
from recleak.core.settings import Settings
from recleak.data.ratings import Ratings
from recleak.models.events import Events, Labels
from recleak.models.recommender import MAX_NEIGHBOURS, Policy

MAX_EXACT_ROWS = 20

_MAX_KINDS = 256
_FITTING_BLOCKS = 2


class PosteriorSettings(Settings):
    method: Literal["gibbs", "clusters", "exact"] = "gibbs"
    """`exact` and `clusters` are the paper's. `gibbs` samples the whole factor graph."""
    neighbours: int | None = Field(None, ge=1, le=MAX_NEIGHBOURS)
    """The recommender's k. None chooses it from the log."""
    exploration: float | None = Field(None, ge=0, le=1)
    """The recommender's exploration. None chooses it from the log."""
    sweeps: int = Field(200, ge=1, le=100_000)
    cluster_size: int = Field(8, ge=2, le=12)


@dataclass(frozen=True)
class Joint:
    """Rows whose labels were enumerated together."""

    rows: Ints
    probability: Floats
    """By labelling, of which bit j is the label of `rows[j]`."""

    def spell(self, labellings: Ints) -> Bools:
        return np.asarray(labellings[:, None] & (1 << np.arange(len(self.rows))) > 0)

    @property
    def like_probability(self) -> Floats:
        halves = (self.probability.reshape(-1, 2, 1 << bit) for bit in range(len(self.rows)))
        return np.array([half[:, 1].sum() for half in halves]).clip(max=1)


@dataclass(frozen=True)
class Posterior:
    """What a log's order says of its hidden labels, under the recommender `policy`."""

    like_probability: Floats
    policy: Policy
    joints: tuple[Joint, ...] = ()

    def sample(self, rng: np.random.Generator, count: int) -> Bools:
        """Draw `count` labellings, one a row.

        Enumerated labels are drawn together. After Gibbs sampling each is drawn on its own, which
        keeps the expected error and gives as many fresh labellings as an attack asks for.
        """
        shape = (count, len(self.like_probability))
        if not self.joints:
            return np.asarray(rng.random(shape, dtype=np.float32) < self.like_probability)
        drawn = np.empty(shape[::-1], dtype=bool)
        for joint in self.joints:
            labellings = rng.choice(len(joint.probability), count, p=joint.probability)
            drawn[joint.rows] = joint.spell(labellings).T
        return drawn.T


def infer_labels(
    rows: Ratings,
    *,
    known: Ratings | None = None,
    settings: PosteriorSettings | None = None,
    seed: int = DEFAULT_SEED,
) -> Posterior:
    """Infer the labels of `rows`, in their order, taking a k-NN recommender to have chosen them.

    The attacker knows who was shown what and when, and the side tables. Any ratings in `rows` are
    ignored. `known` holds rows of the same log, on the same codes, whose labels are public.
    """
    from recleak.models.gibbs import choose_policy

    settings = settings or PosteriorSettings()
    _check_size(len(rows), settings)
    parts = [rows] if known is None else [known, rows]
    events = Events.of(*parts, by_popularity=False, max_kinds=_MAX_KINDS, seed=seed)
    labels = Labels.known_first(np.zeros(0, bool) if known is None else known.liked, len(rows))
    blocks = [block for block in events.blocks() if labels.hidden[block.row].any()]
    fitting = generator(seed, "fitting blocks").permutation(len(blocks))[:_FITTING_BLOCKS]
    policy = choose_policy(
        [blocks[index] for index in fitting],
        labels,
        neighbours=settings.neighbours,
        exploration=settings.exploration,
        seed=seed,
    )
    solved = parallel_map(
        partial(_solve, labels, policy, settings, seed), blocks, label="Inferring hidden labels"
    )
    like_probability = np.empty(len(rows))
    for block, (marginals, _) in zip(blocks, solved, strict=True):
        like_probability[_hidden_rows(block, labels)] = marginals
    return Posterior(like_probability, policy, tuple(j for _, joints in solved for j in joints))


def _check_size(rows: int, settings: PosteriorSettings) -> None:
    if rows == 0:
        raise InputError("There are no rows whose labels could be inferred.")
    if settings.method == "exact" and rows > MAX_EXACT_ROWS:
        raise InputError(
            f"Exact inference tries every labelling, so it takes at most {MAX_EXACT_ROWS} rows, "
            f"not {rows:,}. Use the gibbs method."
        )


def _solve(
    labels: Labels, policy: Policy, settings: PosteriorSettings, seed: int, block: Events
) -> tuple[Floats, list[Joint]]:
    """The chance of a like for each hidden event of a block, and the joint tables if any."""
    from recleak.models.enumeration import draw_clusters, joint_posterior
    from recleak.models.gibbs import sample_marginals

    rng = generator(seed, "block", int(block.row[0]))
    if settings.method == "gibbs":
        return sample_marginals(block, labels, policy, sweeps=settings.sweeps, rng=rng), []
    groups = [block]
    if settings.method == "clusters":
        clusters = draw_clusters(block, policy.neighbours, settings.cluster_size, rng)
        groups = [block.take(cluster) for cluster in clusters]
    joints = [
        Joint(_hidden_rows(group, labels), joint_posterior(group, labels, policy))
        for group in groups
        if labels.hidden[group.row].any()
    ]
    by_row = {r: p for j in joints for r, p in zip(j.rows, j.like_probability, strict=True)}
    return np.array([by_row[row] for row in _hidden_rows(block, labels)]), joints


def _hidden_rows(events: Events, labels: Labels) -> Ints:
    """Where a log's hidden events stand in `rows`, which follow the known ones."""
    return np.asarray(events.row[labels.hidden[events.row]] - labels.hidden.argmax())
