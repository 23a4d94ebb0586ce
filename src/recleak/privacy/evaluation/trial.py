"""Run every attack on one release, and lay the answers beside the truth.

Users are cut into two halves. Against each half, the attacker with no release and the informed
attacker both hold the other half's true ratings, so the release is all that separates the two.
"""

from dataclasses import dataclass

import numpy as np

from recleak.core.arrays import Bools, Floats
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator
from recleak.privacy.attacks.base import Attacker, Guess, Knowledge
from recleak.privacy.attacks.blind import attack_blind
from recleak.privacy.attacks.rules import Affinity
from recleak.privacy.attacks.table import ATTACKS, BLIND, INFORMED
from recleak.privacy.cells import Cells
from recleak.privacy.schemes.base import NoiseModel

MIN_USERS = 10
MAX_ATTACKED_CELLS = 6_000_000
"""The largest release that is attacked whole. Beyond it, users are sampled."""

NO_RELEASE, BELIEVER = "no release", "believe it"
_PRIOR_CELLS = 5.0


@dataclass(frozen=True)
class MaskingTrial:
    truth: Cells
    release: Cells
    guesses: dict[str, Guess]
    found: dict[str, Bools]
    """The true ratings that each attacker names, if she names as many as each user has."""
    p_like: dict[str, Floats]
    """Each attacker's belief about each true rating."""

    @property
    def best_at_items(self) -> str:
        return max(self.guesses, key=lambda name: self.found[name].sum())

    @property
    def best_at_values(self) -> str:
        readers = (name for name in self.p_like if name != NO_RELEASE)
        return max(readers, key=lambda name: self.right_values(name).sum())

    def right_values(self, attacker: str) -> Bools:
        return np.asarray((self.p_like[attacker] > 0.5) == self.truth.liked)


def run_trial(
    truth: Cells,
    release: Cells,
    noise: NoiseModel,
    *,
    seed: int,
    votes: Floats | None = None,
    affinity: Affinity | None = None,
    blind: Guess | None = None,
    trains: bool = True,
) -> MaskingTrial:
    """`blind` spares the attack from the release alone, where it has been run already.

    Unless `trains`, the informed attacker is left out.
    """
    half = halves(truth.n_users, seed)
    named, p_like_unseen = _guess_unseen(truth, half)
    # Where real ratings can go missing, a popular empty cell may beat a shown one.
    is_complete = noise.show_rate == 1 and release.holds(truth).all()
    asked = release if is_complete else release.joined(named.where(~release.holds(named)))
    blind = blind or attack_blind(release, noise, seed=seed)
    knowledge = Knowledge(release, noise, blind, asked, seed, votes, affinity)
    guesses = {
        name: answer if isinstance(answer, Guess) else _cross_attack(answer, truth, half)
        for name, attack in ATTACKS.items()
        if (trains or name != INFORMED) and (answer := attack(knowledge))
    }
    found = {NO_RELEASE: named.holds(truth)}
    is_shown = release.holds(truth)
    shown_like = release.where(release.liked).holds(truth)
    p_like = {NO_RELEASE: p_like_unseen, BELIEVER: np.where(is_shown, shown_like, p_like_unseen)}
    for name, guess in guesses.items():
        cells = guess.cells
        found[name] = cells.where(cells.top(guess.log_odds, truth.per_user)).holds(truth)
        if guess.p_like is not None or name == BLIND:
            p_like[name] = np.where(is_shown, guess.likes[cells.places(truth)], p_like_unseen)
    return MaskingTrial(truth, release, guesses, found, p_like)


def halves(n_users: int, seed: int) -> Bools:
    return np.asarray(generator(seed, "halves").permutation(n_users) % 2 == 0)


def _guess_unseen(truth: Cells, half: Bools) -> tuple[Cells, Floats]:
    """With no release: name the other half's most rated items, and guess each item's like rate."""
    item, p_like = np.empty_like(truth.item), np.empty(len(truth))
    turn = np.arange(len(truth)) - truth.starts[truth.user]
    for scored in (half[truth.user], ~half[truth.user]):
        known = truth.where(~scored)
        item[scored] = np.argsort(-known.per_item, kind="stable")[turn[scored]]
        likes = known.sum_by_item(known.liked) + _PRIOR_CELLS * known.liked.mean()
        p_like[scored] = (likes / (known.per_item + _PRIOR_CELLS))[truth.item[scored]]
    return truth.at_pairs(np.sort(truth.pairs - truth.item + item)), p_like


def _cross_attack(attacker: Attacker, truth: Cells, half: Bools) -> Guess:
    known = [truth.where(~side[truth.user]) for side in (half, ~half)]
    first, second = parallel_map(attacker, known, label="Training the informed attacker")
    side = half[first.cells.user]
    log_odds = np.where(side, first.log_odds, second.log_odds)
    return Guess(first.cells, log_odds, np.where(side, first.likes, second.likes))
