"""Every audit that applies, in one report."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack

from recleak.core.arrays import Floats
from recleak.core.parallel import meanwhile, one_thread
from recleak.core.seeds import DEFAULT_SEED
from recleak.data.loading import Source, SplitArguments, load, load_split
from recleak.data.splits import Split
from recleak.models.simulation.simulator import builtin_log
from recleak.order.audit import audit_channels
from recleak.order.settings import OrderSettings
from recleak.privacy.audit import audit_masking
from recleak.privacy.histories import searchable_rows
from recleak.privacy.settings import PrivacySettings
from recleak.probe.audit import audit_leaderboard
from recleak.probe.settings import ProbeSettings
from recleak.report.document import Report
from recleak.report.wording.order.section import order_section
from recleak.report.wording.privacy.section import privacy_section
from recleak.report.wording.probe.section import probe_section
from recleak.tasks import Predictions, Problem, metric_for, prepare


@one_thread()
def audit(
    data: Source | Split | None = None,
    *,
    order: OrderSettings | None = None,
    probe: ProbeSettings | None = None,
    privacy: PrivacySettings | None = None,
    baseline: Predictions | None = None,
    seed: int = DEFAULT_SEED,
    **options: Unpack[SplitArguments],
) -> Report:
    """Attack a release through its order, its leaderboard and its masking.

    `data` is anything that `load` reads; without it, the built-in simulated log is audited. The
    options are those of `load_split`: with `test`, `data` is the training part, and without, a test
    part is cut from it. `probe` and `privacy` describe your leaderboard and your masking; without
    them, those findings are what-ifs under common settings. A metric named in `order` or in `probe`
    serves both. `baseline` is your own model's predictions, to take the honest model's place.
    """
    split = load_split(builtin_log() if data is None else data, seed=seed, **options)
    order, probe = order or OrderSettings(), probe or ProbeSettings()
    if order.metric is None:
        order = order.model_copy(update={"metric": probe.metric})
    problem = board = _problem(split, order, baseline, seed)
    if probe.metric is not None and metric_for(split, probe.metric).name != problem.metric.name:
        board = _problem(split, order.model_copy(update={"metric": probe.metric}), baseline, seed)
    published = order_section(audit_channels(problem, order, seed=seed))
    # Neither of these two keeps every core busy.
    people = partial(audit_masking, searchable_rows(split), privacy or PrivacySettings(), seed=seed)
    with meanwhile(people) as found:
        scores = probe_section(audit_leaderboard(board, probe, seed=seed))
        exposed = privacy_section(found(), split.train)
        return Report.of(split, published, scores, exposed, seed=seed)


@one_thread()
def audit_order(
    data: Source | Split,
    settings: OrderSettings | None = None,
    *,
    baseline: Predictions | None = None,
    seed: int = DEFAULT_SEED,
    **options: Unpack[SplitArguments],
) -> Report:
    """Fit an honest model, and report what each channel of the published files adds to it.

    `settings` name the metric, the tolerance and the columns that are known in advance.
    `baseline` is your own model's predictions for the test rows, to take that model's place.
    """
    split, settings = load_split(data, seed=seed, **options), settings or OrderSettings()
    result = audit_channels(_problem(split, settings, baseline, seed), settings, seed=seed)
    return Report.of(split, order_section(result), seed=seed)


@one_thread()
def audit_probe(
    data: Source | Split,
    settings: ProbeSettings | None = None,
    *,
    baseline: Predictions | None = None,
    known_in_advance: Sequence[str] = (),
    seed: int = DEFAULT_SEED,
    **options: Unpack[SplitArguments],
) -> Report:
    """Attack the test labels through a simulated leaderboard, and report what that gains.

    `settings` describe the leaderboard; without them, the findings are what-ifs.
    `baseline` is your own model's predictions for the test rows, for the attacker to start from.
    The columns that are `known_in_advance` join the honest model.
    """
    split, settings = load_split(data, seed=seed, **options), settings or ProbeSettings()
    honest = OrderSettings(metric=settings.metric, known_in_advance=known_in_advance)  # type: ignore[arg-type]
    result = audit_leaderboard(_problem(split, honest, baseline, seed), settings, seed=seed)
    return Report.of(split, probe_section(result), seed=seed)


def _problem(
    split: Split, settings: OrderSettings, baseline: Predictions | None, seed: int
) -> Problem:
    return prepare(
        split,
        metric=settings.metric,
        seed=seed,
        baseline=settings.baseline if baseline is None else baseline,
        known_in_advance=settings.known_in_advance,
    )


@one_thread()
def audit_privacy(
    data: Source | Split,
    settings: PrivacySettings | None = None,
    *,
    seed: int = DEFAULT_SEED,
    item_popularity: Floats | None = None,
) -> Report:
    """Mask the ratings as `settings` say, attack the result, and report what it gives away.

    `item_popularity` is a public count for each item, for the paper's attack; NaN if unknown.
    """
    ratings = searchable_rows(data) if isinstance(data, Split) else load(data)
    result = audit_masking(ratings, settings or PrivacySettings(), seed=seed, votes=item_popularity)
    return Report.of(ratings, privacy_section(result, ratings), seed=seed)
