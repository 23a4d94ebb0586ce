"""The charts and tables that set a gain beside the gaps between honest models."""

from recleak.core.exhibits import Chart, Reference, Series, Table
from recleak.order.referee import Referee
from recleak.order.verdict import Ruling, Standings


def gain_chart(subject: str, ruling: Ruling, standings: Standings, referee: Referee) -> Chart:
    parts = {
        f"With {subject}": ruling.whole,
        "From the past alone": ruling.past_only,
        "Beyond the past": ruling.beyond_past,
        **{f"Honest lead over {rival.name}": rival.lead for rival in standings.rivals},
    }
    shown = {name: part for name, part in parts.items() if part is not None}
    series = Series(
        label="Gain",
        x=tuple(shown),
        y=tuple(part.value for part in shown.values()),
        low=tuple(part.low for part in shown.values()),
        high=tuple(part.high for part in shown.values()),
    )
    return Chart(
        title=f"The gain from {subject}, beside the gaps between honest models",
        kind="intervals",
        y_label=f"Gain in {referee.unit}",
        series=(series,),
        references=(Reference(label="Tolerance", value=referee.tolerance),),
    )


def cheats_table(subject: str, ruling: Ruling, standings: Standings, referee: Referee) -> Table:
    return Table(
        title=f"Simpler models, given the attacker's use of {subject}",
        columns=("Model", f"Honest {referee.unit}", "With the leak", "Overtakes the stack"),
        rows=tuple(
            (cheat.rival.name, cheat.rival.honest, cheat.score, "yes" if cheat.overtakes else "no")
            for cheat in ruling.cheats
        ),
        note=f"The honest stack of all three scores {standings.honest:.4f}.",
    )


def honest_table(standings: Standings, referee: Referee) -> Table:
    rivals = ((rival.name, rival.honest, rival.lead) for rival in standings.rivals)
    return Table(
        title="Honest models",
        columns=("Model", referee.unit, "Behind the stack by"),
        rows=(*rivals, ("all three, stacked", standings.honest, None)),
        note="They see who, what, the attributes and the training ratings, and nothing else.",
    )
