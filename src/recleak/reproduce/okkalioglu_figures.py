"""Figures 1 to 5 of Okkalioglu, Koc and Polat, and one of ours."""

from collections.abc import Callable, Sequence

import numpy as np

from recleak.core.claims import Figure
from recleak.core.exhibits import Chart, Series, Table
from recleak.core.intervals import Estimate
from recleak.privacy import analysis
from recleak.privacy.cells import Cells
from recleak.privacy.schemes import Grouped
from recleak.reproduce.okkalioglu_trials import Results

BETA = 0.03
BETAS = (0.01, 0.03, 0.05, 0.06, 0.1)
THETAS = (0.51, 0.65, 0.8, 0.95)
GROUPS = (1, 3, 5, 10)
_FINE_THETAS = (0.51, *(round(theta, 2) for theta in np.arange(0.55, 1.01, 0.05).tolist()))

CONSTANT = [Grouped(beta=beta) for beta in BETAS]
VARYING = [Grouped(beta_max=beta) for beta in BETAS]
DOUBLED = [Grouped(beta_max=2 * beta) for beta in BETAS]
_FILLS = {"constant beta": CONSTANT, "beta-max = beta": VARYING, "beta-max = 2 beta": DOUBLED}
DISGUISES = {
    name: (
        [Grouped(theta=theta, beta=beta, beta_max=beta_max) for theta in THETAS],
        [Grouped(groups=groups, beta=beta, beta_max=beta_max) for groups in GROUPS],
    )
    for name, beta, beta_max in (("constant beta", BETA, None), ("beta-max", None, BETA))
}
"""The settings of Figure 4: theta varies at 3 groups, and the groups vary at theta 0.65."""


def privacy_level(theta: float, groups: int, like_rate: float) -> float:
    return analysis.privacy_level(theta, analysis.shown_like_rate(theta, like_rate), groups)


def figure_1(truth: Cells) -> Figure:
    rate = float(truth.liked.mean())
    curves = {
        f"M = {groups}": [privacy_level(theta, groups, rate) for theta in _FINE_THETAS]
        for groups in (1, 2, 3, 5, 10)
    }
    note = f"100 (1 - p), with p from equation 2, where {rate:.1%} of the true ratings are likes."
    return _curves("figure-1", "Figure 1: privacy level", "privacy level", curves, note)


def figure_2(truth: Cells) -> Figure:
    size = max(len(truth) / truth.n_users / 3, 1)

    def along(bits: Callable[[float], float]) -> list[float]:
        return [bits(theta) for theta in _FINE_THETAS]

    curves = {
        "a lone rating, as in the paper": along(analysis.mutual_information),
        f"in a group of {size:.0f}": along(lambda t: analysis.group_information(t, size) / size),
    }
    note = "One coin hides at most one bit of its group. The size is the mean for 3 groups here."
    return _curves("figure-2", "Figure 2: mutual information", "bits per rating", curves, note)


def _curves(
    name: str, title: str, y_label: str, curves: dict[str, list[float]], note: str
) -> Figure:
    series = tuple(Series(label=label, x=_FINE_THETAS, y=tuple(y)) for label, y in curves.items())
    chart = Chart(
        title=title, kind="lines", x_label="theta", y_label=y_label, series=series, note=note
    )
    rows = tuple(zip(map(str, _FINE_THETAS), *curves.values(), strict=True))
    return Figure(
        name=name,
        title=title,
        exhibits=(chart, Table(title=title, columns=("theta", *curves), rows=rows)),
    )


def figure_3(truth: Cells, results: Results) -> Figure:
    repeats, title = results[Grouped(beta=BETA)], "Figure 3: the ratings before and after masking"
    fakes, inverted, likes = (repeats[name].value for name in ("fakes", "inverted", "shown_likes"))
    kinds = ("likes", "dislikes", "real and kept", "real and inverted", "fake")
    true_likes, real = int(truth.liked.sum()), len(truth)
    before = (true_likes, real - true_likes, real, 0, 0)
    after = np.rint([likes, real + fakes - likes, real * (1 - inverted), real * inverted, fakes])
    series = (
        Series(label="original", x=kinds, y=before),
        Series(label="masked", x=kinds, y=tuple(after)),
    )
    note = f"Masked with {Grouped(beta=BETA)}; means over the repeats."
    chart = Chart(title=title, kind="bars", y_label="cells", series=series, note=note)
    rows = tuple(zip(kinds, before, map(int, after), strict=True))
    table = Table(title=title, columns=("cells", "original", "masked"), rows=rows)
    return Figure(name="figure-3", title=title, exhibits=(chart, table))


def figure_4(results: Results) -> Figure:
    title = "Figure 4: effects of theta and of the number of groups"
    charts = [
        _chart(
            f"CAR against {name}",
            name,
            x,
            "car",
            {fill: both[side] for fill, both in DISGUISES.items()},
            results,
        )
        for side, (name, x) in enumerate((("theta", THETAS), ("groups", GROUPS)))
    ]
    schemes = [scheme for both in DISGUISES.values() for side in both for scheme in side]
    return Figure(name="figure-4", title=title, exhibits=(*charts, _table(title, schemes, results)))


def figure_5(results: Results) -> Figure:
    title = "Figure 5: effects of the random filling"
    charts = [
        _chart(f"{measure.upper()} against beta", "beta", BETAS, measure, _FILLS, results)
        for measure in ("car", "caf")
    ]
    table = _table(title, [*CONSTANT, *VARYING, *DOUBLED], results)
    return Figure(name="figure-5", title=title, exhibits=(*charts, table))


def figure_of_ours(results: Results, ours: list[tuple[Estimate, Estimate]]) -> Figure:
    title = "Our attack, with no outside data"
    paper = [results[scheme]["car"] for scheme in CONSTANT]
    chance = [results[scheme]["chance_car"] for scheme in CONSTANT]
    cars, values = zip(*ours, strict=True)
    series = (
        Series.of("ours", BETAS, cars),
        Series.of("the paper's", BETAS, paper),
        Series.of("chance", BETAS, chance, dashed=True),
    )
    table = Table(
        title=title,
        columns=("beta", "CAR by chance", "the paper's CAR", "our CAR", "our accuracy on values"),
        rows=tuple(
            zip(map(str, BETAS), (c.value for c in chance), paper, cars, values, strict=True)
        ),
        note="Ours is one masking for each beta, with intervals that resample users. The paper "
        "recovers no values; believing the release gets 0.65 of them right.",
    )
    chart = Chart(
        title="CAR against beta", kind="lines", x_label="beta", y_label="CAR", series=series
    )
    return Figure(name="ours", title=title, exhibits=(chart, table))


def _chart(
    title: str,
    x_label: str,
    x: Sequence[float],
    measure: str,
    fills: dict[str, list[Grouped]],
    results: Results,
) -> Chart:
    series = (
        Series.of(label, x, [results[scheme][name] for scheme in schemes], dashed=name != measure)
        for fill, schemes in fills.items()
        for label, name in ((fill, measure), (f"{fill}, chance", f"chance_{measure}"))
    )
    return Chart(
        title=title, kind="lines", x_label=x_label, y_label=measure.upper(), series=tuple(series)
    )


def _table(title: str, schemes: list[Grouped], results: Results) -> Table:
    rows = (
        (
            str(scheme.theta),
            scheme.groups,
            str(scheme.beta or f"≤{scheme.beta_max}"),
            round(repeats["fakes"].value),
            repeats["car"],
            repeats["chance_car"].value,
            repeats["caf"],
            repeats["chance_caf"].value,
        )
        for scheme, repeats in {scheme: results[scheme] for scheme in schemes}.items()
    )
    return Table(
        title=title,
        columns=("theta", "M", "beta", "fakes", "CAR", "CAR by chance", "CAF", "CAF by chance"),
        rows=tuple(rows),
        note="Chance places as many marks as the attack does, at random within each user "
        "(constant beta) or each item (beta-max).",
    )
