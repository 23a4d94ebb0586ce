"""The probe audit's sentences, for an organiser who has read none of the papers."""

from statistics import NormalDist

from pydantic import JsonValue

from recleak.core.measurement import Measurement
from recleak.leaderboard.description import Budget
from recleak.probe.attacks import ATTACKS, AUTO
from recleak.probe.audit import ProbeResult
from recleak.probe.choice.mechanism import RIGHT_ORDER, Choice
from recleak.report.findings import AuditResult, Finding
from recleak.report.wording.probe.exhibits import close_models, exhibits

_BOARD_FIX = (
    "Decide the final ranking on private rows, allow fewer submissions, and guard the scores: "
    "fewer decimals alone hardly help. `recleak harden` picks a guard that still orders honest "
    "teams rightly, and `recleak score` runs it."
)
_RANKING_FIX = (
    "Draw Public and Private by whole users, or by whatever else rows share, so that no group lies "
    "in both. For lists, take Public from one end of the test period. Or allow fewer submissions. "
    "`recleak harden` looks for the way that closes this."
)


def probe_section(result: ProbeResult) -> AuditResult:
    return AuditResult(audit="probe", findings=(_board(result), _ranking(result)))


def choice_reason(choice: Choice) -> str:
    """Which of a board's three aims the chosen one meets."""
    result = choice.guarded
    shown, final, order = result.leaderboard, result.final_ranking, result.main.right_order
    sentences = [f"With {_submissions(result.main.budget)}, the strongest attack gains"]
    if isinstance(final, Measurement):
        sentences.append(f"{max(final.gain.value, 0):.4f} in the final ranking and")
    sentences.append(
        f"{shown.gain.value:.4f} on the public board; the tolerance is {shown.tolerance:.2g}."
    )
    if order is not None:
        sentences.append(
            f"{close_models(result)} are shown in the right order {order:.0%} of the time."
        )
    is_ours = not result.settings.names_mechanism
    if is_ours and final.verdict == "none-found" and shown.verdict != "none-found":
        sentences.append(
            f"No guard that this scorer can run keeps the public board within the tolerance, the "
            f"final ranking safe and {RIGHT_ORDER:.0%} of those models in order. The last two come "
            "first, so treat the public board as a guide only."
        )
    return " ".join(sentences)


def stateless_advice(choice: Choice) -> str:
    """What to do on a platform that does not know a team's earlier scores."""
    rule, queries = choice.stateless.describe(), choice.stateless_queries
    if not queries:
        return f"Use {rule}. The final ranking was not seen to hold at any budget."
    return f"Use {rule}. The final ranking holds at {_submissions(Budget(queries))}."


def _board(result: ProbeResult) -> Finding:
    public = result.main.public
    which = "but not which"
    if result.has_usage:
        which = "yours from Usage, but not which"
    unit = "lists" if result.has_lists else "rows"
    scored = f"She knows that {result.public_rows:,} {unit} are public, {which}."
    if result.public_rows == result.test_rows:
        scored = f"All {unit} are scored."
    return Finding.of(
        "probe",
        "leaderboard",
        result.leaderboard,
        question="What can a participant gain on the public board from its scores alone?",
        attacker_knows=f"{_attacker_knows(result)} {scored}",
        reason=_board_reason(result),
        fix=_BOARD_FIX,
        what_if=not result.settings.describes_leaderboard,
        settings=_settings(result),
        figures={
            "attack": public.attack,
            "test_rows": result.test_rows,
            "public_rows": result.public_rows,
            "private_gain": dict(public.other_gain) if public.other_gain else None,
            "certain_share": public.certain,
            "queries_to_pass_tolerance": result.queries_to_pass,
            "right_order": result.main.right_order,
        },
        exhibits=exhibits(result),
    )


def _ranking(result: ProbeResult) -> Finding:
    final = result.final
    return Finding.of(
        "probe",
        "final-ranking",
        result.final_ranking,
        question="Can the public scores be used to climb the final ranking, on the private rows?",
        metric=result.metric.name,
        attacker_knows=f"{_attacker_knows(result)} She is granted which rows are public.",
        reason=_ranking_reason(result),
        fix=_RANKING_FIX,
        what_if=not (result.settings.describes_leaderboard or result.has_usage),
        settings=_settings(result),
        figures={"attack": final.attack, "through_checks": final.through_checks} if final else {},
    )


def _submissions(budget: Budget) -> str:
    count = f"{budget.queries:,} submission{'' if budget.queries == 1 else 's'}"
    return count if budget.accounts == 1 else f"{count} from {budget.accounts:,} accounts"


def _settings(result: ProbeResult) -> dict[str, JsonValue]:
    main, settings = result.main, result.settings
    share = round(result.public_rows / result.test_rows, 3)
    return {
        "mechanism": main.mechanism.name,
        **main.mechanism.model_dump(),
        "queries": main.budget.queries,
        "accounts": main.budget.accounts,
        "public_share": share if result.has_usage else settings.scored_share,
        "training_data": settings.attacker_trains,
        "trials": main.public.trials,
        **settings.model_dump(include={"attack", "sample", "window", "alpha"}, exclude_none=True),
    }


def _attacker_knows(result: ProbeResult) -> str:
    model = "the training data" if result.settings.attacker_trains else "no training data"
    rows = f"{result.test_rows:,} test {'lists' if result.has_lists else 'rows'}"
    if result.sampled < 1:
        rows += f" (a sample of {result.sampled:.0%}, which stands in for all)"
    return (
        f"The {rows} without their answers, {model}, and the scores of "
        f"{_submissions(result.main.budget)} under {result.main.mechanism.describe()}."
    )


def _board_reason(result: ProbeResult) -> str:
    main, found, passed_at = result.main, result.leaderboard, result.queries_to_pass
    rules = main.mechanism.disclosure(result.public_rows)
    sentences = [_outcome(result, found, main.public.attack, "shown" if rules.checks else "public")]
    if main.public.certain >= 0.005:
        sentences.append(f"It learns {main.public.certain:.0%} of the public labels for certain.")
    if found.verdict == "leak" and passed_at is not None:
        sentences.append(f"It passes the tolerance after about {_submissions(Budget(passed_at))}.")
    if rules.noise:
        luck = rules.noise * NormalDist().inv_cdf(1 - 0.5 / main.budget.queries)
        sentences.append(f"Lucky draws of the noise can flatter a shown score by {luck:.2g} more.")
    return " ".join([*sentences, *_standing(result, found)])


def _ranking_reason(result: ProbeResult) -> str:
    final, found = result.final, result.final_ranking
    if final is None or not isinstance(found, Measurement):
        return ""
    if final.attack not in ATTACKS:
        return "Exact scores would leak, and no attack here can tell how much this board hides."
    sentences = [_outcome(result, found, final.attack, "private")]
    if found.verdict == "leak" and not final.through_checks:
        sentences.append(
            "What the public rows tell of a user or other group holds for its private rows too."
        )
    if final.on_exact_scores:
        sentences.append("That is from exact scores, which tell at least as much as this board's.")
    if final.through_checks:
        sentences.append(
            f"Of that, {final.through_checks:.4f} comes from the board's own checks of the private "
            "rows, if she could bring on and read every one."
        )
    return " ".join([*sentences, *_standing(result, found)])


def _outcome(result: ProbeResult, found: Measurement, attack: str, part: str) -> str:
    attack = "strongest" if result.settings.attack == AUTO else attack
    start = "an honest model's" if result.settings.attacker_trains else "the best constant's"
    return (
        f"With {_submissions(result.main.budget)} under {result.main.mechanism.describe()}, the "
        f"{attack} attack takes the {part} {result.metric.label} from {start} "
        f"{found.baseline:.4f} to {found.attacked:.4f}."
    )


def _standing(result: ProbeResult, found: Measurement) -> list[str]:
    """How far the figure can be trusted to be the worst case."""
    if result.settings.attack != AUTO:
        return ["Only this attack was run, which cannot clear a board: auto may gain much more."]
    if found.verdict == "leak":
        return []
    if found.verdict == "none-found":
        return ["That is within the tolerance, and no attack here does better."]
    if found.may_clear:
        return ["So few trials or rows cannot tell if that is within the tolerance, or mere luck."]
    if not result.settings.attacker_trains:
        return ["Without the training data the attacks are weak here: add --training-data."]
    return ["Our attacks are weak on this kind of board or metric, so that proves little."]
