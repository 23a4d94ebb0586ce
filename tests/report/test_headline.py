import pytest

from recleak.report.terminal import render_report
from tests.report.made import finding, printed, report

IDS = finding("ids", "none-found")
RANKING = finding("final-ranking", "none-found", "probe")
PEOPLE = finding("re-identification", audit="privacy")


@pytest.mark.parametrize(
    ("findings", "lead"),
    [
        ([IDS, finding()], "This release leaks through timestamps."),
        ([IDS, finding("time", "inconclusive")], "A leak through timestamps can be neither"),
        ([IDS, finding(what_if=True)], "Under assumed settings"),
        ([finding("time", "inconclusive"), PEOPLE], "This release gives away which record is"),
        ([finding("time", audit="privacy")], "This release gives away its fakes (through times"),
        ([IDS], "These attacks found no leak in what they could check."),
        ([finding("ids", "not-applicable")], "Nothing could be checked."),
    ],
)
def test_the_worst_news_leads(findings, lead):
    assert report(*findings).headline[0].startswith(lead)


@pytest.mark.parametrize(
    ("findings", "lead"),
    [
        ([IDS, RANKING], "no leak in the contest's files or its final ranking."),
        ([IDS, RANKING, PEOPLE], "or its final ranking, but risks remain to people's privacy."),
        (
            [IDS, finding("final-ranking", "not-applicable", "probe")],
            "no leak in the contest's files.",
        ),
        (
            [IDS, RANKING, finding("leaderboard", "inconclusive", "probe")],
            "but risks remain to the public leaderboard.",
        ),
        ([finding("ids", "inconclusive"), RANKING, PEOPLE], "neither shown nor ruled out."),
        ([finding(), RANKING, PEOPLE], "This release leaks through timestamps."),
    ],
)
def test_a_written_contest_leads_with_its_own_verdict(findings, lead):
    first, *rest = report(*findings, seed=None).headline
    assert first.endswith(lead)
    assert ("This release gives away which record is whose." in rest) == (PEOPLE in findings)


def test_what_was_not_checked_stands_beside_the_verdict():
    made = report(IDS, finding("time", "not-applicable"))
    sampled = made.audits[0].model_copy(update={"unchecked": ("most rows",)})
    unread = made.data.model_copy(update={"unused": ("notes.pdf",)})
    made = made.model_copy(update={"audits": (sampled,), "data": unread})
    header = made.to_html().split("</header>")[0]
    for gap in "timestamps", "most rows", "notes.pdf", "recleak probe", "recleak privacy":
        assert gap in header
        assert gap in printed(render_report(made), 400).split("Finding")[0]


def test_a_masked_release_has_no_contest_to_check():
    assert "Not checked" not in " ".join(report(PEOPLE).headline)


def test_many_columns_are_counted_and_few_are_named():
    unsure = [finding(f"column:noise {number}", "inconclusive") for number in range(50)]
    assert report(*unsure, finding("column:a:b"), finding()).headline[:2] == [
        "This release leaks through timestamps and the column a:b.",
        "A leak through 50 columns can be neither shown nor ruled out.",
    ]
