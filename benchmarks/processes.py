"""The time and the memory of work, each piece in a process of its own."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass
from functools import wraps
from multiprocessing import get_context

from benchmarks.harness import data_folder, table


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self):
        wall, cpu = (f"{s:.{2 if s < 2 else 1}f} s" for s in (self.seconds, self.cpu_seconds))
        return f"{wall} (CPU {cpu}), {self.megabytes:,.0f} MB"


def python(*arguments, timed_inside=False, **environment):
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.PIPE, env=os.environ | environment
    )
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {shlex.join(arguments)}")
    times = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    wall, cpu = map(float, printed.split()) if timed_inside else times
    return Cost(wall, cpu, usage.ru_maxrss / 1024)


def command(line, **environment):
    return python("-m", "recleak", *shlex.split(line), **environment)


def elsewhere(work, *arguments):
    """A child inherits its parent's peak memory, so this process must stay small."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def in_scratch(rows):
    """Print a generator's rows as a table, the first as its head, working in an empty folder."""

    @wraps(rows)
    def part():
        data = data_folder()
        with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
            lines = iter(rows(data))
            table(next(lines), lines)

    return part


def quoted(path):
    return shlex.quote(str(path))
