"""Redraw the figures of Okkalioglu, Koc and Polat, and hold each claim against a measurement."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.claims import Claim, Outcome, Reproduction
from recleak.core.errors import InputError
from recleak.core.intervals import Estimate
from recleak.core.limits import MAX_TRIALS
from recleak.core.parallel import parallel_map
from recleak.core.seeds import DEFAULT_SEED
from recleak.data.checks import require_labels
from recleak.data.loading import Source, load
from recleak.privacy import analysis
from recleak.privacy.attacks.rules import DEFAULT_RULES, Affinity, Rule
from recleak.privacy.cells import Cells
from recleak.privacy.schemes import Grouped
from recleak.reproduce import okkalioglu_figures as figures
from recleak.reproduce.okkalioglu_figures import BETA, CONSTANT, DOUBLED, VARYING
from recleak.reproduce.okkalioglu_trials import Experiment, Results, ours, repeat

_PAPER = "Okkalioglu, Koc and Polat, On the Discovery of Fake Binary Ratings (SAC 2015)"
_REPORTED_CAR = (0.84, 0.86)
_NO_EFFECT = 0.005


def reproduce_okkalioglu(
    ratings: Source,
    *,
    item_popularity: Floats | None = None,
    rules: tuple[Rule, ...] = DEFAULT_RULES,
    repeats: int = 100,
    seed: int = DEFAULT_SEED,
) -> Reproduction:
    """Run the paper's experiments, each `repeats` times.

    It used ML-100k as `ratings`, and IMDb's vote counts as `item_popularity`. `rules` say which
    ages rate which genres, for its three-phase attack.
    """
    if not 2 <= repeats <= MAX_TRIALS:
        raise InputError(f"repeats should be from 2 to {MAX_TRIALS:,}, not {repeats}.")
    ratings = load(ratings)
    require_labels(ratings)
    truth = Cells.of(ratings)
    DOUBLED[-1].check_size(truth)
    affinity = Affinity.of(ratings, truth, rules)
    experiment = Experiment(truth, item_popularity, affinity or Affinity.none(truth), seed)
    disguises = (*figures.DISGUISES["constant beta"], *figures.DISGUISES["beta-max"])
    schemes = [*CONSTANT, *VARYING, *DOUBLED, *(scheme for side in disguises for scheme in side)]
    results = repeat(experiment, schemes, repeats)
    by_us = parallel_map(partial(ours, experiment), CONSTANT, label="Running our attack")
    return Reproduction(
        paper=_PAPER,
        seed=seed,
        claims=(
            *_analysis_claims(truth, results, by_us[CONSTANT.index(Grouped(beta=BETA))][1]),
            *_disguise_claims(results, has_votes=item_popularity is not None),
            *_filling_claims(results),
        ),
        figures=(
            figures.figure_1(truth),
            figures.figure_2(truth),
            figures.figure_3(truth, results),
            figures.figure_4(results),
            figures.figure_5(results),
            figures.figure_of_ours(results, by_us),
        ),
        notes=tuple(_notes(experiment, rules if affinity else (), repeats)),
    )


def _analysis_claims(truth: Cells, results: Results, our_accuracy: Estimate) -> Iterator[Claim]:
    rate = float(truth.liked.mean())
    levels = np.array(
        [[figures.privacy_level(t, m, rate) for m in figures.GROUPS] for t in figures.THETAS]
    )
    yield Claim(
        statement="The privacy level rises with the groups and falls with theta (Figure 1).",
        measure="privacy level at theta 0.65 and 3 groups",
        measured=_exactly(figures.privacy_level(0.65, 3, rate)),
        outcome=_outcome(np.all(np.diff(levels, axis=1) > 0), np.all(np.diff(levels, axis=0) < 0)),
        comment="It is a formula for getting all groups right at once. Equation 2 as printed is "
        "that chance, which falls with the groups; privacy is its complement.",
    )
    kept = 1 - results[Grouped(beta=BETA)]["inverted"].value
    holds_alone = abs(analysis.mutual_information(kept) - analysis.mutual_information(0.65)) < 0.05
    yield Claim(
        statement="A masked rating gives away 1 - h(theta) bits, little near theta 0.5 (Figure 2).",
        measure="true values that our attack reads at theta 0.65",
        measured=our_accuracy,
        chance=max(rate, 1 - rate),
        outcome=_outcome(holds_alone, our_accuracy.low < max(0.65, rate, 1 - rate)),
        comment=f"The formula gives {analysis.mutual_information(0.65):.3f} bits, and is right for "
        "a lone fair rating. A group shares one coin, so it hides one bit at most.",
    )


def _disguise_claims(results: Results, *, has_votes: bool) -> Iterator[Claim]:
    usual = results[Grouped(beta=BETA)]
    inverted, car = usual["inverted"], usual["car"]
    yield Claim(
        statement="At theta 0.65, 35% of the real ratings are shown inverted (Figure 3).",
        measure="share inverted",
        measured=inverted,
        outcome=_outcome(abs(inverted.value - 0.35) < max(0.01, inverted.high - inverted.low)),
        comment="The paper prints 0.35 percent.",
    )
    chance = usual["chance_car"].value
    yield Claim(
        statement="At beta 0.03 the attack reaches a CAR of 0.84 to 0.86 (Figure 4).",
        measure="CAR",
        measured=car,
        chance=chance,
        outcome=_outcome(
            car.high >= _REPORTED_CAR[0],
            car.low <= _REPORTED_CAR[1] and car.high >= _REPORTED_CAR[0],
        ),
        comment="The paper gives no figure for chance."
        + ("" if has_votes else " This run ranks by counts in the release, not by public votes."),
    )
    for name, sides in figures.DISGUISES.items():
        gaps = [_gap(results, "car", side[-1], side[0]) for side in sides]
        widest = max(gaps, key=lambda gap: abs(gap.value))
        yield Claim(
            statement=f"With {name}, theta and the groups don't affect the attack (Figure 4).",
            measure="largest change in CAR from one end of their range to the other",
            measured=widest,
            outcome=_outcome(widest.low < _NO_EFFECT and widest.high > -_NO_EFFECT),
            comment="True by construction: the attack never reads a value.",
        )


def _filling_claims(results: Results) -> Iterator[Claim]:
    for name, schemes in (("constant beta", CONSTANT), ("beta-max", VARYING)):
        for measure, verb, sign in (("car", "falls", -1), ("caf", "rises", 1)):
            steps = [sign * _gap(results, measure, b, a).value > 0 for a, b in pairwise(schemes)]
            yield Claim(
                statement=f"With {name}, {measure.upper()} {verb} as beta grows (Figure 5).",
                measure=f"change in {measure.upper()} from beta 0.01 to 0.1",
                measured=_gap(results, measure, schemes[-1], schemes[0]),
                chance=_gap(results, f"chance_{measure}", schemes[-1], schemes[0]).value,
                outcome=_outcome(*steps),
            )
    for statement, schemes, comment in (
        (
            "The attack on beta-max has the higher CAR (Figure 5).",
            VARYING,
            "At the same number, beta-max inserts half as many fakes.",
        ),
        (
            "That is because its auxiliary information is more helpful (section 6.3.2).",
            DOUBLED,
            "Here beta-max is twice beta, so that both insert as many fakes.",
        ),
    ):
        pairs = list(zip(schemes, CONSTANT, strict=True))
        at_usual = pairs[figures.BETAS.index(BETA)]
        yield Claim(
            statement=statement,
            measure="CAR on beta-max less CAR on constant beta, at beta 0.03",
            measured=_gap(results, "car", *at_usual),
            chance=_gap(results, "chance_car", *at_usual).value,
            outcome=_outcome(*(_gap(results, "car", *pair).low > 0 for pair in pairs)),
            comment=comment,
        )


def _gap(results: Results, measure: str, first: Grouped, second: Grouped) -> Estimate:
    one, other = results[first][measure], results[second][measure]
    gap, margin = (
        one.value - other.value,
        math.hypot(one.high - one.value, other.high - other.value),
    )
    return Estimate(value=gap, low=gap - margin, high=gap + margin)


def _exactly(value: float) -> Estimate:
    return Estimate(value=value, low=value, high=value)


def _outcome(*parts: bool | np.bool_) -> Outcome:
    if all(parts):
        return "holds"
    return "holds in part" if any(parts) else "does not hold"


def _notes(experiment: Experiment, rules: tuple[Rule, ...], repeats: int) -> Iterator[str]:
    yield f"Each setting was masked {repeats} times. Theta is 0.65 with 3 groups unless it varies."
    if experiment.votes is None:
        yield "With no public vote counts, items are ranked by their counts in the release."
    elif missing := int(np.isnan(experiment.votes).sum()):
        yield f"{missing:,} items have no public vote count, and get the median."
    if not rules:
        yield "The data has no ages or no genres, so the three-phase attack uses activity alone."
        return
    listed = "; ".join(f"{r.genre} from age {r.min_age:g} to {r.max_age:g}" for r in rules)
    whose = "ours, since the paper gives only its first" if rules == DEFAULT_RULES else "yours"
    yield f"The three-phase attack's rules are {whose}: {listed}."
