"""`recleak harden`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from recleak.cli.app import LEAK_FOUND
from recleak.cli.console import running, show, typed_command
from recleak.cli.leaderboard import LeaderboardOptions, probe_settings
from recleak.cli.options import Data, FailOnLeak, Json, Overwrite, ReleaseRun, SplitOptions
from recleak.harden import build
from recleak.harden.settings import HardenSettings
from recleak.report.wording.harden import closing_words


def harden(
    data: Data,
    *,
    out: Path,
    settings: Annotated[HardenSettings | None, Parameter(name="*")] = None,
    metric: str | None = None,
    tolerance: float | None = None,
    leaderboard: LeaderboardOptions = None,
    source: SplitOptions = SplitOptions(),
    overwrite: Overwrite = False,
    json: Json = False,
    fail_on_leak: FailOnLeak = False,
    run: ReleaseRun = ReleaseRun(),
) -> int:
    """Write a competition with the leaks closed, and audit the written files.

    Nothing is written if the files or the final ranking would still leak.

    Parameters
    ----------
    out
        The folder to write: public/ is for participants, private/ for you alone.
    metric
        The metric of the competition. Default: that of the task.
    tolerance
        The largest gain that is no leak. Default: that of the metric.
    """
    with running(run):
        contest = build.harden(
            data,
            out,
            **dict(settings or HardenSettings()),
            leaderboard=probe_settings(leaderboard, metric=metric, tolerance=tolerance),
            overwrite=overwrite,
            seed=run.seed,
            command=typed_command(secret="--seed"),
            **source.splitting,
        )
    report = contest.report
    if json:
        print(report.to_json())
    else:
        show(report.subject, "", *report.headline, "", *report.preface)
        show(*closing_words(report))
        show(f"For participants, and nothing else: {contest.folder / 'public'}")
        show(*([f"To upload it: {contest.upload}"] if contest.upload else []))
        show(f"Full report: {contest.folder / 'private' / 'report.html'}")
    # Real histories nearly always single people out, which must not fail every pipeline.
    leaks = [finding for finding in report.leaks if finding.audit != "privacy"]
    return LEAK_FOUND if fail_on_leak and leaks else 0
