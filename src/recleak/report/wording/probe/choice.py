"""Why `harden` chose the leaderboard that it did."""

from recleak.core.measurement import Measurement
from recleak.leaderboard.description import Budget
from recleak.probe.assessment import EXACT
from recleak.probe.choice.mechanism import RIGHT_ORDER, Choice
from recleak.report.wording.probe.boards import shown_by, submissions
from recleak.report.wording.probe.exhibits import close_models


def choice_reason(choice: Choice) -> str:
    """Which of a board's three aims the chosen one meets."""
    result = choice.guarded
    shown, final, order = result.leaderboard, result.final_ranking, result.main.right_order
    sentences = [f"With {submissions(result.main.budget)}, the strongest attack gains"]
    if isinstance(final, Measurement):
        sentences.append(f"{max(final.gain.value, 0):.4f} in the final ranking and")
    sentences.append(
        f"{shown.gain.value:.4f} on the public board; the tolerance is {shown.tolerance:.2g}."
    )
    if order is not None:
        sentences.append(
            f"Two {close_models(result)} are shown in the right order {order:.0%} of the time."
        )
    is_ours = not result.settings.names_mechanism
    if is_ours and final.verdict == "none-found" and shown.verdict != "none-found":
        sentences.append(
            "No board that this scorer can run keeps both gains within the tolerance and "
            f"{RIGHT_ORDER:.0%} of such teams in order. The final ranking and that order come "
            "first, so treat the public board as a guide only."
        )
    return " ".join(sentences)


def stateless_advice(choice: Choice) -> str:
    """What to do on a platform that does not know a team's earlier scores."""
    held = "No number of submissions was seen to keep the final ranking from leaking"
    if queries := choice.stateless_queries:
        held = f"No leak into the final ranking was found with {submissions(Budget(queries))}"
    return (
        "These cannot run this board, since their scorers do not remember a team's earlier scores. "
        f"Show {shown_by(EXACT)}. {held} there."
    )
