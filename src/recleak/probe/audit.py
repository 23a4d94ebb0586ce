"""What can a participant gain from leaderboard scores alone?"""

from pydantic import JsonValue

from recleak.core.errors import InputError
from recleak.core.findings import AuditResult, Finding, judge
from recleak.core.seeds import DEFAULT_SEED
from recleak.data.checks import require_labels
from recleak.data.splits import Split, whole
from recleak.probe import wording
from recleak.probe.attacks import AUTO
from recleak.probe.contest import Contest
from recleak.probe.measure import (
    Measurement,
    measure,
    other_mechanisms,
    queries_to_pass,
    smaller_budgets,
)
from recleak.probe.settings import ProbeSettings
from recleak.probe.staging import make_attacker, tolerance_of, trials_of

__all__ = ["ProbeSettings", "audit_probe"]

_NAME = "leaderboard"
# With no honest model to steer by, the attacks lose their grip on coarse scores past this size.
_MOST_ROWS_CLEARED_UNTRAINED = 20_000


def audit_probe(
    split: Split, settings: ProbeSettings | None = None, *, seed: int = DEFAULT_SEED
) -> AuditResult:
    """Attack the test labels through a simulated leaderboard.

    The gain is how much better the attacker's final submission truly scores on the public rows
    than their honest one. Its interval is over trials, each with its own draw of public rows.
    """
    settings = settings or ProbeSettings()
    try:
        require_labels(split.test)
    except InputError as problem:
        require_labels(whole(split))
        finding = Finding.not_applicable(
            audit="probe",
            name=_NAME,
            question=wording.QUESTION,
            metric=settings.metric,
            reason=f"The test part cannot carry a leaderboard. {problem}",
        )
    else:
        finding = _attack(split, settings, seed)
    return AuditResult(audit="probe", findings=(finding,))


def _attack(split: Split, settings: ProbeSettings, seed: int) -> Finding:
    attacker = make_attacker(split, settings, seed=seed)
    contest = attacker.contest
    tolerance = tolerance_of(settings, contest)
    trials = trials_of(settings, contest, settings.budget)
    main = measure(attacker, settings.scoring_rule(), settings.budget, trials=trials)
    curve, compared = smaller_budgets(attacker, main), other_mechanisms(attacker, main)
    verdict, passed_at = judge(main.gain, tolerance), queries_to_pass(curve, tolerance)
    strongest = settings.attack == AUTO
    reason = wording.reason(contest, main, verdict, passed_at, strongest=strongest)
    outgrown = not contest.prior.trained and len(contest.rows) > _MOST_ROWS_CLEARED_UNTRAINED
    if verdict == "none-found" and strongest and outgrown:
        verdict, reason = "inconclusive", wording.outgrown(contest, main)
    return Finding(
        audit="probe",
        name=_NAME,
        question=wording.QUESTION,
        attacker_knows=wording.attacker_knows(contest, main),
        metric=settings.metric,
        baseline=main.baseline,
        attacked=main.attacked,
        gain=main.gain.value,
        low=main.gain.low,
        high=main.gain.high,
        tolerance=tolerance,
        verdict=verdict,
        reason=reason,
        fix=wording.fix(contest, verdict),
        what_if=not settings.describes_leaderboard,
        settings=_settings_used(settings, main),
        figures=_figures(contest, main, passed_at),
        exhibits=(
            wording.curve_chart(contest, curve, tolerance),
            wording.mechanism_chart(contest, compared, tolerance),
            wording.mechanism_table(contest, compared),
        ),
    )


def _settings_used(settings: ProbeSettings, main: Measurement) -> dict[str, JsonValue]:
    return {
        "mechanism": main.mechanism.name,
        **main.mechanism.model_dump(),
        "queries": main.budget.queries,
        "accounts": main.budget.accounts,
        "public_share": settings.scored_share,
        "training_data": settings.attacker_trains,
        "attack": settings.attack,
        "trials": main.trials,
        **settings.model_dump(include={"sample", "window", "alpha"}, exclude_none=True),
    }


def _figures(contest: Contest, main: Measurement, passed_at: int | None) -> dict[str, JsonValue]:
    return {
        "attack": main.attack.name,
        "test_rows": len(contest.rows),
        "public_rows": contest.public_rows,
        "private_gain": None if main.private_gain is None else main.private_gain.model_dump(),
        "certain_share": main.certain,
        "queries_to_pass_tolerance": passed_at,
    }
