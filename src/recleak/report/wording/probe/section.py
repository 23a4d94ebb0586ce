"""The probe audit's sentences, for an organiser who has read none of the papers."""

from statistics import NormalDist

from pydantic import JsonValue

from recleak.core.measurement import Measurement
from recleak.leaderboard.description import Budget
from recleak.probe.attacks import ATTACKS, AUTO
from recleak.probe.audit import ProbeResult
from recleak.report.findings import AuditResult, Finding
from recleak.report.wording.probe.boards import shown_by, submissions
from recleak.report.wording.probe.exhibits import boards_table, gain_curve

_BOARD_FIX = (
    "Decide the final ranking on private rows, allow fewer submissions, and have the board hold "
    "back small improvements: fewer decimals alone hardly help. `recleak harden` picks a board "
    "that still puts honest teams in the right order, and `recleak score` runs it."
)
_RANKING_FIX = (
    "Put all of a user's test rows on one side, public or private, and likewise for anything else "
    "that rows share. For lists, take the public ones from one end of the test period. Or allow "
    "fewer submissions. `recleak harden` looks for the way that closes this."
)


def probe_section(result: ProbeResult) -> AuditResult:
    return AuditResult(audit="probe", findings=(_board(result), _ranking(result)))


def _board(result: ProbeResult) -> Finding:
    public = result.main.public
    unit = "lists" if result.has_lists else "rows"
    scored = f"She knows that {result.public_rows:,} {unit} are public, but not which."
    if result.public_rows == result.test_rows:
        scored = f"All {unit} are scored."
    return Finding.of(
        "probe",
        "leaderboard",
        result.leaderboard,
        question="Can a participant climb the public leaderboard just by studying its scores?",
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
            "attacks": {each.mechanism.describe(): each.public.attack for each in result.compared},
        },
        exhibits=(gain_curve(result), boards_table(result)),
    )


def _ranking(result: ProbeResult) -> Finding:
    final = result.final
    return Finding.of(
        "probe",
        "final-ranking",
        result.final_ranking,
        question="Can the public scores be used to climb the final ranking, on the private rows?",
        metric=result.metric.name,
        attacker_knows=f"{_attacker_knows(result)} She is also told which rows are public.",
        reason=_ranking_reason(result),
        fix=_RANKING_FIX,
        what_if=not (result.settings.describes_leaderboard or result.has_usage),
        settings=_settings(result),
        figures={"attack": final.attack, "through_checks": final.through_checks} if final else {},
    )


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
        f"{submissions(result.main.budget)}."
    )


def _board_reason(result: ProbeResult) -> str:
    main, found, passed_at = result.main, result.leaderboard, result.queries_to_pass
    rules = main.mechanism.disclosure(result.public_rows)
    sentences = [_outcome(result, found, "shown" if rules.checks else "public")]
    if main.public.certain >= 0.005:
        sentences.append(f"She learns {main.public.certain:.0%} of the public answers for certain.")
    if found.verdict == "leak" and passed_at is not None:
        sentences.append(
            f"Her gain passes the tolerance after about {submissions(Budget(passed_at))}."
        )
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
    sentences = [_outcome(result, found, "private")]
    if found.verdict == "leak" and not final.through_checks:
        sentences.append(
            "What the public rows tell of a user or other group holds for its private rows too."
        )
    if final.on_exact_scores:
        sentences.append("That is from exact scores, which tell at least as much as this board's.")
    if final.through_checks:
        sentences.append(
            f"Of that, {final.through_checks:.4f} is the most that she could learn because the "
            "board consults the private rows."
        )
    return " ".join([*sentences, *_standing(result, found)])


def _outcome(result: ProbeResult, found: Measurement, part: str) -> str:
    start = "an honest model's" if result.settings.attacker_trains else "a constant guess's"
    return (
        f"The board shows {shown_by(result.main.mechanism)}. With "
        f"{submissions(result.main.budget)}, an attacker takes her {part} {result.metric.label} "
        f"from {start} {found.baseline:.4f} to {found.attacked:.4f}."
    )


def _standing(result: ProbeResult, found: Measurement) -> list[str]:
    """How far the figure can be trusted to be the worst case."""
    if result.settings.attack != AUTO:
        return [
            f"Only the attack `{result.settings.attack}` was run, which cannot clear a board: "
            "without `--attack`, the strongest is run, and it may gain much more."
        ]
    if found.verdict == "leak":
        return []
    if found.verdict == "none-found":
        return ["That is within the tolerance, and no attack here does better."]
    if found.may_clear:
        return ["There are too few test rows or trials to tell whether that is luck or a leak."]
    if not result.settings.attacker_trains:
        return ["Without the training data the attacks are weak here: add `--training-data`."]
    return ["Our attacks are weak on this kind of board or metric, so that proves little."]
