"""The probe audit's charts and its table."""

from recleak.core.exhibits import Chart, Exhibit, Reference, Series, Table
from recleak.probe.attacks import ATTACKS
from recleak.probe.audit import ProbeResult
from recleak.probe.honest_teams import CLOSE


def exhibits(result: ProbeResult) -> tuple[Exhibit, ...]:
    if result.main.right_order is None:
        return _curve(result), _table(result)
    return _curve(result), _trade_off(result), _table(result)


def close_models(result: ProbeResult) -> str:
    low, high = (share * result.leaderboard.tolerance for share in CLOSE)
    return f"Honest models {low:.2g} to {high:.2g} apart"


def _curve(result: ProbeResult) -> Chart:
    points = [(point.budget.queries, *dict(point.public.gain).values()) for point in result.curve]
    x, y, low, high = zip(*points, strict=True)
    return Chart(
        title="The attacker's gain by number of submissions",
        kind="lines",
        x_label="submissions",
        y_label=f"gain in public {result.metric.label}",
        series=(Series(label=result.main.mechanism.describe(), x=x, y=y, low=low, high=high),),
        references=(Reference(label="tolerance", value=result.leaderboard.tolerance),),
        log_x=True,
        note="Each point is an attack planned for that budget. The band is a 95% interval.",
    )


def _trade_off(result: ProbeResult) -> Chart:
    return Chart(
        title="The attacker's gain against the order of honest teams",
        kind="points",
        x_label="close models shown in the right order (%)",
        y_label=f"gain in public {result.metric.label}",
        series=tuple(
            Series(
                label=board.mechanism.describe(),
                x=(100 * board.right_order,),
                y=(board.public.gain.value,),
            )
            for board in result.compared
            if board.right_order is not None
        ),
        references=(Reference(label="tolerance", value=result.leaderboard.tolerance),),
        note=f"The best boards are at the bottom right. {close_models(result)} were simulated by "
        "adding errors to ours. Two that are shown the same score are not in the right order.",
    )


def _table(result: ProbeResult) -> Table:
    attacks = dict.fromkeys(board.public.attack for board in result.compared)
    return Table(
        title="Mechanisms compared",
        columns=("The board shows", "Attack", "Public gain", "Right order", "Labels certain"),
        rows=tuple(
            (
                board.mechanism.describe(),
                board.public.attack,
                board.public.gain,
                None if board.right_order is None else f"{board.right_order:.0%}",
                f"{board.public.certain:.1%}",
            )
            for board in result.compared
        ),
        note="A Ladder shows a new score only if it beats the team's best by a step, or for the "
        "parameter-free Ladder, by more than chance would explain. "
        + " ".join(f"The {name} attack is {ATTACKS[name].summary}." for name in attacks),
    )
