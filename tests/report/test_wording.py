"""Reports as an organiser reads them."""

import html
import re

import numpy as np
import polars as pl
import pytest

import recleak
from recleak.core.exhibits import Table
from recleak.leaderboard.mechanisms import MECHANISMS
from recleak.privacy.schemes import SCHEMES
from recleak.report.terminal import render_report, render_table
from recleak.report.wording import vocabulary as words
from recleak.report.wording.probe.boards import shown_by
from recleak.report.wording.terms import MASKINGS
from tests.report.made import finding, printed, report


def log(rows=700, users=40, **labels):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"user": rng.integers(users, size=rows), "item": rng.integers(90, size=rows)}
    )
    return frame.with_columns(**{name: rng.choice(scale, rows) for name, scale in labels.items()})


def text_of(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL))


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"rating": [1, 3, 5]}, words.STARS),
        ({"rating": [0, 0.5, 1]}, words.STARS),
        ({"clicked": [0, 1]}, words.CLICKS),
        ({"liked": [0, 1]}, words.LIKES),
        ({"label": [0, 1]}, words.LABELS),
        ({}, words.EVENTS),
    ],
)
def test_rows_are_called_what_they_are(labels, expected):
    data = recleak.load(log(**labels))
    assert words.vocabulary(data) is words.vocabulary(recleak.summarize(data)) is expected


def test_a_report_on_clicks_says_clicks_and_no_jargon():
    order = recleak.OrderSettings(channels=["row-order"])
    made = recleak.audit(
        log(clicked=[0, 1]), order=order, probe=recleak.ProbeSettings(queries=1, trials=2)
    )
    findings, _, rest = text_of(made.to_html()).partition("How the data was read")
    said = findings.replace("--task rating", "") + printed(render_report(made)).partition("\n\n")[2]
    assert "hidden clicks" in findings
    assert not re.findall(r"(?i)\b(?:rat(?:ing|ed)s?|(?:dis)?likes|eta|bayes\w*|logging)\b", said)
    assert "Ladder" in rest
    assert "Not checked: timestamps, ids and what was shown next." in made.headline


def test_a_baseline_that_is_not_the_honest_model_says_so():
    events = log(time=range(6)).unique(["user", "item"], maintain_order=True)
    settings = recleak.OrderSettings(channels=["ties", "row-order"])
    made = recleak.audit_order(events.sort("user", "time", "item"), settings, task="next-item")
    ties, honest = made.finding("ties"), made.audits[0].figures["honest"]
    assert f"is not its {honest:.3f}, but that of the same model fitted again" in ties.reason
    assert "same model" not in made.finding("row-order").reason


def test_every_board_and_masking_has_plain_words():
    assert MASKINGS.keys() == SCHEMES.keys()
    for kind in MECHANISMS.values():
        assert not re.search("(?i)ladder|under|{", shown_by(kind()))


def test_a_page_explains_the_terms_that_it_uses_and_no_others():
    page = report(finding(reason="Its epsilon is 3.", metric="ndcg@5")).to_html()
    explained = set(re.findall("<dt>(.*?)</dt>", page.partition('id="terms"')[2]))
    assert {"Epsilon", "NDCG@K", "Gain"} <= explained
    assert not {"Ladder", "AUC"} & explained


def test_shares_of_people_are_percentages_but_ranking_scores_are_not():
    masked = finding("who-rated-what", audit="privacy", metric="recall")
    text = printed(render_report(report(masked, finding(metric="recall@20"))))
    assert re.search(r"Masked rows +Leak +\+10\.0%", text)
    assert re.search(r"Timestamps +Leak +\+0\.1000", text)


def test_a_terminal_of_80_columns_cuts_no_word():
    column = finding("column:item_clicks_so_far_today")
    assert (
        "item_clicks_so_far_today"
        in printed(render_report(report(column)), 80).split("─")[-1].split("Gain:")[0]
    )
    headings = ("masking", *(f"people found {number}" for number in range(6)))
    table = Table(title="", columns=headings, rows=(("grouped (theta 0.65)", *["100%"] * 6),))
    assert "grouped (theta 0.65)" in printed(render_table(table), 80)


def test_advice_is_given_once():
    text = printed(render_report(report(finding(fix="Shuffle."), finding("ids", fix="Shuffle."))))
    assert text.count("Shuffle.") == 1
    assert 'As under "Timestamps"' in text


def test_options_are_set_as_code_so_that_no_line_ends_in_their_dashes():
    page = report(finding(reason="Add --like-above, or run `recleak order --test a--b`.")).to_html()
    assert "Add <code>--like-above</code>, or run <code>recleak order --test a--b</code>." in page


def test_a_column_of_another_table_is_named_with_its_file(tmp_path):
    log(rating=[1, 5]).write_csv(tmp_path / "ratings.csv")
    pl.DataFrame({"user": range(40), "age": [20, 30] * 20}).write_csv(tmp_path / "users.csv")
    made = recleak.audit_order(tmp_path, recleak.OrderSettings(channels=["column:age"]))
    assert made.findings[0].question.endswith("from the column age of users.csv?")
