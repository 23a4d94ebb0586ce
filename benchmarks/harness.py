"""What the benchmarks share. Run each from the root: python -m benchmarks.NAME [PART...]"""

import argparse
import os
from functools import cache
from pathlib import Path


@cache
def data_folder():
    if not os.environ.get("RECLEAK_DATA"):
        raise SystemExit("Set RECLEAK_DATA to the folder of real data sets (see CONTRIBUTING.md).")
    return Path(os.environ["RECLEAK_DATA"]).resolve()


def head(*columns):
    """Start a Markdown table."""
    print()
    show(*columns)
    print("|---" * len(columns) + "|")


def show(*cells):
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def table(columns, rows):
    head(*columns)
    for row in rows:
        show(*row)


def chosen(*parts):
    """The parts that the command line names, or all of them."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(by_name), help=", ".join(by_name))
    names = parser.parse_args().parts
    if unknown := set(names) - by_name.keys():
        parser.error(f"there is no part named {unknown.pop()}")
    return [by_name[name] for name in names]
