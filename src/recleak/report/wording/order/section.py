"""The order audit's results, worded for an organiser."""

from pydantic import JsonValue

from recleak.core.exhibits import Chart, Exhibit, Reference, Series, Table
from recleak.core.measurement import Measurement
from recleak.metrics import Metric
from recleak.order.results import ChannelResult, OrderResult
from recleak.report.findings import AuditResult, Finding
from recleak.report.wording.order.base import Wording
from recleak.report.wording.order.channels import wording_of
from recleak.report.wording.order.facts import notes, overlap_table
from recleak.report.wording.order.ranking import RANKING_WORDINGS

_VISIBLE = 0.0005
"""A smaller difference does not show in three decimals."""


def order_section(result: OrderResult) -> AuditResult:
    split = result.problem.split
    return AuditResult(
        audit="order",
        findings=tuple(_finding(channel, result) for channel in result.channels),
        notes=notes(result),
        figures={
            "honest": result.honest,
            "simple_models": {model.name: model.score for model in result.simple_models},
            "test_row_shares": {**result.facts.shares},
            "rows_audited": {"train": len(split.train), "test": len(split.test)},
        },
        exhibits=(_honest_table(result), overlap_table(result)),
    )


def _finding(channel: ChannelResult, result: OrderResult) -> Finding:
    words = RANKING_WORDINGS.get(type(channel.channel)) or wording_of(channel)
    outcome, metric = channel.outcome, result.problem.metric
    if not isinstance(outcome, Measurement):
        return Finding.of(
            "order",
            channel.name,
            outcome,
            question=words.question,
            metric=metric.name,
            fix=words.fix,
        )
    sentences = (
        _measured(words, channel, outcome, metric),
        _conclusion(outcome, result, channel.overtaking),
        words.remark,
    )
    figures: dict[str, JsonValue] = {
        "honest": result.honest,
        "null_gain": channel.null_gain,
        "moves": [*channel.adjustments],
        "overtaking_models": [*channel.overtaking],
    }
    if metric.target == "ranking" and outcome.baseline > 0:
        figures["share_of_honest"] = outcome.gain.value / outcome.baseline
    exhibits: list[Exhibit] = [*words.exhibits]
    # A small release can leave fifty columns unsettled, and their charts would show nothing.
    if outcome.verdict == "leak" or (outcome.verdict == "inconclusive" and ":" not in channel.name):
        exhibits.append(_gain_chart(words, outcome, result))
    return Finding.of(
        "order",
        channel.name,
        outcome,
        question=words.question,
        attacker_knows=f"The training labels, all published rows, and {words.knows}.",
        reason=" ".join(filter(None, sentences)),
        fix=words.fix,
        settings=dict(words.settings),
        figures=figures | dict(words.figures),
        exhibits=tuple(exhibits),
    )


def _measured(words: Wording, channel: ChannelResult, outcome: Measurement, metric: Metric) -> str:
    unit = metric.label
    before, after = f"{outcome.baseline:.3f}", f"{outcome.attacked:.3f}"
    if outcome.gain.value < _VISIBLE:
        return f"No use of {words.subject} improved on the honest {unit} of {before}."
    text = f"With {words.subject}, {unit} goes from {before} to {after}"
    if metric.target == "ranking" and outcome.baseline > 0:
        text += f", which is {outcome.gain.value / outcome.baseline:.1%} more"
    if channel.rests_on_guess:
        text += (
            f", through {channel.adjustments[0]}. The test labels picked that guess, so this is "
            "an upper bound on what submissions could settle"
        )
    if channel.null_gain >= _VISIBLE:
        text += f". A further {channel.null_gain:.3f} can be had without the leak and is left out"
    return f"{text}."


def _conclusion(outcome: Measurement, result: OrderResult, overtaking: tuple[str, ...]) -> str:
    gain = outcome.gain
    if outcome.verdict == "none-found":
        return f"Any leak that these attacks can find is below {gain.high:.4f}."
    if outcome.verdict == "inconclusive":
        too_few = result.resolution >= outcome.tolerance
        return (
            f"{'There are too few rows' if too_few else 'It is too close'} to tell: the leak lies "
            f"between {gain.low:z.4f} and {gain.high:.4f}, and the tolerance is "
            f"{outcome.tolerance:.3g}."
        )
    if overtaking:
        return f"With the leak, a weaker model ({overtaking[0]}) overtakes the best honest one."
    return ""


def _gain_chart(words: Wording, outcome: Measurement, result: OrderResult) -> Chart:
    gains = {f"With {words.subject}": outcome.gain}
    gains |= {f"Honest lead over {model.name}": model.lead for model in result.simple_models}
    value, low, high = zip(*((g.value, g.low, g.high) for g in gains.values()), strict=True)
    return Chart(
        title=f"The gain from {words.subject}, beside the gaps between honest models",
        kind="intervals",
        y_label=f"Gain in {result.problem.metric.label}",
        series=(Series(label="Gain", x=tuple(gains), y=value, low=low, high=high),),
        references=(Reference(label="Tolerance", value=outcome.tolerance),),
    )


def _honest_table(result: OrderResult) -> Table:
    simple = ((model.name, model.score, model.lead) for model in result.simple_models)
    name = "your own model" if result.problem.has_own_baseline else "all of them combined"
    return Table(
        title="Honest models",
        columns=("Model", result.problem.metric.label, "Behind the baseline by"),
        rows=(*simple, (f"the baseline: {name}", result.honest, None)),
        note="Ours see who, what, the attributes and the training labels. Where there are times, "
        "the combined one also follows drift from the past.",
    )
