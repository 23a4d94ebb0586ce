"""Set people beside a release that holds them, and beside one from which they were held out.

People are cut into folds, and a release is made without each. Every release serves once as the one
that holds a fold and once as the one that does not, so its own luck cancels.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from recleak.core.arrays import Bools, Ints
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator, spawn
from recleak.data.sampling import choose_users
from recleak.privacy.attacks.base import Guess
from recleak.privacy.attacks.linkage import AuxiliaryKnowledge, Detail, Matches, link
from recleak.privacy.cells import Cells
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes import Scheme

KNOWN_ITEMS = 8
"""Narayanan and Shmatikov's figure: about what a colleague or a public profile would reveal."""
INVENTED_FOLDS = 8
_REFERENCE_FOLDS = (1, 3, 4, 5)
"""Counted from the fold that is attacked. Fold 1 is in neither release, and folds 3 to 7 in both.

The reference stands for the attacker's knowledge of the population. Outsiders alone would be too
few, and members alone too telling. With one fold of outsiders to three of members, its mean differs
from that of a release's people by just as much as the population's own mean does.
"""
_FOLDS = 5
"""Where people have their own rows, a release lacks at most one part in so many of them."""
_FEWEST_TARGETS, _MOST_TARGETS = 1000, 2000
"""With the fewest, an AUC is known well enough to clear a release."""
_INVENTED_TARGETS, _CONTROLS = 5000, 1200
"""A model leaks faintly, so it takes more people to tell a small leak from none."""
_ENOUGH_ATTACKS, _MOST_ROUNDS = 1800, 3
_LINKAGE_WORK = 6_000_000
"""In pairs of a known item and a row that shows it."""


@dataclass(frozen=True)
class Cohort:
    """Some people to attack, and a release that holds them."""

    everyone: Cells
    is_target: Bools
    inside: Guess
    seed: int
    show_rate: float = 1.0
    outside: Guess | None = None
    """A like release from which they were held out."""
    reference: Cells | None = None
    """Where users are invented: a sample of the population, without these people."""
    controls: Bools | None = None
    """Where users are invented: other people, who are in both releases."""
    _linked: dict[tuple[Detail, int], list[Matches]] = field(default_factory=dict, init=False)

    @property
    def has_own_rows(self) -> bool:
        """Whether each person's row has her code."""
        return self.reference is None

    @property
    def population(self) -> int:
        return int(np.count_nonzero(self.everyone.per_user))

    @property
    def releases(self) -> list[Guess]:
        return [self.inside] if self.outside is None else [self.inside, self.outside]

    @cached_property
    def targets(self) -> Ints:
        return np.flatnonzero(self.is_target)

    @cached_property
    def histories(self) -> Cells:
        return self.everyone.of_users(self.is_target)

    @cached_property
    def facts(self) -> AuxiliaryKnowledge:
        """Each history in a random order."""
        cells = self.histories
        order = np.argsort(cells.user + generator(self.seed, "known items").random(len(cells)))
        turn = np.argsort(order) - cells.starts[cells.user]
        liked = cells.liked if self.everyone.has_values and self.inside.cells.has_values else None
        time = None if self.inside.cells.time is None else cells.time
        return AuxiliaryKnowledge(cells.n_users, cells.user, turn, cells.item, liked, time)

    @property
    def details(self) -> list[Detail]:
        """The levels of knowledge that this release can be searched with."""
        levels: dict[Detail, object] = {
            "items": True,
            "likes": self.facts.liked,
            "dates": self.facts.time,
        }
        return [detail for detail, column in levels.items() if column is not None]

    def with_mistakes(self, every: int) -> AuxiliaryKnowledge:
        """The facts, where one item in `every` is another person's instead."""
        facts, rng = self.facts, generator(self.seed, "mistakes")
        others = rng.choice(self.everyone.item, len(facts.item))
        item = np.where(facts.turn % every == every - 1, others, facts.item)
        return replace(facts, item=item, wrong_share=1 / every)

    def linked(self, detail: Detail, count: int = KNOWN_ITEMS) -> list[Matches]:
        """The best rows in each of `releases`."""
        if (detail, count) not in self._linked:
            found = [
                link(each, self.facts, [count], detail, self.show_rate) for each in self.releases
            ]
            self._linked[detail, count] = [matches for (matches,) in found]
        return self._linked[detail, count]

    def held_out(self) -> list["Cohort"]:
        """Folds of these people, who have rows of their own, each with those rows taken out.

        The rest is searched afresh. Striking a row from the results would leave its trace in the
        items' counts, and an attacker can learn to read that.
        """
        folds = max(math.ceil(_FOLDS * len(self.targets) / self.everyone.n_users), 2)
        fold = np.full(len(self.is_target), -1)
        fold[self.targets] = generator(self.seed, "folds").permutation(len(self.targets)) % folds
        releases = [self.inside.without_users(fold == out) for out in range(folds)]
        return [
            replace(
                self,
                is_target=fold == out,
                inside=releases[out - 1],
                outside=releases[out],
                seed=spawn(self.seed, out),
            )
            for out in range(folds)
        ]


def own_row_cohort(truth: Cells, release: Guess, show_rate: float, seed: int) -> Cohort:
    """For a release on the grid of its truth."""
    work = KNOWN_ITEMS * float(truth.per_item @ release.cells.per_item) / len(truth)
    count = int(np.clip(_LINKAGE_WORK / max(work, 1), _FEWEST_TARGETS, _MOST_TARGETS))
    return Cohort(truth, _draw_targets(truth, count, seed), release, seed, show_rate)


def invented_cohorts(truth: Cells, scheme: Scheme, seed: int) -> list[Cohort]:
    """Rounds of `INVENTED_FOLDS` cohorts. With few people, one round leaves too much to luck."""
    rounds = min(math.ceil(_ENOUGH_ATTACKS / truth.n_users), _MOST_ROUNDS)
    seeds = [seed, *(spawn(seed, "round", number) for number in range(1, rounds))]
    return [cohort for each in seeds for cohort in _invented_round(truth, scheme, each)]


def _invented_round(truth: Cells, scheme: Scheme, seed: int) -> list[Cohort]:
    """Draw a release without each two neighbouring folds of people.

    A fold is attacked in the two releases that lack the next fold, with the same reference.
    """
    fold = generator(seed, "folds").permutation(truth.n_users) % INVENTED_FOLDS
    make = partial(_release_without, truth, fold, scheme, seed)
    releases = parallel_map(make, range(INVENTED_FOLDS), label="Holding people out")
    is_target = _draw_targets(truth, _INVENTED_TARGETS, seed)
    return [
        Cohort(
            truth,
            is_target & (fold == out),
            releases[following],
            spawn(seed, out),
            outside=releases[out],
            controls=choose_users(
                1 * ((fold - out) % INVENTED_FOLDS > 2),
                _CONTROLS,
                seed=spawn(seed, out),
            ),
            reference=truth.of_users(np.isin((fold - out) % INVENTED_FOLDS, _REFERENCE_FOLDS)),
        )
        for out, following in enumerate(np.roll(range(INVENTED_FOLDS), -1))
    ]


def _release_without(truth: Cells, fold: Ints, scheme: Scheme, seed: int, out: int) -> Guess:
    key = Key.from_seed(spawn(seed, "held out", out))
    return Guess.believing(scheme.mask(truth.of_users((fold - out) % INVENTED_FOLDS > 1), key))


def _draw_targets(truth: Cells, count: int, seed: int) -> Bools:
    return choose_users(1 * (truth.per_user > 0), count, seed=spawn(seed, "targets"))
