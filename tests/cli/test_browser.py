"""The report in a real browser, made from a file with markup in its ids, header and name."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from recleak.cli.app import run

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def test_the_page_is_whole_offline_and_inert_at_any_width(browser, small_log, tmp_path):
    data = tmp_path / "<b>ratings.csv"
    rows = small_log.with_columns(user=MARKUP + "shopper" + pl.col("user"), **{MARKUP: pl.lit("x")})
    rows.write_csv(data)
    assert run(["audit", str(data), "--out", str(tmp_path)]) == 0
    address = (tmp_path / "report.html").as_uri()

    page, events = browser.new_page(offline=True), []
    page.on("request", lambda request: events.append(request.url))
    page.on("dialog", lambda dialog: (events.append("dialog"), dialog.dismiss()))
    page.on("console", lambda message: events.append(message.text))
    page.goto(address)
    assert events == [address]

    text = page.inner_text("body")
    assert MARKUP in text
    assert "<b>ratings.csv" in text
    assert "shopper" not in text + (tmp_path / "report.json").read_text()
    assert page.locator(".verdicts li").count() == page.locator("section").count() >= 6
    assert page.locator("section img").count() >= 3
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
