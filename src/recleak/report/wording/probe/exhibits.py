"""The probe audit's chart and its table."""

from recleak.core.exhibits import Chart, Reference, Series, Table
from recleak.probe.audit import ProbeResult
from recleak.probe.honest_teams import CLOSE
from recleak.report.wording.probe.boards import shown_by


def close_models(result: ProbeResult) -> str:
    low, high = (share * result.leaderboard.tolerance for share in CLOSE)
    return f"honest teams that are {low:.2g} to {high:.2g} apart"


def gain_curve(result: ProbeResult) -> Chart:
    gains = {point.budget.queries: point.public.gain for point in result.curve}
    return Chart(
        title="The attacker's gain by number of submissions",
        kind="lines",
        x_label="submissions",
        y_label=f"gain in public {result.metric.label}",
        series=(Series.of("gain", gains, gains.values()),),
        references=(Reference(label="tolerance", value=result.leaderboard.tolerance),),
        log_x=True,
        note="Each point is an attack planned for so many submissions. The band is a 95% interval.",
    )


def boards_table(result: ProbeResult) -> Table:
    return Table(
        title="Other leaderboards, compared",
        columns=("The board shows", "Public gain", "Right order", "Answers learnt"),
        rows=tuple(
            (
                f"{shown_by(board.mechanism)} (`{board.mechanism.name}`)",
                board.public.gain.value,
                None if board.right_order is None else f"{board.right_order:.0%}",
                f"{board.public.certain:.1%}",
            )
            for board in result.compared
        ),
        note="The first is the one audited; `--mechanism` picks another. A good board has a small "
        f"gain, and still shows two {close_models(result)} in the right order, with no tie. "
        "Answers learnt are the public ones that the attacker ends up certain of.",
    )
