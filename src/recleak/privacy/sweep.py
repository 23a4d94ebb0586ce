"""Privacy against utility, for every scheme at several strengths."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from pydantic import JsonValue

from recleak.core.arrays import Bools
from recleak.core.parallel import parallel_map
from recleak.core.seeds import generator, spawn
from recleak.core.settings import Frozen
from recleak.data.sampling import choose_users
from recleak.privacy.audit import audit_release
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.tolerances import share_tolerance
from recleak.privacy.evaluation.trial import MIN_USERS
from recleak.privacy.evaluation.utility import Customers, Utility
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes import SCHEMES, Scheme

_MAX_RATINGS = 500_000
_CUSTOMER_SHARE, _MOST_CUSTOMERS = 0.2, 1500


class Point(Frozen):
    """One setting: what the strongest attacks get, None where one does not apply, and its use."""

    label: str
    options: dict[str, JsonValue]
    """Keyword arguments of `mask`."""
    singled_out: float | None
    membership: float | None
    recall: float | None
    accuracy: float | None
    exposure: float
    """How much of the way from no release to certainty the attacks get, as a mean of the four."""
    passes: bool
    utility: Utility
    lift_kept: float | None
    """The share of a recommender's lift over popularity; None if it has none on the true data."""
    loss: float
    """The larger share lost, of that lift or of the lift in telling likes. Above 1, it is harm."""


class Comparison(Frozen):
    points: tuple[Point, ...]
    unmasked: Utility
    popularity_ndcg: float
    users: int
    """How many were masked: all, or a sample."""


@dataclass(frozen=True)
class UtilityTest:
    """A sample of the users, some of whom are kept from the recipient to be her customers."""

    truth: Cells
    is_customer: Bools
    customers: Customers
    unmasked: Utility
    popularity_ndcg: float
    key: Key

    @classmethod
    def of(cls, everyone: Cells, seed: int) -> Self:
        sample = choose_users(everyone.per_user, _MAX_RATINGS, seed=seed, at_least=MIN_USERS)
        truth = everyone.of_users(sample)
        count = min(_CUSTOMER_SHARE * truth.n_users, _MOST_CUSTOMERS)
        is_customer = generator(seed, "customers").permutation(truth.n_users) < count
        customers = Customers.of(truth.of_users(is_customer), seed)
        rest, key = truth.of_users(~is_customer), Key.from_seed(spawn(seed, "sweep"))
        unmasked, popularity = customers.utility(rest), customers.popularity_ndcg(rest)
        return cls(truth, is_customer, customers, unmasked, popularity, key)

    def utility(self, scheme: Scheme, release: Cells | None = None) -> Utility:
        """`release` is one of all of `truth`, if that has been made."""
        if release is None or scheme.invents_users:
            release = scheme.mask(self.truth.of_users(~self.is_customer), self.key)
        else:
            release = release.of_users(~self.is_customer)
        noise = scheme.noise
        return self.customers.utility(release, 0 if noise.fakes_mimic else noise.fill_rate)

    def kept(self, utility: Utility) -> tuple[float | None, float | None]:
        return utility.share_of(self.unmasked, self.popularity_ndcg)


def candidates(truth: Cells) -> list[Scheme]:
    found = (each.suited_to(truth) for kind in SCHEMES.values() for each in kind.candidates(truth))
    return list({str(scheme): scheme for scheme in found}.values())


def compare_schemes(
    everyone: Cells, schemes: Sequence[Scheme], *, tolerance: float | None, seed: int
) -> Comparison:
    """Each is attacked as `mask` would attack it, on whole rows, so that the two agree."""
    test = UtilityTest.of(everyone, seed)
    points = parallel_map(partial(_point, test, tolerance, seed), schemes, label="Sweeping")
    return Comparison(
        points=tuple(points),
        unmasked=test.unmasked,
        popularity_ndcg=test.popularity_ndcg,
        users=test.truth.n_users,
    )


def by_usefulness(
    everyone: Cells, *, tolerance: float | None, seed: int
) -> list[tuple[Scheme, float | None]]:
    """The settings that could pass an audit, the most useful first, each with the lift it keeps."""
    test = UtilityTest.of(everyone, seed)
    most = share_tolerance(tolerance)
    schemes = [
        scheme
        for scheme in candidates(everyone)
        if scheme.invents_users or (scheme.fits(everyone) and _may_pass(test, scheme, most))
    ]
    utilities = parallel_map(test.utility, schemes, label="Comparing settings")
    kept = [(scheme, test.kept(each)[0]) for scheme, each in zip(schemes, utilities, strict=True)]
    order = np.argsort([-each.ndcg for each in utilities], kind="stable")
    return [kept[place] for place in order]


def _may_pass(test: UtilityTest, scheme: Scheme, tolerance: float) -> bool:
    """Two quick attacks spare most settings an audit: pick shown cells blindly, or the popular."""
    truth, rated = test.truth, test.truth.per_user
    rank = np.argsort(np.argsort(-truth.per_item))
    allowed = np.sum(rank[truth.item] < rated[truth.user]) + tolerance * len(truth)
    real_share = scheme.noise.show_rate * rated / np.maximum(scheme.expected_cells(truth), rated)
    if rated @ real_share > allowed:
        return False
    release = scheme.mask(truth, test.key)
    named = release.where(release.top(release.per_item[release.item], rated))
    return bool(truth.holds(named).sum() <= allowed)


def _point(test: UtilityTest, tolerance: float | None, seed: int, scheme: Scheme) -> Point:
    release = test.truth if scheme.invents_users else scheme.mask(test.truth, test.key)
    # Against even fakes, the informed attacker takes most of the time and adds little.
    trains = scheme.noise.fakes_mimic
    result = audit_release(
        test.truth, release, scheme, tolerance=tolerance, seed=seed, trains=trains
    )
    found, people, values = result.measurements, result.people, result.how_they_rated
    utility = test.utility(scheme, release)
    kept = test.kept(utility)
    attacked = {name: measured.attacked for name, measured in found.items()}
    progress = [max(m.gain.value, 0) / max(1 - m.baseline, 1e-9) for m in found.values()]
    return Point(
        label=str(scheme),
        options=scheme.options,
        singled_out=attacked.get("re-identification"),
        membership=people.membership.strongest.auc.value if people else None,
        recall=attacked.get("who-rated-what"),
        accuracy=values.scores[values.attacker].accuracy if values else None,
        exposure=sum(progress) / (4 if test.truth.has_values else 3),
        passes=all(measured.gain.high < measured.tolerance for measured in found.values()),
        utility=utility,
        lift_kept=kept[0],
        loss=max([0.0, *(1 - share for share in kept if share is not None)]),
    )
