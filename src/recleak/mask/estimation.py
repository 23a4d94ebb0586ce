"""For the recipient of a release: each item's raters and like rate, with the masking taken out."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from recleak.core.arrays import Floats
from recleak.core.errors import InputError
from recleak.data.loading import Source
from recleak.mask.build import Masked
from recleak.mask.description import SUFFIX, Description, description_path
from recleak.mask.files import load_release
from recleak.privacy.cells import Cells
from recleak.privacy.schemes import Grouped, Ldp, Synthetic
from recleak.privacy.schemes.synthetic import invented_users

_Z = 1.96
_LIKE_RATES = np.linspace(0, 1, 201)[:, None]


@dataclass(frozen=True)
class _Moments:
    """For each item, an estimate of its raters, and the law of its likes less dislikes as shown.

    If a share p of the raters like it, `net` has the mean `slope (2 p - 1)`, and the variance
    `a + b (2 p - 1)^2` for the two parts of `net_variance`.
    """

    raters: Floats
    raters_variance: Floats
    net: Floats
    slope: Floats
    net_variance: tuple[Floats, Floats]


def estimate(release: Source | Masked, settings: str | Path | None = None) -> pl.DataFrame:
    """A row for each item shown: `count` and `like_rate`, each with `_low` and `_high` at 95%.

    `release` is what `mask` gave or wrote. Its settings are read from the file beside it, unless
    `settings` names another. A like rate is null where the release says nothing of it.
    """
    if isinstance(release, Masked):
        about, ratings = release.description, load_release(release.coded)
    else:
        about, ratings = _description(settings or release), load_release(release)
    scheme = about.scheme
    cells = Cells.of(ratings if scheme.implicit else replace(ratings, like_above=0.5))
    if isinstance(scheme, Synthetic):
        moments = _of_invented(cells, scheme, about.users)
    elif isinstance(scheme, Ldp | Grouped):
        moments = _of_even_fakes(cells, scheme, about)
    else:
        raise InputError(
            f"The fakes of {scheme.name} follow each user's own ratings, so no formula takes them "
            "out. Use the release as it stands, or weigh its rows by the p_real of unmask."
        )
    margin = _Z * np.sqrt(moments.raters_variance)
    counts = (np.clip(moments.raters + step, 0, about.users) for step in (0, -margin, margin))
    columns = dict(zip(("count", "count_low", "count_high"), counts, strict=True))
    frame = pl.DataFrame({"item": cells.item_ids, **columns})
    return frame if scheme.implicit else frame.with_columns(**_like_rates(moments))


def _description(path: object) -> Description:
    if not isinstance(path, str | Path):
        raise InputError("Give the path of a release, or its settings file as settings=.")
    release = Path(str(path).removesuffix(SUFFIX))
    if (about := Description.beside(release)) is None:
        raise InputError(f"{description_path(release)} is missing. It comes with the release.")
    return about


def _of_even_fakes(cells: Cells, scheme: Ldp | Grouped, about: Description) -> _Moments:
    """A real rating shows with chance s and an empty cell with beta; a flip negates a sign."""
    noise, shown = scheme.noise, cells.per_item.astype(np.float64)
    show, beta = noise.show_rate, noise.fill_rate
    if noise.fill_exact and not noise.fill_varies:
        # Each user's count of fakes is rounded, which moves the rate where she has few.
        fakes = np.rint(beta * (about.items - cells.per_user) / (1 - beta))
        beta = float(np.mean(fakes / np.maximum(about.items - cells.per_user + fakes, 1)))
    raters = (shown - beta * about.users) / (show - beta)
    real = np.clip(raters, 0, about.users)
    variance = (real * show * (1 - show) + (about.users - real) * beta * (1 - beta)) / (
        show - beta
    ) ** 2
    signal, net = show * (2 * noise.keep_probability - 1), cells.sum_by_item(cells.signs)
    if scheme.options.get("fake_values") == "ratio":
        leaning = cells.sum_by_user(cells.signs) / cells.per_user
        net = net - beta * (about.users - real) * leaning.mean()
    covariance = signal * real * (1 - show) / (show - beta)
    bend = signal**2 * (variance - real) - 2 * signal * covariance
    return _Moments(raters, variance, net, signal * raters, (shown + 1.0, bend))


def _of_invented(cells: Cells, scheme: Synthetic, users: int) -> _Moments:
    """The model has each count and like rate with noise, and the rows are a sample of the model."""
    shown, scale = cells.per_item.astype(np.float64), users / invented_users(users)
    raters, net = scale * shown, cells.sum_by_item(cells.signs)
    variance = raters * (scheme.noise_on_counts**2 + scale)
    # The like rates were shrunk to their mean, which at worst errs as much as the noise would.
    spread = shown**2 * (1 + scheme.noise_on_likes**2) / raters + shown
    return _Moments(raters, variance, net, shown, (spread, -0.9 * spread))


def _like_rates(moments: _Moments) -> dict[str, pl.Series]:
    """Fieller's interval: every rate that the likes shown do not rule out."""
    lean, (constant, bend) = 2 * _LIKE_RATES - 1, moments.net_variance
    misfit = (moments.net - lean * moments.slope) ** 2 / np.maximum(constant + bend * lean**2, 1e-9)
    fits = misfit <= np.maximum(_Z**2, misfit.min(axis=0))
    is_told = (moments.slope != 0) & (moments.raters > 0)
    rates = {
        "like_rate": np.clip(
            (1 + moments.net / np.where(is_told, moments.slope, np.nan)) / 2, 0, 1
        ),
        "like_rate_low": np.where(fits & is_told, _LIKE_RATES, ~fits & is_told).min(axis=0),
        "like_rate_high": np.where(fits | ~is_told, _LIKE_RATES, 0).max(axis=0),
    }
    return {name: pl.Series(values).fill_nan(None) for name, values in rates.items()}
