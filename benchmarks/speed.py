"""Speed.

Each cell is a single run on an idle machine, in a process of its own: its wall-clock time, its CPU
time and its peak resident memory.
"""

import subprocess
from pathlib import Path

from benchmarks.processes import command, elsewhere, in_scratch, quoted

RELEASED = "ad7aff8"
AUTHORS_TRIAL = 4.4e-3


@in_scratch
def commands(data):
    """Commands, beside version 0.1.0.

    Both run in the same environment, with their kernels compiled. Version 0.1.0 has fewer findings.
    """
    root = quoted(Path(__file__).parents[1])
    subprocess.run(f"git -C {root} archive {RELEASED} src | tar -x", shell=True, check=True)
    versions = {"PYTHONPATH": str(Path("src").resolve())}, {}
    small, large = quoted(data / "ml-100k"), quoted(data / "ml-1m")
    for version in versions:
        command("audit", **version)
    command(f"privacy {quoted(data / 'filmtrust')} --sweep")
    yield "Command", "0.1.0", "This version"
    for name, line in {
        "`--help`": "--help",
        "`audit`, built-in log": "audit",
        "`audit`, ML-100k": f"audit {small}",
        "`audit`, ML-1M": f"audit {large}",
        "`harden`, ML-100k": f"harden {small} --out contest-NUMBER",
        "`privacy --sweep`, ML-100k": f"privacy {small} --sweep",
    }.items():
        runs = enumerate(versions)
        yield name, *(command(line.replace("NUMBER", str(n)), **version) for n, version in runs)


@in_scratch
def ranking(data):
    """Ranking tasks."""
    yield "Command", "Cost"
    for name, path in {
        "Beauty": "s3rec-beauty/Beauty.txt",
        "ML-1M (SASRec's)": "sasrec-ml-1m",
        "Gowalla": "lightgcn-gowalla",
    }.items():
        yield f"`order`, {name}", command(f"order {quoted(data / 'ranking' / path)}")


@in_scratch
def boosting(data):
    """A further boosting trial, through the command.

    This is the difference between `recleak probe` with 200 and with 100,000 trials, each of 100
    submissions on 1,000 labels, on one core. Shirali's code was timed apart.
    """
    line = (
        f"probe {quoted(data / 'ml-100k')} --attack boosting --sample 1000 --queries 100 --jobs 1"
    )
    few, many = (command(f"{line} --decimals 3 --trials {count}") for count in (200, 100_000))
    trial = (many.seconds - few.seconds) / 99_800
    yield "Author's code", "recleak", "Speed-up"
    yield (
        f"{AUTHORS_TRIAL * 1e3:g} ms",
        f"{trial * 1e6:.0f} µs",
        f"{AUTHORS_TRIAL / trial:.0f} times",
    )


def time_methods(data):
    from benchmarks import paper_methods

    return [paper_methods.HEADINGS, *paper_methods.rows(data)]


@in_scratch
def methods(data):
    """The papers' methods, inside the library.

    "Plain NumPy" is the one-step-at-a-time version that the tests use as their oracle, timed in the
    same run, in CPU time. Shirali's code was timed apart.
    """
    return elsewhere(time_methods, data)


PARTS = commands, ranking, boosting, methods
