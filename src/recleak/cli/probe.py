"""`recleak probe`."""

from typing import Annotated

from cyclopts import Group, Parameter

from recleak.cli.console import running, show_report
from recleak.cli.options import AuditRun, Data, ReportOptions, SplitOptions, given
from recleak.core.metrics import Metric
from recleak.probe.audit import audit_probe
from recleak.probe.settings import ProbeSettings
from recleak.report.document import Report

_BOARD = Parameter(group=Group("Your leaderboard", sort_key=0))


def probe(
    data: Data,
    *,
    metric: Annotated[Metric | None, _BOARD] = None,
    mechanism: Annotated[str | None, _BOARD] = None,
    decimals: Annotated[int | None, _BOARD] = None,
    eta: Annotated[float | None, _BOARD] = None,
    noise: Annotated[float | None, _BOARD] = None,
    per_day: Annotated[int | None, _BOARD] = None,
    days: Annotated[int | None, _BOARD] = None,
    accounts: Annotated[int | None, _BOARD] = None,
    queries: Annotated[int | None, _BOARD] = None,
    public_share: Annotated[float | None, _BOARD] = None,
    attack: str | None = None,
    training_data: Annotated[bool | None, Parameter(negative="--no-training-data")] = None,
    window: int | None = None,
    alpha: float | None = None,
    sample: int | None = None,
    trials: int | None = None,
    tolerance: float | None = None,
    source: SplitOptions = SplitOptions(),
    output: ReportOptions = ReportOptions(),
    run: AuditRun = AuditRun(),
) -> int:
    """Measure what a participant can gain from leaderboard scores alone.

    Parameters
    ----------
    metric
        The metric of the competition. Default: error.
    mechanism
        What the board shows: rounded, ladder, ladder-free or ladder-noisy. Default: rounded.
    decimals
        The decimals shown by rounded. Default: 5.
    eta
        The step of ladder and ladder-noisy. Default: 0.02.
    noise
        The standard deviation of the noise of ladder-noisy. Default: 0.005.
    per_day
        Submissions a day for each account. Default: 5.
    days
        The length of the competition. Default: 60.
    accounts
        How many accounts one participant controls. Default: 1.
    queries
        The whole budget over all accounts, in place of --per-day and --days.
    public_share
        The share of test rows that is scored. Default: 0.3; 1 with --sample or a paper's attack.
    attack
        Ours: coins, subset-sums, digits, bayes, climb.
        The papers': majority, boosting, wboost, postboost.
        Default: auto, the strongest.
    training_data
        Whether the attacker has it. Default: yes; no with --sample or a paper's attack.
    window
        The window of wboost. Default: 21.
    alpha
        How fast wboost learns. Default: 0.5.
    sample
        Attack this many test rows, half of them likes. Default: the whole test part.
    trials
        Attacks to average over. Default: from 4 to 200, by the cost of one.
    tolerance
        The largest gain that is no leak. Default: 0.005; for rmse, 0.005 standard deviations.
    """
    settings = ProbeSettings(
        **given(
            metric=metric,
            mechanism=mechanism,
            decimals=decimals,
            eta=eta,
            noise=noise,
            per_day=per_day,
            days=days,
            accounts=accounts,
            queries=queries,
            public_share=public_share,
            attack=attack,
            training_data=training_data,
            window=window,
            alpha=alpha,
            sample=sample,
            trials=trials,
            tolerance=tolerance,
        )
    )
    with running(run):
        split = source.load_split(data, seed=run.seed)
        result = audit_probe(split, settings, seed=run.seed)
    return show_report(Report.of(split, result, seed=run.seed), output)
