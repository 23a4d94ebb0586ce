"""Shirali's Figures 6 to 8, and each claim of the paper beside what is measured."""

from collections.abc import Iterator

from pydantic import Field

from recleak.core.arrays import Floats
from recleak.core.claims import Claim, Figure, Outcome, Reproduction
from recleak.core.exhibits import Chart, Reference, Series, Table
from recleak.core.intervals import Estimate, mean_estimate
from recleak.core.limits import MAX_TRIALS
from recleak.core.seeds import DEFAULT_SEED
from recleak.core.settings import Settings
from recleak.data.checks import require_labels
from recleak.data.loading import Source, load
from recleak.reproduce import shirali_movielens as movielens
from recleak.reproduce import shirali_simulated as simulated
from recleak.reproduce.shirali_movielens import LIKE_THRESHOLDS, SPLITS, Controlled
from recleak.reproduce.shirali_trials import MECHANISMS, Curves, exhibits, lead

_PAPER = "Shirali, Sequential Nature of Recommender Systems Disrupts the Evaluation Process"
_NOTES = (
    "Settings that the paper leaves open are those of the author's code: Kaggle's mechanism shows "
    "3 decimals, the Ladder has eta 0.02, and WBoost has w = 21 and alpha = 0.5. On MovieLens, "
    "PostBoost assumes k = 3 and exploration 0.1.",
    "The paper's percentages may be points of error or shares of boosting's error. A claim holds "
    "here if the gain is surely above zero and its interval reaches the smaller reading.",
)


class ShiraliSettings(Settings):
    trials: int = Field(default=500, ge=5, le=MAX_TRIALS)
    """Trials of each attack in Figure 8. Experiments with many test sets run a fifth on each."""
    samples: int = Field(default=4, ge=1, le=1000)
    """Balanced samples of each MovieLens split. The simulated logs grow in number with it."""


def reproduce_shirali(
    data: Source = "ml-100k", *, settings: ShiraliSettings | None = None, seed: int = DEFAULT_SEED
) -> Reproduction:
    """Run the paper's experiments, as often as `settings` say.

    `data` is the whole of ML-100k, with its side tables.
    """
    settings = settings or ShiraliSettings()
    ratings = load(data)
    require_labels(ratings)
    samples, trials = settings.samples, settings.trials // 5
    real = {
        above: movielens.controlled(
            ratings, like_above=above, samples=samples, trials=trials, seed=seed
        )
        for above in LIKE_THRESHOLDS
    }
    eight = movielens.figure_8(ratings, trials=settings.trials, seed=seed)
    six = simulated.figure_6(logs=10 * samples, trials=trials, seed=seed)
    seven = simulated.figure_7(logs=50 * samples, trials=trials, seed=seed)
    ways = simulated.compare_ways(logs=2 * samples, seed=seed)
    return Reproduction(
        paper=_PAPER,
        seed=seed,
        claims=(
            *_wboost_claims(six),
            *_exact_claims(seven),
            *(claim for above in real for claim in _movielens_claims(real[above], above)),
        ),
        figures=(
            _figure("figure-6", "Figure 6: WBoost on 1,000 simulated rows", six, "simulated logs"),
            _figure("figure-7", "Figure 7: exact PostBoost on 10 rows", seven, "simulated logs"),
            _figure("figure-8", "Figure 8: one sample of ML-100k", eight, "trials on one sample"),
            *(_controlled_figure(real[above], above) for above in real),
            _ways_figure(ways),
        ),
        notes=_NOTES,
    )


def outcome_of_gain(gain: Estimate, claimed: float = 0.0) -> Outcome:
    """A gain that is real but surely less than `claimed` holds in part."""
    if gain.low <= 0:
        return "inconclusive" if gain.high > claimed else "does not hold"
    return "holds" if gain.high >= claimed else "holds in part"


def _gain_claim(
    statement: str, measure: str, gains: Floats, *, claimed: float = 0.0, comment: str = ""
) -> Claim:
    gain = mean_estimate(gains)
    return Claim(
        statement=statement,
        measure=measure,
        measured=gain,
        chance=0.0,
        outcome=outcome_of_gain(gain, claimed),
        comment=comment,
    )


def _last_lead(attack: str, board: str) -> str:
    return f"Boosting's error less {attack}'s after 100 queries, {board} mechanism"


def _from_order(curves: Curves, attack: str) -> str:
    """A sentence on how much of an attack's lead is lost when the rows are shuffled."""
    lost = mean_estimate(lead(curves, attack, "Kaggle", over=f"{attack}, shuffled")[:, -1])
    return f"The true order's gain over the same rows shuffled is {lost}."


def _wboost_claims(curves: Curves) -> tuple[Claim, ...]:
    passed = lead(curves, "WBoost", "Kaggle")[:, -1]
    blocked = mean_estimate(lead(curves, "WBoost", "Ladder")[:, -1])
    to_spare = mean_estimate(passed / 2 - lead(curves, "WBoost", "Ladder")[:, -1])
    return (
        _gain_claim(
            "On simulated logs, WBoost passes boosting under Kaggle's mechanism.",
            _last_lead("WBoost", "Kaggle"),
            passed,
            comment=_from_order(curves, "WBoost"),
        ),
        Claim(
            statement="The Ladder blocks WBoost.",
            measure=_last_lead("WBoost", "Ladder"),
            measured=blocked,
            chance=0.0,
            outcome=outcome_of_gain(to_spare),
            comment="It holds if less than half of the lead under Kaggle's mechanism is left.",
        ),
    )


def _exact_claims(curves: Curves) -> Iterator[Claim]:
    yield _gain_claim(
        "On 10 simulated rows, exact PostBoost gains about 5% at the first query.",
        "0.5 less the first query's error",
        0.5 - curves["PostBoost", "Kaggle"][:, 0],
        claimed=0.05 * 0.5,
    )
    for board in MECHANISMS:
        gains = lead(curves, "PostBoost", board)
        last = mean_estimate(gains[:, -1])
        claim = _gain_claim(
            f"Exact PostBoost keeps that gain throughout, under the {board} mechanism.",
            "Boosting's error less PostBoost's, averaged over queries 1 to 100",
            gains.mean(axis=1),
            claimed=0.05 * curves["Boosting", board].mean(),
            comment=f"By the last query the gain is {last}.",
        )
        fades = claim.outcome == "holds" and last.low <= 0
        yield claim.model_copy(update={"outcome": "holds in part"}) if fades else claim


def _movielens_claims(found: Controlled, above: int) -> tuple[Claim, ...]:
    told = mean_estimate(found.auc["Gibbs"] - found.auc["Gibbs, shuffled"])
    return (
        _gain_claim(
            f"On ML-100k, with likes above {above}, PostBoost gains about 1%.",
            _last_lead("PostBoost", "Kaggle"),
            lead(found.curves, "PostBoost", "Kaggle")[:, -1],
            claimed=0.01 * found.curves["Boosting", "Kaggle"][:, -1].mean(),
            comment=(
                f"{_from_order(found.curves, 'PostBoost')} With the whole factor graph in place of "
                f"clusters, the true order adds {told} to the AUC."
            ),
        ),
        _gain_claim(
            f"On ML-100k, with likes above {above}, WBoost passes boosting under Kaggle's "
            "mechanism.",
            _last_lead("WBoost", "Kaggle"),
            lead(found.curves, "WBoost", "Kaggle")[:, -1],
            comment=_from_order(found.curves, "WBoost"),
        ),
    )


def _figure(name: str, title: str, curves: Curves, repeats: str) -> Figure:
    drawn = tuple(dict.fromkeys(attack for attack, _ in curves if "shuffled" not in attack))
    note = f"Means and 95% intervals over {len(curves['Boosting', 'Kaggle']):,} {repeats}."
    return Figure(name=name, title=title, exhibits=exhibits(curves, drawn, note=note))


def _controlled_figure(found: Controlled, above: int) -> Figure:
    figure = _figure(
        f"figure-8-likes-above-{above}",
        f"Figure 8 on all {SPLITS} splits, with likes above {above}",
        found.curves,
        "balanced samples",
    )
    no_query = Table(
        title="AUC with no query",
        columns=("Way to infer", "AUC"),
        rows=tuple((way, mean_estimate(scores)) for way, scores in sorted(found.auc.items())),
    )
    return figure.model_copy(update={"exhibits": (*figure.exhibits, no_query)})


def _ways_figure(scores: dict[tuple[str, str], Floats]) -> Figure:
    cases, ways = (tuple(dict.fromkeys(names)) for names in zip(*scores, strict=True))
    found = {key: mean_estimate(repeats) for key, repeats in scores.items()}
    chart = Chart(
        title="Labels told from the order alone",
        kind="intervals",
        y_label="AUC",
        series=tuple(Series.of(way, cases, (found[case, way] for case in cases)) for way in ways),
        references=(Reference(label="Chance", value=0.5),),
    )
    table = Table(
        title="AUC with no query",
        columns=("Log", *ways),
        rows=tuple((case, *(found[case, way] for way in ways)) for case in cases),
        note="The clusters are told k and exploration. Gibbs sampling chooses them from the log.",
    )
    title = "The paper's clusters against the whole factor graph, on simulated logs"
    return Figure(name="ways-to-infer", title=title, exhibits=(chart, table))
