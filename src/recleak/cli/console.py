"""Printing, and the progress display."""

import json
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pydantic import BaseModel, JsonValue
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from recleak.cli.app import LEAK_FOUND, typed_arguments
from recleak.cli.options import ReportOptions, WorkerOptions
from recleak.core import progress
from recleak.core.exhibits import Table
from recleak.core.parallel import workers
from recleak.report.document import Report
from recleak.report.terminal import render_report, render_table
from recleak.report.text import printable

_REPORT_FOLDER = Path("recleak-report")


def show(*parts: str | Table) -> None:
    """Print sentences and tables. Nothing in them acts as markup."""
    for part in parts:
        if isinstance(part, Table):
            Console().print(render_table(part))
        else:
            print(*map(_wrapped, printable(part).split("\n")), sep="\n")


def _wrapped(line: str) -> str:
    """A terminal would cut a sentence in mid-word. Paths and commands stay whole, for pasting."""
    if not (sys.stdout.isatty() and line.endswith(".")):
        return line
    width = shutil.get_terminal_size().columns
    return textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)


def show_json(result: BaseModel | JsonValue) -> None:
    plain = result.model_dump(mode="json") if isinstance(result, BaseModel) else result
    print(json.dumps(plain, indent=2, allow_nan=False))


def show_report(report: Report, output: ReportOptions, *details: str | Table) -> int:
    """Write and print a report as the user asked, and return the exit code."""
    report = report.model_copy(update={"command": typed_command()})
    folder = output.out or (None if output.json else _REPORT_FOLDER)
    page = None if folder is None else report.write(folder)
    if output.json:
        print(report.to_json())
    else:
        Console().print(render_report(report))
        show(*details, f"Full report: {page}")
    return LEAK_FOUND if output.fail_on_leak and report.leaks else 0


def show_findings(report: Report, *, json: bool) -> None:
    """Print a report with its notes. It is not written: its place is not beside a release."""
    if json:
        print(report.to_json())
    else:
        Console().print(render_report(report))
        show(*report.notes)


def typed_command(*, secret: str | None = None) -> str:
    """The command as it was typed, less the option named `secret` and its value."""
    words = ["recleak", *typed_arguments.get()]
    previous = ["", *words]
    return shlex.join(
        word
        for before, word in zip(previous, words, strict=False)
        if secret not in (before, word.partition("=")[0])
    )


@contextmanager
def running(options: WorkerOptions | None = None) -> Iterator[None]:
    """Run the block on the chosen workers, showing progress on standard error."""
    options = options or WorkerOptions()
    console = Console(stderr=True)
    display = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    )
    with (
        workers(options.jobs, options.scheduler),
        display,
        progress.listening(partial(_bar, display)),
    ):
        yield


@contextmanager
def _bar(display: Progress, label: str, total: int | None) -> Iterator[progress.Advance]:
    bar = display.add_task(printable(label), total=total)
    try:
        yield partial(display.advance, bar)
    finally:
        display.remove_task(bar)
