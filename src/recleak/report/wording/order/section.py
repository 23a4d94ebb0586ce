"""The order audit's results, worded for an organiser."""

from pydantic import JsonValue

from recleak.core.exhibits import Chart, Reference, Series, Table
from recleak.core.measurement import Measurement
from recleak.metrics import Metric
from recleak.order.results import ChannelResult, OrderResult
from recleak.report.findings import AuditResult, Finding
from recleak.report.wording.order.base import Wording
from recleak.report.wording.order.channels import wording_of
from recleak.report.wording.order.facts import notes, overlap_table, unchecked
from recleak.report.wording.vocabulary import Vocabulary, vocabulary

_VISIBLE = 0.0005
"""A smaller difference does not show in three decimals."""
_MODELS = {"biases": "user and item averages", "item neighbours": "similar items"}


def order_section(result: OrderResult) -> AuditResult:
    split = result.problem.split
    nouns = vocabulary(split.train, split.task)
    return AuditResult(
        audit="order",
        findings=tuple(_finding(channel, result, nouns) for channel in result.channels),
        unchecked=unchecked(result),
        notes=notes(result),
        figures={
            "honest": result.honest,
            "simple_models": {model.name: model.score for model in result.simple_models},
            "test_row_shares": {**result.facts.shares},
            "rows_audited": {"train": len(split.train), "test": len(split.test)},
        },
        exhibits=(_honest_table(result), overlap_table(result)),
    )


def _finding(channel: ChannelResult, result: OrderResult, nouns: Vocabulary) -> Finding:
    words, outcome, metric = wording_of(channel, nouns), channel.outcome, result.problem.metric
    question = f"Can the hidden {nouns.answers} be told from {words.subject}?"
    if not isinstance(outcome, Measurement):
        return Finding.of(
            "order", channel.name, outcome, question=question, metric=metric.name, fix=words.fix
        )
    sentences = [_measured(words, channel, outcome, metric)]
    if channel.channel.refits:
        sentences.append(
            f"The honest model itself may profit from this, so the baseline here is not its "
            f"{result.honest:.3f}, but that of the same model {words.handicap}."
        )
    sentences.append(_conclusion(outcome, result, channel.overtaking))
    sentences += [words.remark] * (outcome.verdict != "none-found")
    figures: dict[str, JsonValue] = {
        "honest": result.honest,
        "null_gain": channel.null_gain,
        "moves": [*channel.adjustments],
        "overtaking_models": [*channel.overtaking],
    }
    if metric.target == "ranking" and outcome.baseline > 0:
        figures["share_of_honest"] = outcome.gain.value / outcome.baseline
    has_chart = outcome.verdict == "leak" and result.simple_models
    return Finding.of(
        "order",
        channel.name,
        outcome,
        question=question,
        attacker_knows=f"All published rows, and {words.knows}.",
        reason=" ".join(filter(None, sentences)),
        fix=words.fix,
        figures=figures | dict(words.figures),
        exhibits=(_gain_chart(words, outcome, result),) if has_chart else (),
    )


def _measured(words: Wording, channel: ChannelResult, outcome: Measurement, metric: Metric) -> str:
    before, after = f"{outcome.baseline:.3f}", f"{outcome.attacked:.3f}"
    if outcome.gain.value < _VISIBLE:
        return f"Using {words.subject}, no attack beat the baseline {metric.label} of {before}."
    text = f"Using {words.subject}, an attacker takes {metric.label} from {before} to {after}"
    if metric.target == "ranking" and outcome.baseline > 0:
        text += f", which is {outcome.gain.value / outcome.baseline:.1%} more"
    if channel.rests_on_guess:
        text += (
            f". That rests on a guess ({channel.adjustments[0]}) which we checked against the "
            "hidden answers. A participant would have to check it by submitting, so this is an "
            "upper bound"
        )
    if channel.null_gain >= _VISIBLE:
        text += f". The attack gains {channel.null_gain:.3f} more by fair means, which is left out"
    return f"{text}."


def _conclusion(outcome: Measurement, result: OrderResult, overtaking: tuple[str, ...]) -> str:
    gain = outcome.gain
    if outcome.verdict == "none-found":
        return f"Any leak that these attacks can find is below {max(gain.high, 0):.4f}."
    if outcome.verdict == "inconclusive":
        too_few = result.resolution >= outcome.tolerance
        return (
            f"{'There are too few test rows' if too_few else 'It is too close'} to tell: there may "
            f"be a gain of up to {gain.high:.4f}, and the tolerance is {outcome.tolerance:.3g}."
        )
    if overtaking:
        return f"With this leak, even {_simple(overtaking[0])} would beat the best honest model."
    return ""


def _simple(name: str) -> str:
    return f"a simple model ({_MODELS.get(name, name)})"


def _gain_chart(words: Wording, outcome: Measurement, result: OrderResult) -> Chart:
    gains = {f"Using {words.subject}": outcome.gain}
    for model in result.simple_models:
        gains[f"Honest work: improving on {_MODELS.get(model.name, model.name)}"] = model.lead
    return Chart(
        title="What the leak is worth, beside honest work",
        kind="intervals",
        y_label=f"Gain in {result.problem.metric.label}",
        series=(Series.of("Gain", gains, gains.values()),),
        references=(Reference(label="Tolerance", value=outcome.tolerance),),
        note="Honest work is the step from a simple model to the best honest one. Each line is a "
        "95% interval.",
    )


def _honest_table(result: OrderResult) -> Table:
    simple = ((_MODELS.get(m.name, m.name), m.score, m.lead) for m in result.simple_models)
    name = "your own model" if result.problem.has_own_baseline else "our best model"
    return Table(
        title="Honest models",
        columns=("Model", result.problem.metric.label, "Worse than the baseline by"),
        rows=((f"{name}, which is the baseline", result.honest, None), *simple),
        note="Our models learn from the training rows, the attributes of users and items, and "
        "trends from the past. They use nothing that a recommender in service would lack.",
    )
