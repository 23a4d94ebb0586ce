"""Settle what to assume of a release: what the user gave, and what the file can tell."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from recleak.core.errors import InputError
from recleak.core.settings import Frozen
from recleak.privacy.attacks.base import sigmoid
from recleak.privacy.attacks.blind import first_look
from recleak.privacy.attacks.counts import fill_rates
from recleak.privacy.cells import Cells
from recleak.privacy.schemes import Decoys, Grouped, Ldp, Padded, Scheme, make_scheme
from recleak.privacy.schemes.base import NoiseModel
from recleak.privacy.unmasking.estimation import FillEstimate, estimate_filling, estimate_flipping
from recleak.privacy.unmasking.ratio import estimate_ratio

Given: TypeAlias = dict[str, float]
Caveat: TypeAlias = Literal[
    "no even fakes",
    "no floor",
    "too little noise",
    "upper bound",
    "too few cells",
    "as decoys",
    "theta above half",
    "single cells",
]
_TELLING_FAKES = 1000
"""Fewer fakes than this cannot show that they fall unevenly."""


class Assumption(Frozen):
    """One setting that the attack used, and where it came from."""

    name: str
    value: float
    source: Literal["given", "from its settings file", "estimated", "could not be told"]


@dataclass(frozen=True)
class Assumed:
    scheme: Scheme
    settings: tuple[Assumption, ...]
    caveats: tuple[Caveat, ...] = ()

    @property
    def knows_fill_rate(self) -> bool:
        """The fill rate comes first among the settings."""
        return self.settings[0].source != "could not be told"

    @property
    def has_even_fakes(self) -> bool:
        return self.knows_fill_rate and not self.noise.fakes_mimic

    def as_stated(self) -> "Assumed":
        """Where what was given came from the file beside the release, and not from the user."""
        stated = {"source": "from its settings file"}
        settings = (
            each.model_copy(update=stated) if each.source == "given" else each
            for each in self.settings
        )
        return replace(self, settings=tuple(settings))

    def flipping(self, theta: float, groups: int) -> "Assumed":
        update: dict[str, object] = {"theta": theta, "groups": groups}
        if isinstance(self.scheme, Padded):
            noise = self.noise.model_copy(update={"keep_probability": theta, "groups": groups})
            update = {"fitted_noise": noise}
        return replace(self, scheme=self.scheme.model_copy(update=update))

    @property
    def noise(self) -> NoiseModel:
        """Other people's code may toss a coin for each cell where the paper fills a share."""
        noise = self.scheme.noise
        return noise.model_copy(update={"fill_exact": None}) if noise.fill_exact else noise


def assume(release: Cells, name: str, given: Given, *, seed: int) -> Assumed:
    described = make_scheme(name, **given)
    if described.invents_users:
        raise InputError(
            "Every user of a synthetic release is invented, so there is no real rating to unmask. "
            "To audit the scheme, run recleak privacy on the true data."
        )
    filling = estimate_filling(release, seed=seed)
    if isinstance(described, Ldp):
        # A claim may be false, and the attack should fit the file.
        is_quieter = bool(given) and filling.rate < described.noise.fill_rate / 2
        ldp = described if given and not is_quieter else Ldp.with_fill_rate(filling.rate)
        setting = _assumption("epsilon", ldp.epsilon, {} if is_quieter else given, filling.clear)
        return Assumed(ldp, (setting,), ("too little noise",) if is_quieter else ())
    if given.keys() & {"ratio", "fakes"}:
        assumed = _padded(release, described, given)
    elif given.keys() & {"beta", "beta_max"}:
        assumed = _check_fill(release, described, given, filling)
    elif isinstance(described, Decoys):
        raise InputError("A release does not tell how many decoys it holds. Give --beta.")
    elif (ratio := estimate_ratio(release, seed=seed)) is not None:
        assumed = _padded(release, Padded(ratio=ratio), given)
    else:
        assumed = _estimated_fill(
            release, Grouped() if isinstance(described, Padded) else described, filling
        )
    if not release.has_values or isinstance(described, Padded):
        return assumed.flipping(given.get("theta", 1.0), int(given.get("groups", 1)))
    return _estimated_flips(release, assumed, given, seed)


def _assumption(name: str, value: float, given: Given, clear: bool = True) -> Assumption:
    if name in given:
        return Assumption(name=name, value=value, source="given")
    return Assumption(name=name, value=value, source="estimated" if clear else "could not be told")


def _fill_settings(scheme: Scheme, given: Given, clear: bool = True) -> tuple[Assumption, ...]:
    values = {name: getattr(scheme, name, None) for name in ("beta", "beta_max", "ratio", "fakes")}
    return tuple(
        _assumption(name, value, given, clear)
        for name, value in values.items()
        if value is not None
    )


def _padded(release: Cells, scheme: Scheme, given: Given) -> Assumed:
    noise = NoiseModel(
        fill_rate=0,
        fill_varies=True,
        keep_probability=1,
        groups=1,
        fakes_per_rating=getattr(scheme, "ratio", None),
        fakes_per_user=getattr(scheme, "fakes", None),
    )
    noise = noise.model_copy(update={"fill_rate": float(fill_rates(release, noise).mean())})
    return Assumed(scheme.model_copy(update={"fitted_noise": noise}), _fill_settings(scheme, given))


def _estimated_fill(release: Cells, described: Scheme, filling: FillEstimate) -> Assumed:
    fill: dict[str, float | None] = {"beta": filling.rate}
    if filling.varies and filling.rate > 0:
        fill = {"beta": None, "beta_max": min(2 * filling.rate, 1)}
    caveat: Caveat = "upper bound"
    if not filling.clear:
        # Even fakes lift every item by a Poisson draw. Without them, counts pile up at the least.
        items_by_count = np.unique(release.per_item, return_counts=True)[1]
        caveat = "no floor" if 2 * items_by_count[0] > items_by_count.max() else "no even fakes"
    scheme = described.model_copy(update=fill)
    return Assumed(scheme, _fill_settings(scheme, {}, filling.clear), (caveat,))


def _check_fill(release: Cells, described: Scheme, given: Given, filling: FillEstimate) -> Assumed:
    """Hold a given beta against the file."""
    noise, settings = described.noise, _fill_settings(described, given)
    fakes = noise.fill_rate * release.n_items
    least = 0 if noise.fill_varies else fakes - 4 * fakes**0.5 - 1
    if np.quantile(release.per_user, 0.05) < least or release.per_user.mean() < 0.8 * fakes:
        return Assumed(described, settings, ("too few cells",))
    is_uneven = filling.rate < noise.fill_rate / 2 and fakes * release.n_users > _TELLING_FAKES
    if isinstance(described, Grouped) and is_uneven:
        return Assumed(
            Decoys(**described.model_dump(exclude={"fake_values"})), settings, ("as decoys",)
        )
    return Assumed(described, settings)


def _estimated_flips(release: Cells, assumed: Assumed, given: Given, seed: int) -> Assumed:
    p_real = sigmoid(first_look(release, assumed.scheme.noise, seed=seed))
    theta, groups = given.get("theta"), int(given["groups"]) if "groups" in given else None
    found = estimate_flipping(release, p_real, theta=theta, groups=groups, seed=seed)
    caveats: list[Caveat] = ["theta above half"] if theta is None else []
    if found.groups is None:
        caveats.append("single cells")
    theta = round(found.theta, 3) if theta is None else theta
    groups = found.groups or release.n_items
    settings = (
        _assumption("theta", theta, given),
        _assumption("groups", groups, given, found.groups_clear),
    )
    scheme = assumed.flipping(theta, groups).scheme
    return Assumed(scheme, (*assumed.settings, *settings), (*assumed.caveats, *caveats))
