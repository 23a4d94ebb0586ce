"""What hardening changed, and what it gained and cost."""

from collections.abc import Sequence

from recleak.core.exhibits import Table
from recleak.data.splits import Split
from recleak.leaderboard.description import Leaderboard
from recleak.metrics import Metric
from recleak.order import remedies
from recleak.order.remedies import lists
from recleak.order.remedies.anonymity import CoarsenUsers
from recleak.order.remedies.base import Change
from recleak.order.remedies.copies import DropCopies, DropRepeatedTests
from recleak.order.remedies.stand_ins import DropStandIn
from recleak.order.remedies.time import CoarsenTime
from recleak.order.results import OrderResult
from recleak.probe.choice.mechanism import Choice
from recleak.probe.choice.usage import UsageChoice
from recleak.report.document import Report
from recleak.report.findings import Finding
from recleak.report.formats import gain_text, interval_text, metric_label
from recleak.report.text import counted, listed
from recleak.report.wording.names import title, verdict_label
from recleak.report.wording.probe.boards import shown_by
from recleak.report.wording.probe.choice import choice_reason, stateless_advice

_NEGATIVES = "Each list's wrong items are drawn anew, from those chosen in other lists."
_ONE_LIST = "Each user keeps her first test list and no later one."
_CHANGES: dict[type, str] = {
    CoarsenTime: "Times are cut to the {unit} (UTC).",
    remedies.CutInTime: "The test rows are chosen anew, from after one moment.",
    remedies.DropTime: "Times are not published.",
    DropCopies: "Training rows that repeat a test row's user and item are left out.",
    remedies.DropColumn: "The column {column} is not published.",
    remedies.DropColumns: "The vectors of users and items are not published.",
    DropRepeatedTests: "Each user and item pair keeps one test row.",
    DropStandIn: "The column {column} is not published, since it would give back {stands_for}.",
    remedies.RecomputeColumn: "The column {column} is worked out anew, from the training rows.",
    remedies.DropTable: "{table} is not published.",
    remedies.TrimEvents: "{table} loses its events from each user's first test row on, or with no "
    "times, those with a test row's user and item.",
    remedies.BreakTies: "A user's events of the same moment are put in a random order.",
    remedies.OnePrefix: "Each session keeps one of its test rows.",
    lists.MatchNegatives: _NEGATIVES,
    lists.OneListEach: _ONE_LIST,
    lists.OneMatchedList: f"{_ONE_LIST} {_NEGATIVES}",
    CoarsenUsers: "Users' attributes are coarsened until {least} people share each combination.",
}
_SHUFFLED = {
    "rating": "Rows and tables are shuffled",
    "impressions": "Lists, their rows and all tables are shuffled",
    "next-item": "Users and tables are shuffled, with each sequence in its order",
    "top-n": "Users and tables are shuffled",
}


def blocking(report: Report) -> list[Finding]:
    """The leaks that stop a contest: those of its files and of its final ranking."""
    return [f for f in report.leaks if f.decides_contest]


def refusal(leaks: Sequence[Finding], choice: Choice, *, has_usage: bool) -> str:
    ways = []
    if any(finding.name in ("time", "logging-policy") for finding in leaks):
        ways.append("leave --time at auto, or choose coarser times")
    if any(":" in finding.name for finding in leaks):
        ways.append("name in --known-in-advance what a recommender in service really has")
    if any(finding.audit == "probe" for finding in leaks):
        held = choice.stateless_queries
        ways.append(f"allow --queries {held}" if held else "allow fewer submissions")
        ways += ["leave the --mechanism to harden"] * choice.guarded.settings.names_mechanism
        ways += ["give --public-share to have Usage drawn anew"] * has_usage
    ways += ["state a larger --tolerance", "or write it as it is with --accept-leak"]
    gains = (f"{f.name} gains {f.gain:.4f} {metric_label(f)} ({interval_text(f)})" for f in leaks)
    return (
        f"Nothing was written, because the hardened contest would still leak: {listed([*gains])}, "
        f"past the tolerance of {leaks[0].tolerance:.3g}. You can {'; '.join(ways)}."
    )


def closing_words(report: Report) -> list[str]:
    """What must not be missed under the tables."""
    accepted = ["The contest was written with its leak, as you accepted."] * bool(blocking(report))
    people = (f.reason for f in report.leaks if f.name == "re-identification")
    return [*accepted, *(f"Fresh ids do not hide people. {reason}" for reason in people)]


def comparison(before: Report, after: Report, honest: float, written: OrderResult) -> Table:
    label = written.problem.metric.label
    told = [{f.name: f for f in r.findings if f.audit != "privacy"} for r in (before, after)]
    names = dict.fromkeys((*told[0], *told[1]))
    # A column that cleared both times would only bury the rows that matter.
    shown = [
        name
        for name in names
        if ":" not in name or any(name not in side or side[name].is_open for side in told)
    ]
    others = (
        f" Other columns and tables, kept since no leak was found: {len(names) - len(shown):,}."
    )
    return Table(
        title=f"Before and after: the attacker's gain in {label}",
        columns=("Finding", "Before", "After"),
        rows=(
            *((title(name), *(_told(side.get(name)) for side in told)) for name in shown),
            (f"Honest model's {label}", f"{honest:.4f}", f"{written.honest:.4f}"),
        ),
        note="Before, the leaderboard is taken to show scores rounded to five decimals."
        + others * (len(shown) < len(names)),
    )


def changes_table(split: Split, changes: Sequence[Change], metric: Metric) -> Table:
    return Table(
        title="What was changed",
        columns=("Change", f"{metric.label} that honest models lose"),
        rows=(
            (f"{_SHUFFLED[split.task]}, and all ids are numbered afresh.", "nothing"),
            *((_described(change, split), change.honest_loss) for change in changes),
        ),
        note="Each loss is measured after the changes above it. A negative one is a gain."
        * bool(changes),
    )


def board_table(choice: Choice, usage: UsageChoice | None, board: Leaderboard) -> Table:
    daily = f", {board.per_day:,} a day" if board.per_day else ""
    rows = {
        "It shows": shown_by(choice.mechanism),
        "Public and private rows": _usage(usage),
        "Each team has": counted(board.budget.per_account, "submission") + daily,
    }
    if choice.mechanism.keeps_state:
        rows["On Kaggle or Codabench"] = stateless_advice(choice)
    return Table(
        title="The leaderboard",
        columns=("Part", "As released"),
        rows=tuple(rows.items()),
        note=choice_reason(choice),
    )


def _usage(usage: UsageChoice | None) -> str:
    if usage is None:
        return "as in your Usage column"
    if (stretch := usage.block) is not None:
        part = f"the {stretch.end} {stretch.share:.0%} of the test part"
        if "cluster" in stretch.end:
            part = f"{stretch.share:.0%} of the lists, which share few items with the rest"
        gap = f"; {stretch.gap.mean():.0%} of the rows lie between the two, and are not scored"
        return f"a random draw would leak, so Public is {part}{gap * bool(stretch.gap.any())}"
    if usage.name in ("row", "list"):
        return f"drawn {usage.name} by {usage.name}"
    return f"each {usage.name.replace('column:', 'value of ')} is wholly in one of them"


def _described(change: Change, split: Split) -> str:
    fields = vars(change.transform).copy()
    if fields.get("column") and fields["table"]:
        fields["column"] += f" of {fields['table']}"
    removed = {"training": change.training_rows_removed, "test": change.test_rows_removed}
    counts = [counted(count, f"{part} row") for part, count in removed.items() if count > 0]
    sentence = _CHANGES.get(type(change.transform))
    if any(table.name == fields.get("table") and not table.join for table in split.train.tables):
        sentence = "{table} is not published, since it joins nothing."
    described = (
        f"{change.transform!r} is applied." if sentence is None else sentence.format(**fields)
    )
    return described + (f" That removes {listed(counts)}." if counts else "")


def _told(finding: Finding | None) -> str:
    if finding is None:
        return "not published"
    verdict = verdict_label(finding).lower().replace("would leak", "leak")
    return f"{gain_text(finding)} {verdict}".strip()
