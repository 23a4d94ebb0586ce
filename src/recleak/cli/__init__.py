"""The command line: arguments, progress and exit codes. The only code that prints."""

from recleak.cli.app import main

__all__ = ["main"]
