"""The manual's `sh` and `python` examples run, page by page, and its links lead somewhere."""

import inspect
import re
import runpy
import shlex
from pathlib import Path

import pytest

import recleak
from recleak.cli.app import run

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, code in examples(page):
        if language == "python":
            exec(code, {})
            continue
        for program, *arguments in map(shlex.split, code.splitlines()):
            assert (program, run(arguments)) == ("recleak", 0)


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), f"{name(page)} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
                ]


def test_the_librarys_reference_is_up_to_date():
    written = runpy.run_path(str(ROOT / "docs/library.py"))["page"]()
    assert (ROOT / "docs/library.md").read_text("utf-8") == written, "run make docs"


def test_the_librarys_reference_explains_every_parameter():
    told_once = {"data", "seed", "options"}
    for function in filter(inspect.isfunction, (getattr(recleak, n) for n in recleak.__all__)):
        for parameter in inspect.signature(function).parameters.keys() - told_once:
            assert re.search(f"`{parameter}`|^{parameter}$", inspect.getdoc(function), re.M), (
                f"{function.__name__} does not explain {parameter}"
            )
