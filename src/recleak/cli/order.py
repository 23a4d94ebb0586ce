"""`recleak order`."""

from recleak.cli.console import running, show_report
from recleak.cli.options import AuditRun, Data, ReportOptions, SplitOptions, given
from recleak.core.metrics import Metric
from recleak.order.audit import audit_order
from recleak.order.settings import ChannelName, OrderSettings
from recleak.report.document import Report


def order(
    data: Data,
    *,
    metric: Metric | None = None,
    tolerance: float | None = None,
    channel: tuple[ChannelName, ...] | None = None,
    neighbours: int | None = None,
    exploration: float | None = None,
    source: SplitOptions = SplitOptions(),
    output: ReportOptions = ReportOptions(),
    run: AuditRun = AuditRun(),
) -> int:
    """Measure what timestamps, row order and ids give away.

    Parameters
    ----------
    metric
        The metric of the competition. Default: auc.
    tolerance
        The largest gain that is no leak. Default: 0.005; for rmse, 0.005 standard deviations.
    channel
        Audit only this channel. May be repeated. Default: all.
    neighbours
        The k of the k-NN recommender that made the log. Default: chosen from the data.
    exploration
        How much that recommender explores, from 0 to 1. Default: chosen from the data.
    """
    settings = OrderSettings(
        **given(
            metric=metric,
            tolerance=tolerance,
            channels=channel,
            neighbours=neighbours,
            exploration=exploration,
        )
    )
    with running(run):
        split = source.load_split(data, seed=run.seed)
        result = audit_order(split, settings, seed=run.seed)
    return show_report(Report.of(split, result, seed=run.seed), output)
