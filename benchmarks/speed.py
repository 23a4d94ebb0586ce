"""Time every command and library entry, and print the tables of docs/performance.md.

    python -m benchmarks.speed [methods] [targets] [scaling] [huge]

Each command runs in a process of its own. RECLEAK_DATA names the folder of real data sets.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context

from benchmarks.harness import chosen, data_folder, table

SUBMISSION = "{size}-c/public/sample_submission.csv"
SIZES = (100_000, 1_000_000)

# The command, and the same job in the library on `data`, which is already loaded.
JOBS = {
    "inspect": ("inspect {size}.csv", "r.summarize(r.load('{size}.csv'))"),
    "audit": ("audit {size}.csv", "r.audit(data)"),
    "order": ("order {size}.csv", "r.audit_order(r.load_split(data))"),
    "probe": ("probe {size}.csv", "r.audit_probe(r.load_split(data))"),
    "privacy": ("privacy {size}.csv", "r.audit_privacy(data)"),
    "privacy --sweep": ("privacy {size}.csv --sweep", "r.sweep(data)"),
    "harden": ("harden {size}.csv --out {size}-c", "r.harden(data, '{size}-d')"),
    "score": (
        f"score {{size}}-c {SUBMISSION} --team a",
        f"r.score('{{size}}-c', '{SUBMISSION}', team='a')",
    ),
    "board": ("board {size}-c", "r.board('{size}-c')"),
    "mask": (
        "mask {size}.csv --scheme grouped --out {size}-m.csv",
        "r.mask(data, scheme='grouped')",
    ),
    "mask --scheme decoys": (
        "mask {size}.csv --scheme decoys --out {size}-n.csv",
        "r.mask(data, scheme='decoys')",
    ),
    "unmask": ("unmask {size}-m.csv --out {size}-u.csv", "r.unmask('{size}-m.csv')"),
    "simulate (a tenth of the rows)": (
        "simulate --events {tenth} --out {size}-s",
        "r.simulate(r.SimulationSettings(events={tenth}), seed=0)",
    ),
    "recover_labels (100 queries)": (
        None,
        "r.recover_labels(data, lambda guess: float((guess != liked).mean()), queries=100, seed=0)",
    ),
}
LIBRARY_CALL = """
import time, recleak as r
for name in r.__all__: getattr(r, name)
data = r.load('{size}.csv'); liked = data.liked
start = time.perf_counter()
{call}
print(time.perf_counter() - start)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.{2 if self.seconds < 2 else 1}f} s, {self.megabytes:,.0f} MB"


def python(*arguments, timed_inside=False, **environment):
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, env=os.environ | environment
    )
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {shlex.join(arguments)}")
    seconds = float(printed) if timed_inside else time.perf_counter() - start
    return Cost(seconds, usage.ru_maxrss / 1024)


def command(line, **environment):
    return python("-m", "recleak", *shlex.split(line), **environment)


def elsewhere(work, *arguments):
    """A child inherits its parent's peak memory, so this process must stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def write_ratings(rows, users, items):
    from benchmarks.generate import generate

    generate(rows, users, items).write_csv(f"{rows}.csv")


def time_methods(data):
    from benchmarks import paper_methods

    return [paper_methods.HEADINGS, *paper_methods.rows(data)]


def methods(data):
    return elsewhere(time_methods, data)


def targets(data):
    small, large, votes = (
        shlex.quote(str(data / name)) for name in ("ml-100k", "ml-1m", "ml-100k-imdb-votes.csv")
    )
    yield "Command", "Goal", "Measured"
    first_run = command("audit", NUMBA_CACHE_DIR="empty-cache", MPLCONFIGDIR="empty-cache")
    yield "`audit`, built-in log, first run", "20 s", first_run
    for name, goal, line in (
        ("`--help`", "0.3 s", "--help"),
        ("`audit`, built-in log", "", "audit"),
        ("`audit`, ML-100k", "20 s", f"audit {small}"),
        ("`audit`, ML-1M", "90 s, 2 GB", f"audit {large}"),
        ("`harden`, ML-100k", "", f"harden {small} --out hardened"),
        ("`reproduce shirali`", "", f"reproduce shirali {small} --out shirali"),
        (
            "`reproduce okkalioglu`",
            "60 s",
            f"reproduce okkalioglu {small} --out okkalioglu --item-popularity {votes}",
        ),
    ):
        yield name, goal, command(line)
    elsewhere(write_ratings, 1_250_000, 8_000, 10_000)
    million = "1250000.csv --test-share 0.8"
    yield (
        "`probe`, a million rows, 1,000 queries",
        "120 s, 2 GB",
        command(f"probe {million} --queries 1000"),
    )
    command(f"harden {million} --time drop --queries 10 --mechanism ladder-free --out million-c")
    submission = SUBMISSION.format(size="million")
    yield "`score`, a million rows", "2 s", command(f"score million-c {submission} --team a")


def scaling(data):
    yield "Job", *(f"{way}, {size:,} rows" for way in ("Command", "Library") for size in SIZES)
    for size in SIZES:
        elsewhere(write_ratings, size, size // 125, 3000)
    names = [{"size": size, "tenth": size // 10} for size in SIZES]
    for job, (line, call) in JOBS.items():
        commands = [command(line.format(**each)) if line else "" for each in names]
        programs = (LIBRARY_CALL.replace("{call}", call).format(**each) for each in names)
        yield job, *commands, *(python("-c", program, timed_inside=True) for program in programs)


def huge(data):
    yield "25 million rows, 160,000 users, 60,000 items", "Goal", "Measured"
    elsewhere(write_ratings, 25_000_000, 160_000, 60_000)
    yield "A bare Polars read", "", python("-c", "import polars; polars.read_csv('25000000.csv')")
    yield "`inspect`", "twice that", command("inspect 25000000.csv")
    yield "`audit`", "900 s, 8 GB", command("audit 25000000.csv")


def main():
    parts, data = chosen(methods, targets, scaling, huge), data_folder()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for part in parts:
            rows = iter(part(data))
            table(next(rows), rows)


if __name__ == "__main__":
    main()
