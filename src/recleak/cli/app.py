"""The table of commands, and what their outcomes mean as exit codes."""

import gc
import io
import os
import re
import signal
import sys
from collections.abc import Sequence
from contextvars import ContextVar
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from recleak.core.errors import InputError, LeakError, RecleakError

LEAK_FOUND, BAD_INPUT, FAILED, INTERRUPTED = 1, 2, 3, 130

# A command's module loads only when it runs, which keeps --help quick.
_COMMANDS = {
    "audit": "Run every audit that applies, with defaults.",
    "order": "Measure what timestamps, row order and ids give away.",
    "probe": "Measure what leaderboard scores give away.",
    "privacy": "Mask the ratings, attack the result, and report what leaks.",
    "inspect": "Show how a file is read.",
    "harden": "Write a competition with the leaks closed.",
    "score": "Score a submission to a hardened competition.",
    "select": "Record the submissions that a team chose for the final ranking.",
    "board": "Show the public board or the final ranking.",
    "mask": "Write a masked release.",
    "unmask": "Attack a masked release.",
    "simulate": "Write a log from a simulated recommender.",
    "reproduce": "Redraw a paper's figures and test its claims.",
}

typed_arguments: ContextVar[Sequence[str]] = ContextVar("typed_arguments")

app = App(
    name="recleak",
    help="Find out what a recommender data release would give away, then write a safer one.",
    default_parameter=Parameter(negative=()),
    result_action="return_int_as_exit_code_else_zero",
    exit_on_error=False,
    print_error=False,
    suppress_keyboard_interrupt=False,
)
for _place, (_name, _help) in enumerate(_COMMANDS.items()):
    app.command(f"recleak.cli.{_name}:{_name}", name=_name, help=_help, sort_key=_place)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    typed_arguments.set(arguments)
    # Markdown joins the lines of a docstring, but would slow the list of commands by a third.
    app.help_format = "markdown" if _COMMANDS.keys() & set(arguments) else "plaintext"
    try:
        return int(app(arguments))
    except CycloptsError as error:
        return _fail(BAD_INPUT, _usage_message(error))
    except InputError as error:
        return _fail(LEAK_FOUND if isinstance(error, LeakError) else BAD_INPUT, str(error))
    except RecleakError as error:
        return _fail(FAILED, str(error))
    except BrokenPipeError:
        # Whoever read the output has gone, and Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except OSError as error:
        return _fail(BAD_INPUT if error.filename else FAILED, str(error))
    except MemoryError:
        return _fail(FAILED, "Out of memory.")
    except Exception as error:
        if os.environ.get("RECLEAK_DEBUG"):
            raise
        return _fail(
            FAILED,
            f"Unexpected {type(error).__name__}: {error}\nSet RECLEAK_DEBUG=1 for a traceback.",
        )


def main() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Names and titles may lie outside the console's code page.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Raising, unlike dying at once, lets unfinished outputs be removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Parsing loads Polars, which sizes its threads once and for all.
    if jobs := re.search(r"\0--jobs[\0=]([1-9]\d*)", "\0".join(sys.argv)):
        from recleak.core.parallel import limit_threads

        limit_threads(int(jobs[1]))
    try:
        sys.exit(run(sys.argv[1:]))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr, flush=True)
    # Polars raises the interrupt twice, which can skip a `with` block's clean-up until collection.
    gc.collect()
    # A normal exit would wait for busy worker threads.
    os._exit(INTERRUPTED)


def _usage_message(error: CycloptsError) -> str:
    from pydantic import ValidationError

    from recleak.core.settings import explain

    return explain(cause) if isinstance(cause := error.__cause__, ValidationError) else str(error)


def _fail(code: int, message: str) -> int:
    from recleak.report.text import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    return code
