import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from recleak import InputError, load_split
from recleak.core.exhibits import Chart, Reference, Series, Table
from recleak.report.charts import draw_svg
from recleak.report.document import Report
from recleak.report.findings import AuditResult
from recleak.report.terminal import render_report, render_table
from tests.report.made import finding, printed, report

HOSTILE = "[bold]<script>$\\frac$`<i>`\x1b[2J"


def test_json_has_the_promised_fields():
    document = json.loads(report(finding()).to_json())
    assert (document["schema"], document["seed"]) == (1, 7)
    assert [document["data"][key] for key in ("rows", "users", "items")] == [3, 3, 3]
    promised = "audit name metric baseline attacked gain low high verdict reason fix"
    assert set(promised.split()) <= document["findings"][0].keys()


def test_a_what_if_is_no_leak_of_the_release():
    assert report(finding(what_if=True)).leaks == ()
    assert len(report(finding()).leaks) == 1


def test_the_default_like_threshold_is_told():
    assert "above 3, the middle of the scale" in printed(render_report(report(finding())))


def test_text_is_not_markup_in_the_terminal():
    table = Table(title=HOSTILE, columns=(HOSTILE,), rows=((HOSTILE,),), note=HOSTILE)
    text = printed(render_table(table)) + printed(render_report(report(finding(reason=HOSTILE))))
    assert "\x1b" not in text
    assert text.count("[bold]<script>") == 5


def test_text_is_not_markup_in_the_page():
    table = Table(title=HOSTILE, columns=(HOSTILE,), rows=((HOSTILE,),), note=HOSTILE)
    page = report(finding(reason=HOSTILE, fix=HOSTILE, exhibits=(table,))).to_html()
    assert "<script" not in page
    assert "<i>" not in page
    assert page.count("&lt;script&gt;") == 6


@pytest.mark.parametrize("kind", ["lines", "points", "bars", "intervals"])
def test_each_kind_of_chart_draws_the_same_twice(kind):
    x = (1.0, 2.0) if kind in ("lines", "points") else ("a", HOSTILE)
    series = Series(label=HOSTILE, x=x, y=(1, 2), low=(0.5, 1), high=(2, 3))
    references = (Reference(label="Tolerance", value=1.5),)
    chart = Chart(title="t", kind=kind, y_label="y", series=(series,), references=references)
    assert "Tolerance" in draw_svg(chart)
    assert draw_svg(chart) == draw_svg(chart)


def test_a_report_suits_a_notebook():
    made = report(finding("ids", "none-found"), finding(reason='"><script>'))
    assert repr(made) == "Report(leak: 1, none found: 1)"
    assert made.to_frame().select("name", "gain").rows() == [("ids", 0.1), ("time", 0.1)]
    frame = made._repr_html_()
    assert (frame.count("<"), frame.count('"')) == (2, 4)
    with pytest.raises(KeyError, match="has ids, time"):
        made.finding("tiem")


def test_a_report_does_not_count_the_hidden_likes():
    def written(hidden):
        train = pl.DataFrame({"user": [1, 2, 3], "item": [1, 2, 3], "rating": [1, 5, 4]})
        split = load_split(train, test=train.with_columns(rating=pl.Series(hidden)))
        audit = AuditResult(audit="order", findings=(finding(),), figures={"honest": 5 / 7})
        return json.loads(Report.of(split, audit, seed=0).to_json())

    assert written([5, 5, 1]) == written([2, 1, 4])
    assert written([5, 5, 1])["audits"][0]["figures"] == {"honest": 0.71429}


def holds(new, old):
    """Whether all that is in `old` is also in `new`, which may have further keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", ["audit-schema-1.json", "harden-schema-1.json"])
def test_a_released_report_opens_whole(name, tmp_path):
    stored = Path(__file__).parents[1] / "fixtures/reports" / name
    old = json.loads(stored.read_text())
    Report.read(stored).write(tmp_path)
    del old["verdict"], old["recleak"]
    assert holds(json.loads(Report.read(tmp_path).to_json()), old)


@pytest.mark.parametrize(
    ("text", "cause"), [("[1", "not a report"), ("{}", "not a report"), ('{"schema": 2}', "later")]
)
def test_what_is_no_report_is_refused(text, cause, tmp_path):
    (tmp_path / "report.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        Report.read(tmp_path)


def test_printing_loads_no_attack_and_no_plotting():
    code = "import sys, recleak.report.terminal, recleak.report.pages; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "recleak.privacy", "recleak.order", "recleak.probe"} & {*loaded}
