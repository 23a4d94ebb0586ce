"""Words a ruling for an organiser."""

from dataclasses import dataclass

from pydantic import JsonValue

from recleak.core.exhibits import Exhibit
from recleak.core.findings import Finding
from recleak.order.attack import LEARNT, LOOKED_UP
from recleak.order.exhibits import cheats_table, gain_chart
from recleak.order.referee import Referee
from recleak.order.verdict import Ruling, Standings


@dataclass(frozen=True)
class Wording:
    subject: str
    question: str
    knows: str
    fix: str


WORDINGS = {
    "time": Wording(
        subject="timestamps",
        question="Do the timestamps give away hidden test labels?",
        knows="the time of every row",
        fix="Coarsen or drop the timestamps, or split at one moment in time. `recleak harden` "
        "finds the mildest change that closes the leak.",
    ),
    "row-order": Wording(
        subject="row order",
        question="Does the order of the rows give away hidden test labels?",
        knows="the place of every row in its file",
        fix="Shuffle the rows of both files, as `recleak harden` does.",
    ),
    "ids": Wording(
        subject="id values",
        question="Do the values of user, item or row ids give away hidden test labels?",
        knows="the ids as they are written",
        fix="Draw user, item and row ids afresh, as `recleak harden` does.",
    ),
}
_COPIES_FIX = "Remove from the training part every user and item pair that stands in the test part."


def not_applicable(name: str, metric: str, reason: str) -> Finding:
    question = WORDINGS[name].question
    return Finding.not_applicable(
        audit="order", name=name, question=question, metric=metric, reason=reason
    )


def describe(name: str, ruling: Ruling, standings: Standings, referee: Referee) -> Finding:
    wording = WORDINGS[name]
    sentences = (
        _measured(wording.subject, ruling, standings, referee),
        _drift(ruling),
        _conclusion(ruling, referee),
    )
    fix = _COPIES_FIX if LOOKED_UP in ruling.moves else wording.fix
    exhibits: list[Exhibit] = [gain_chart(wording.subject, ruling, standings, referee)]
    if ruling.cheats:
        exhibits.append(cheats_table(wording.subject, ruling, standings, referee))
    return Finding(
        audit="order",
        name=name,
        question=wording.question,
        attacker_knows=f"The training ratings, who and what in the test rows, and {wording.knows}. "
        "A few submissions settle which of their guesses hold.",
        metric=referee.metric,
        baseline=ruling.baseline,
        attacked=ruling.attacked,
        gain=ruling.gain.value,
        low=ruling.gain.low,
        high=ruling.gain.high,
        tolerance=referee.tolerance,
        verdict=ruling.verdict,
        reason=" ".join(filter(None, sentences)),
        fix="" if ruling.verdict == "none-found" else fix,
        figures=_figures(ruling, standings),
        exhibits=tuple(exhibits),
    )


def _measured(subject: str, ruling: Ruling, standings: Standings, referee: Referee) -> str:
    before, after = f"{standings.honest:.3f}", f"{ruling.attacked:.3f}"
    if ruling.whole.value <= 0 or before == after:
        return f"No use of {subject} improved on the honest {referee.unit} of {before}."
    guessed = ruling.verdict == "leak" and ruling.moves and ruling.moves[0] != LEARNT
    how = f", through {ruling.moves[0]}" if guessed else ""
    return f"With {subject}, {referee.unit} goes from {before} to {after}{how}."


def _drift(ruling: Ruling) -> str:
    past, beyond = ruling.past_only, ruling.beyond_past
    if past is None or beyond is None or ruling.whole.low <= 0:
        return ""
    if past.value <= 0:
        return "None of that could be had from the past alone."
    if beyond.value <= 0:
        return "A deployed model could gain all of that from the past alone, which is no leak."
    return (
        f"A deployed model could gain {past.value:.4f} from the past alone, which is no leak; "
        f"the other {beyond.value:.4f} needs the same instant or the future."
    )


def _conclusion(ruling: Ruling, referee: Referee) -> str:
    gain = ruling.gain
    if ruling.verdict == "none-found":
        return f"Any leak that these attacks can find is below {gain.high:.4f}."
    if ruling.verdict == "inconclusive":
        too_few = referee.resolution >= referee.tolerance
        return (
            f"{'There are too few rows' if too_few else 'It is too close'} to tell: the leak lies "
            f"between {gain.low:.4f} and {gain.high:.4f}, and the tolerance is "
            f"{referee.tolerance:.3g}."
        )
    if winner := next((cheat.rival.name for cheat in ruling.cheats if cheat.overtakes), None):
        return f"With the leak, a weaker model ({winner}) overtakes the best honest one."
    return "The leak alone lifts no weaker model past the best honest one."


def _figures(ruling: Ruling, standings: Standings) -> dict[str, JsonValue]:
    parts = {
        "whole": ruling.whole,
        "past_only": ruling.past_only,
        "beyond_past": ruling.beyond_past,
    }
    return {
        "honest": standings.honest,
        **{name: part.model_dump() for name, part in parts.items() if part is not None},
        "moves": [*ruling.moves],
        "overtaking_models": [cheat.rival.name for cheat in ruling.cheats if cheat.overtakes],
    }
