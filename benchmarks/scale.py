"""Scale.

The inputs are generated. Each cell is a single run: its wall-clock time, its CPU time and its peak
resident memory. Other work may have shared the two cores, which lengthens the wall-clock time, so
the ratios are of CPU time.
"""

from benchmarks import generate
from benchmarks.processes import command, elsewhere, in_scratch, python

SMALL, LARGE = 20_000, 200_000
SUBMISSION = "{data}-c/public/sample_submission.csv"

# The command, and the same job in the library on `data`, which is already loaded.
JOBS = {
    "inspect": ("inspect {data}", "r.summarize(r.load('{data}'))"),
    "audit": ("audit {data}", "r.audit(data)"),
    "order": ("order {data}", "r.audit_order(data)"),
    "probe": ("probe {data}", "r.audit_probe(data)"),
    "privacy": ("privacy {data}", "r.audit_privacy(data)"),
    "privacy --sweep": ("privacy {data} --sweep", "r.sweep(data)"),
    "harden": (
        "harden {data} --out {data}-c --accept-leak",
        "r.harden(data, '{data}-c', accept_leak=True)",
    ),
    "score": (
        f"score {{data}}-c {SUBMISSION} --team a",
        f"r.score('{{data}}-c', '{SUBMISSION}', team='a')",
    ),
    "board": ("board {data}-c", "r.board('{data}-c')"),
    "mask": ("mask {data} --out {data}-i.csv --accept-leak", "r.mask(data, accept_leak=True)"),
    "mask --scheme grouped": (
        "mask {data} --scheme grouped --out {data}-m.csv --accept-leak",
        "r.mask(data, scheme='grouped', out='{data}-m.csv', accept_leak=True)",
    ),
    "unmask": ("unmask {data}-m.csv --out {data}-u.csv", "r.unmask('{data}-m.csv')"),
    "simulate": (
        "simulate --events {rows} --out {data}-s",
        "r.simulate(r.SimulationSettings(events={rows}))",
    ),
    "recover_labels": (
        None,
        "r.recover_labels(data, lambda guess: float((guess != liked).mean()), queries=100, seed=0)",
    ),
}
LIBRARY_CALL = """
import time, recleak as r
for name in r.__all__: getattr(r, name)
data = r.load('{data}'); liked = data.liked
start, cpu = time.perf_counter(), time.process_time()
{call}
print(time.perf_counter() - start, time.process_time() - cpu)
"""


def write_ratings(name, rows, users, items):
    generate.generate(rows, users, items).write_csv(name)


def write_impressions(name, rows, users, items):
    generate.impressions(rows, users, items).write_csv(name)


def write_sizes(write=write_ratings):
    """A small and a large file, and the words that fill a job's line for each."""
    sizes = [{"data": f"{write.__name__}-{rows}.csv", "rows": rows} for rows in (SMALL, LARGE)]
    for size in sizes:
        elsewhere(write, size["data"], size["rows"], size["rows"] // 50, 3000)
    return sizes


def tenfold(small, large):
    return small, large, f"{large.cpu_seconds / small.cpu_seconds:.1f}"


@in_scratch
def rows(data):
    """Ten times the rows, through the commands.

    There are 50 rows a user and 3,000 items. A time includes starting Python, reading the file and
    writing the report.
    """
    yield "Command", "Task", f"{SMALL:,} rows", f"{LARGE:,} rows", "Ratio"
    ratings, lists = write_sizes(), write_sizes(write_impressions)
    for job, (line, _) in JOBS.items():
        if line:
            yield f"`{job}`", "rating", *tenfold(*(command(line.format(**n)) for n in ratings))
    for task, sizes in {"impressions": lists, "next-item": ratings, "top-n": ratings}.items():
        for job, line in {
            "audit": "audit {data} --task {task}",
            "harden": "harden {data} --task {task} --out {task}-{rows} --accept-leak",
            "score": "score {task}-{rows} {task}-{rows}/public/sample_submission.csv --team a",
        }.items():
            costs = (command(line.format(task=task, **size)) for size in sizes)
            yield f"`{job}`", task, *tenfold(*costs)


@in_scratch
def library(data):
    """Ten times the rows, through the library.

    The ratings are the same, and a time is that of the call alone.
    """
    yield "Job", f"{SMALL:,} rows", f"{LARGE:,} rows", "Ratio"
    sizes = write_sizes()
    for job, (_, call) in JOBS.items():
        programs = (LIBRARY_CALL.replace("{call}", call).format(**size) for size in sizes)
        yield job, *tenfold(*(python("-c", program, timed_inside=True) for program in programs))


@in_scratch
def widths(data):
    """Ten times the columns, or the items."""
    yield "Command", "From and to", "Before", "After", "Ratio"
    for columns in (20, 200):
        elsewhere(generate.write_contest, f"{columns}-columns", 20_000, columns)
    costs = (command(f"order {columns}-columns") for columns in (20, 200))
    yield "`order`, 40,000 rows", "20 to 200 columns", *tenfold(*costs)
    for items in (3_000, 30_000):
        elsewhere(write_ratings, f"{items}.csv", 100_000, 2_000, items)
    for job in ("audit", "audit --task next-item"):
        costs = (command(f"{job} {items}.csv") for items in (3_000, 30_000))
        yield f"`{job}`, 100,000 rows", "3,000 to 30,000 items", *tenfold(*costs)


def on_25_million(jobs):
    yield "Command", "Cost"
    elsewhere(write_ratings, "events.csv", 25_000_000, 160_000, 60_000)
    for job, options in jobs.items():
        yield f"`{job}`", command(f"{job} {options}")


@in_scratch
def ratings(data):
    """25 million ratings, from 160,000 users and of 60,000 items."""
    hardened = "events.csv --out contest --accept-leak"
    return on_25_million({"inspect": "events.csv", "audit": "events.csv", "harden": hardened})


@in_scratch
def sequences(data):
    """The same events, as a next-item task."""
    hardened = "events.csv --out contest --accept-leak"
    jobs = {"audit --task next-item": "events.csv", "harden --task next-item": hardened}
    return on_25_million(jobs)


@in_scratch
def masking(data):
    """The same ratings, masked whole.

    The release of `grouped` is the one that is unmasked.
    """
    return on_25_million(
        {
            "mask": "events.csv --out invented.csv --accept-leak",
            "mask --scheme grouped": "events.csv --out masked.csv --accept-leak",
            "unmask": "masked.csv --out guesses.csv",
        }
    )


@in_scratch
def contest(data):
    """A contest with 15 million test rows, as many training rows, and 20 further columns."""
    yield "Command", "Cost"
    elsewhere(generate.write_contest, "contest", 15_000_000, 20)
    yield "`order`", command("order contest")


PARTS = rows, library, widths, ratings, sequences, masking, contest
