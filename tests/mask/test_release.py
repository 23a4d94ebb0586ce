import json
import re

import polars as pl
import pytest

import recleak
from recleak.core.intervals import Estimate
from recleak.core.measurement import Measurement
from recleak.data.io.writing import to_frame
from recleak.mask import judging
from recleak.privacy.schemes import Synthetic
from recleak.report.findings import AuditResult, Finding
from tests.privacy.samples import tasteful

LEAKY = "mask ratings.csv --scheme grouped --out public/m.csv --key private/key --report page"


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def test_a_leak_is_refused_with_its_gain_and_nothing_is_written(folder, command):
    code, printed = command(LEAKY)
    assert code == 1
    assert "Masked rows: from" in printed
    assert "--accept-leak" in printed
    assert files(folder) == ["ratings.csv"]


def test_the_library_refuses_too_and_leaves_the_key_unbound():
    key = recleak.Key.fresh()
    with pytest.raises(recleak.LeakError) as refusal:
        recleak.mask(tasteful(60, 40), scheme="grouped", key=key)
    assert refusal.value.report.finding("who-rated-what").verdict == "leak"
    assert (key.settings, key.releases) == (None, [])


@pytest.mark.parametrize("consent", ["--accept-leak", "--tolerance 1"])
def test_an_accepted_release_comes_with_its_settings_and_report_and_no_secret(
    folder, command, consent
):
    code, printed = command(f"{LEAKY} {consent}")
    assert (code, "Made a new key" in printed) == (0, True)
    assert files(folder / "public") == ["m.csv", "m.csv.settings.json"]
    settings = json.loads((folder / "public/m.csv.settings.json").read_text())["settings"]
    assert settings == {"scheme": "grouped", "theta": 0.65, "groups": 3, "beta": 0.03}
    signed = recleak.Report.read("page")
    assert bool(signed.leaks) == ("owner accepted" in signed.notes[0]) == ("leak" in consent)
    assert (folder / "private/key").stat().st_mode & 0o077 == 0
    public = [*(folder / "public").iterdir(), *(folder / "page").iterdir()]
    secret = recleak.Key.read("private/key").secret.hex()
    assert secret not in printed + "".join(path.read_text("utf-8") for path in public)
    first = (folder / "public/m.csv").read_bytes()
    assert "Reused the key" in command(f"{LEAKY} {consent} --overwrite")[1]
    assert (folder / "public/m.csv").read_bytes() == first


def test_pseudonyms_follow_the_key_and_hide_the_order_of_users():
    key = recleak.Key.from_seed(1)
    hidden = recleak.mask(tasteful(), scheme="ldp", key=key, attack=False).ratings
    plain = recleak.mask(tasteful(), scheme="ldp", seed=1, keep_ids=True, attack=False).ratings
    assert hidden["user"].is_sorted()
    assert set(hidden["user"]).isdisjoint(plain["user"])
    renamed = plain.with_columns(key.pseudonyms(plain["user"]))
    assert renamed.sort("user", maintain_order=True).equals(hidden)
    assert set(recleak.Key.from_seed(2).pseudonyms(plain["user"])).isdisjoint(hidden["user"])


def test_with_no_scheme_the_release_passes_and_a_wide_tolerance_keeps_real_rows():
    frame = to_frame(tasteful(1500, 60))
    safe = recleak.mask(frame, seed=1)
    assert safe.scheme.name == "synthetic"
    assert all(finding.high < finding.tolerance for finding in safe.audit.findings if finding.gain)
    assert set(safe.ratings["user"]).isdisjoint(frame["user"])
    assert recleak.mask(tasteful(), seed=1, tolerance=1).scheme.name != "synthetic"


def test_invented_users_have_the_tastes_of_real_ones():
    real = to_frame(tasteful(1500, 60))
    invented = recleak.mask(real, scheme="synthetic", seed=0, attack=False).ratings
    items = sorted(set(invented["item"]))

    def ties(frame):
        wide = frame.with_columns(one=1).pivot("item", index="user", values="one").fill_null(0)
        return wide.select(items).corr().unpivot()["value"]

    both = pl.DataFrame({"real": ties(real), "invented": ties(invented)}).filter(
        pl.col("real") < 0.99
    )
    assert len(items) > 50
    assert both.select(pl.corr("real", "invented")).item() > 0.8


def test_an_item_with_few_raters_is_in_no_invented_row():
    rare = pl.DataFrame({"user": ["1", "2", "3"], "item": "rare", "rating": 1})
    frame = pl.concat([to_frame(tasteful(1500, 60)), rare], how="vertical_relaxed")
    assert (
        "rare" not in recleak.mask(frame, scheme="synthetic", seed=0, attack=False).ratings["item"]
    )


def test_a_seed_is_in_no_output(folder, command):
    _, printed = command(
        "mask ratings.csv --scheme ldp --out m.csv --seed 9182736 --json --accept-leak"
    )
    assert json.loads(printed)["seed"] is None
    assert "9182736" not in printed + (folder / "m.csv.settings.json").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out m.csv --epsilon 2", "needs a --scheme"),
        ("--out m.csv --key private/key", "may not lie beside"),
        ("--out ratings.csv --overwrite", "overwrite the input"),
        ("--out m.csv --scheme grouped --epsilon 1", "no setting epsilon"),
        ("--out m.csv --scheme padded --rounds 2", "one round"),
        ("--out m.csv --tolerance 5", "tolerance"),
        ("--out m.csv --report ratings.csv", "not a folder"),
    ],
)
def test_bad_usage_writes_nothing(folder, command, options, message):
    code, printed = command(f"mask ratings.csv {options}")
    assert (code, message in printed) == (2, True)
    assert files(folder) == ["ratings.csv"]


@pytest.mark.parametrize(
    ("gains", "last_lift", "outcome"),
    [
        ((0.08, 0.04, 0.01, 0), 0.1, "blur 3"),
        ((0.08, 0.04, 0.03), 0.1, r"(?s)blur 2.*0.070 is not ruled out"),
        ((0.08, 0.04, 0), -0.1, "blur 3.* no better than the most popular"),
    ],
)
def test_only_a_release_that_is_cleared_and_of_use_is_written(
    folder, monkeypatch, gains, last_lift, outcome
):
    def section(proposal):
        gain = gains[int(proposal.scheme.blur) - 1]
        measured = Measurement(
            metric="auc",
            baseline=0.5,
            gain=Estimate(value=gain, low=gain - 0.03, high=gain + 0.03),
            tolerance=0.05,
        )
        found = Finding.of("privacy", "membership", measured, question="", reason="")
        return AuditResult(audit="privacy", findings=(found,))

    lifts = [0.5] * (len(gains) - 1) + [last_lift]
    schemes = [(Synthetic(blur=1 + place), lift) for place, lift in enumerate(lifts)]
    monkeypatch.setattr(judging, "by_usefulness", lambda *_, **__: schemes)
    monkeypatch.setattr(judging.Proposal, "section", property(section))
    try:
        said = str(recleak.mask("ratings.csv", out="public/m.csv").scheme)
    except recleak.LeakError as refusal:
        said = str(refusal)
    assert re.search(outcome, said)
    assert (folder / "public/m.csv").exists() == (outcome == "blur 3")
