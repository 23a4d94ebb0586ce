"""The task and its rules, in words for the participants."""

from collections.abc import Sequence

from recleak.harden.scoring.competition import Rules
from recleak.report.wording.probe.boards import shown_by


def task_page(rules: Rules, columns: Sequence[str]) -> str:
    """Markdown. `columns` are the solution's: id, label, and for impressions the list."""
    key, label, *_ = columns
    daily = f", and {rules.per_day:,} a day (UTC)" if rules.per_day else ""
    return (
        "# The task\n\n"
        f"For each row of `test.csv`, {_target(rules, columns)}.\n\n"
        f"Submit each `{key}` once, as in `sample_submission.csv`. "
        f"The column `{label}` holds {_valid_values(rules)}.\n\n"
        f"- Metric: {rules.metric.label}.\n"
        f"- The public board shows {shown_by(rules.mechanism)}.\n"
        f"- Submissions for each team: {rules.budget:,}{daily}.\n"
    )


def _target(rules: Rules, columns: Sequence[str]) -> str:
    if rules.catalogue:
        hidden = "next item" if rules.task == "next-item" else "hidden items"
        return f"rank the items that are likeliest to be the user's {hidden}"
    is_click = "click" in columns[1].lower()
    if rules.task != "rating":
        verb = "clicks" if is_click or rules.task == "impressions" else "chooses"
        return (
            f"score how likely it is that the user {verb} the item.\n"
            f"Rows with the same `{columns[2]}` form one list, and are ranked against each other"
        )
    if rules.metric.target == "rating":
        return "predict the rating"
    if is_click:
        return "predict the probability that the user clicks the item"
    if rules.like_above is None or 0 <= rules.like_above < 1:
        return f"predict the probability that its `{columns[1]}` is above {rules.like_above or 0:g}"
    return f"predict the probability that the user rates the item above {rules.like_above:g}"


def _valid_values(rules: Rules) -> str:
    if rules.catalogue:
        return f"distinct items from 1 to {rules.catalogue}, best first and separated by spaces"
    if rules.metric.ranks_only:
        return "any finite number, since the order alone counts"
    return f"a number from {rules.lowest:g} to {rules.highest:g}"
