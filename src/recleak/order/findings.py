"""Turns a trial into a verdict, and words it for an organiser."""

from dataclasses import dataclass

from pydantic import JsonValue

from recleak.core.arrays import Floats
from recleak.core.exhibits import Chart, Reference, Series, Table
from recleak.core.findings import Finding, Verdict, judge
from recleak.core.intervals import Estimate
from recleak.core.metrics import METRIC_LABELS, improvement
from recleak.order.attack import LEARNT, LOOKED_UP
from recleak.order.referee import Referee
from recleak.order.trials import Trial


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
_SEVERITY: tuple[Verdict, ...] = ("none-found", "inconclusive", "leak")


@dataclass(frozen=True)
class Field:
    """The honest models' scores on the test rows, and the referee who compares attacks to them."""

    referee: Referee
    honest: Floats
    simple: dict[str, Floats]
    leads: dict[str, Estimate]
    """How far the honest model is ahead of each simple one."""

    @property
    def unit(self) -> str:
        return METRIC_LABELS[self.referee.metric]


@dataclass(frozen=True)
class _Gains:
    whole: Estimate
    past: Estimate | None
    beyond_past: Estimate | None


def not_applicable(name: str, metric: str, reason: str) -> Finding:
    question = WORDINGS[name].question
    return Finding.not_applicable(
        audit="order", name=name, question=question, metric=metric, reason=reason
    )


def judge_trial(name: str, trial: Trial, field: Field) -> Finding:
    """The gain over the honest model, unless a deployed model's share changes the verdict.

    Then the deployed model is the baseline, so that the verdict always follows from the numbers.
    """
    referee, attacked, wording = field.referee, trial.attacker.score, WORDINGS[name]
    gain = referee.gain(field.honest, attacked)
    baseline, gains, verdict = (
        field.honest,
        _Gains(gain, None, None),
        judge(gain, referee.tolerance),
    )
    if trial.deployed is not None:
        deployed = trial.deployed.score
        beyond = referee.gain(deployed, attacked)
        gains = _Gains(gain, referee.gap(field.honest, deployed), beyond)
        milder = min(verdict, judge(beyond, referee.tolerance), key=_SEVERITY.index)
        if milder != verdict:
            baseline, gain, verdict = deployed, beyond, milder
    copied = LOOKED_UP in trial.attacker.moves
    overtakes = _overtaking(field, attacked - baseline) if verdict == "leak" else {}
    return Finding(
        audit="order",
        name=name,
        question=wording.question,
        attacker_knows=f"The training ratings, who and what in the test rows, and {wording.knows}. "
        "A few submissions settle which of their guesses hold.",
        metric=referee.metric,
        baseline=referee.score(baseline),
        attacked=referee.score(attacked),
        gain=gain.value,
        low=gain.low,
        high=gain.high,
        tolerance=referee.tolerance,
        verdict=verdict,
        reason=" ".join(
            filter(
                None,
                (
                    _measured(wording, trial, gains, field),
                    _drift(gains, verdict),
                    _conclusion(verdict, gain, overtakes, field),
                ),
            )
        ),
        fix="" if verdict == "none-found" else _COPIES_FIX if copied else wording.fix,
        figures=_figures(trial, gains, overtakes, field),
        exhibits=(_chart(wording, gains, field), *_leak_table(wording, overtakes, field)),
    )


def _overtaking(field: Field, change: Floats) -> dict[str, float]:
    """The score of each simple model, weakest first, once it is given the attacker's change."""
    names = sorted(field.simple, key=lambda name: -field.leads[name].value)
    return {name: field.referee.score(field.simple[name] + change) for name in names}


def _winners(overtakes: dict[str, float], field: Field) -> list[str]:
    metric, honest = field.referee.metric, field.referee.score(field.honest)
    return [
        name
        for name, score in overtakes.items()
        if field.leads[name].value > 0 and improvement(metric, honest, score) > 0
    ]


def _measured(wording: Wording, trial: Trial, gains: _Gains, field: Field) -> str:
    before, after = map(field.referee.score, (field.honest, trial.attacker.score))
    if not trial.attacker.moves and abs(gains.whole.value) < field.referee.tolerance / 10:
        return f"No use of {wording.subject} improves on the honest {field.unit} of {before:.3f}."
    tricks = [move for move in trial.attacker.moves if move != LEARNT]
    how = f", helped by {' and '.join(tricks)}" if tricks else ""
    return f"With {wording.subject}, {field.unit} goes from {before:.3f} to {after:.3f}{how}."


def _drift(gains: _Gains, verdict: Verdict) -> str:
    if gains.past is None or gains.beyond_past is None or gains.whole.low <= 0:
        return ""
    return (
        f"A deployed model could gain {gains.past.value:.4f} from the past alone, which is no "
        f"leak; {'' if verdict == 'leak' else 'only '}{gains.beyond_past.value:.4f} more needs "
        "the same instant or the future."
    )


def _conclusion(verdict: Verdict, gain: Estimate, overtakes: dict[str, float], field: Field) -> str:
    referee = field.referee
    if verdict == "none-found":
        return f"The leak that these attacks could find is under {gain.high:.4f}."
    if verdict == "inconclusive":
        why = "There are too few rows" if referee.resolution >= gain.high else "It is too close"
        return (
            f"{why} to tell: the leak lies between {gain.low:.4f} and {gain.high:.4f}, "
            f"and the tolerance is {referee.tolerance:.3g}."
        )
    if winners := _winners(overtakes, field):
        return f"With this leak, plain {winners[0]} would overtake the best honest model."
    return "The leak alone would not lift a simpler model past the best honest one."


def _figures(
    trial: Trial, gains: _Gains, overtakes: dict[str, float], field: Field
) -> dict[str, JsonValue]:
    parts = {"whole": gains.whole, "past_only": gains.past, "beyond_past": gains.beyond_past}
    return {
        "honest": field.referee.score(field.honest),
        **{name: part.model_dump() for name, part in parts.items() if part is not None},
        "moves": [*trial.attacker.moves],
        "overtaking_models": [*_winners(overtakes, field)],
    }


def _chart(wording: Wording, gains: _Gains, field: Field) -> Chart:
    parts = {
        f"With {wording.subject}": gains.whole,
        "From the past alone": gains.past,
        "Beyond the past": gains.beyond_past,
        **{f"Honest lead over {name}": lead for name, lead in field.leads.items()},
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
        title=f"The gain from {wording.subject}, beside the gaps between honest models",
        kind="intervals",
        y_label=f"Gain in {field.unit}",
        series=(series,),
        references=(Reference(label="Tolerance", value=field.referee.tolerance),),
    )


def _leak_table(wording: Wording, overtakes: dict[str, float], field: Field) -> list[Table]:
    winners = _winners(overtakes, field)
    rows = tuple(
        (name, field.referee.score(field.simple[name]), score, "yes" if name in winners else "no")
        for name, score in overtakes.items()
    )
    table = Table(
        title=f"Simpler models, given the attacker's use of {wording.subject}",
        columns=("Model", f"Honest {field.unit}", "With the leak", "Overtakes the best honest one"),
        rows=rows,
    )
    return [table] if rows else []
