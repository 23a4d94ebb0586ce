"""Leaks that the attacks were not built on."""

import os
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory

import numpy as np

import recleak
from benchmarks.harness import table
from benchmarks.unseen_leaks.controls import CONTROLS
from benchmarks.unseen_leaks.leaks import LEAKS
from benchmarks.unseen_leaks.release import light_users, tuned

DATA = ("ml-1m", "movietweetings-100k")
FOUND, MISNAMED, UNSURE = "found and rightly blamed", "found under another name", "inconclusive"
ratings = cache(light_users)


def leaks():
    """Planted leaks.

    A language model wrote these cases without seeing the attacks. Each plants one leak in about
    25,000 real ratings of light users, shuffled, with fresh ids, no real times and 30% in the test
    part. Its worth is the test AUC that an attacker who knows the recipe adds to a bias model; its
    strength is tuned towards 0.0375. A leak is rightly blamed if a finding that the case named
    beforehand says `leak`. It is inconclusive if no finding says `leak` and any says
    `inconclusive`. Set `RECLEAK_MISSES` to a folder to keep the releases that were judged wrongly.

    The attacks are extended to whatever they miss, so only a case's first audit is blind, and the
    table overstates what a new leak can expect. First audits found 46 of these 48. They found 27
    of 40 stranger leaks, in all four tasks, which other language models wrote and which are not
    part of this benchmark.
    """
    rows, totals = [], {data: Counter() for data in DATA}
    for leak, blamed in LEAKS.items():
        rows.append([leak.__doc__.rstrip(".")])
        for data in DATA:
            release, worth = tuned(leak, ratings(data))
            outcome, cell = _audit(release, f"{leak.__name__}-{data}", blamed)
            totals[data][outcome] += 1
            rows[-1] += [worth, cell]
    table(["Leak", *(title for data in DATA for title in ("Worth", data))], rows)
    _totals(totals, FOUND, MISNAMED, UNSURE, "missed", "failed")


def controls():
    """Clean controls.

    A language model wrote these too after the attacks were frozen, without seeing them. They start
    from the same ratings and hold no leak, so any finding that says `leak` is a false alarm.
    """
    rows, totals = [], {data: Counter() for data in DATA}
    for seed, control in enumerate(CONTROLS, 1):
        rows.append([control.__doc__.rstrip(".")])
        for data in DATA:
            release = control(ratings(data), np.random.default_rng(seed))
            outcome, cell = _audit(release, f"{control.__name__}-{data}", blamed=set())
            totals[data][outcome] += 1
            rows[-1].append(cell)
    table(["Control", *DATA], rows)
    _totals(totals, "clear", UNSURE, "false alarm", "failed")


def _audit(release, name, blamed):
    """The outcome, and a cell that adds the findings behind it."""
    with TemporaryDirectory() as folder, recleak.workers(jobs=1):
        release.write(Path(folder))
        try:
            outcome, findings = _judge(recleak.audit_order(folder).findings, blamed)
        except Exception as error:  # A failed audit is a result too.
            print(name, repr(error), file=sys.stderr)
            outcome, findings = "failed", []
        if outcome not in (FOUND, "clear") and (kept := os.environ.get("RECLEAK_MISSES")):
            copytree(folder, Path(kept) / name, dirs_exist_ok=True)
    named = ", ".join(f"`{f.name}`" + (f" {f.gain:.3f}" if f.gain else "") for f in findings)
    cell = f"{outcome}: {named}" if named else outcome
    print(name, cell, file=sys.stderr, flush=True)
    return outcome, cell


def _judge(findings, blamed):
    if alarms := [finding for finding in findings if finding.verdict == "leak"]:
        if any(finding.name in blamed for finding in alarms):
            return FOUND, alarms
        return MISNAMED if blamed else "false alarm", alarms
    if unsure := [finding for finding in findings if finding.verdict == UNSURE]:
        return UNSURE, unsure
    return "missed" if blamed else "clear", []


def _totals(totals, *outcomes):
    counts = {outcome: [totals[data][outcome] for data in DATA] for outcome in outcomes}
    table(["Outcome", *DATA, "Both"], [(name, *row, sum(row)) for name, row in counts.items()])


PARTS = (leaks, controls)
