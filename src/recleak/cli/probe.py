"""`recleak probe`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from recleak.audit import audit_probe
from recleak.cli.console import running, show_report
from recleak.cli.options import AuditRun, Data, ReportOptions, SplitOptions
from recleak.probe.settings import ProbeSettings


def probe(
    data: Data,
    *,
    settings: Annotated[ProbeSettings | None, Parameter(name="*", negative=None)] = None,
    baseline: Path | None = None,
    known_in_advance: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    source: SplitOptions = SplitOptions(),
    output: ReportOptions = ReportOptions(),
    run: AuditRun = AuditRun(),
) -> int:
    """Measure what a participant can gain from leaderboard scores alone.

    Parameters
    ----------
    baseline
        Your own model's predictions for the test rows, for the attacker to start from.
    known_in_advance
        Columns that a deployed model has before the outcome, as A,B. They join the honest model.
    """
    with running(run):
        split = source.load_split(data, seed=run.seed)
        report = audit_probe(
            split, settings, baseline=baseline, known_in_advance=known_in_advance, seed=run.seed
        )
    return show_report(report, output)
