"""Measure, and rewrite docs/results.md: python -m benchmarks [MODULE | MODULE.PART]...

A module's `PARTS` are functions that print tables. The first line of a docstring is a heading, and
the rest states the method. Parts that are not named keep what the page holds for them.
"""

import argparse
import inspect
import io
import re
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/results.md"
MODULES = (
    "unseen",
    "order",
    "logging_policy",
    "ranking",
    "probe",
    "scoring",
    "privacy",
    "masking",
    "papers",
    "speed",
    "scale",
)
OPENING = """# Measured results

`make benchmark` writes this page, and the command under each table rewrites that table alone. The
project's authors ran them on two cores of an AMD EPYC with 24 GB, under Linux and Python 3.11.
[CONTRIBUTING.md](../CONTRIBUTING.md) credits the data sets.
"""


def described(thing, level):
    title, _, method = inspect.getdoc(thing).partition("\n")
    return f"{'#' * level} {title.rstrip('.')}\n\n{method.strip()}".rstrip() + "\n"


def measured(part):
    print(f"Measuring {part.__module__}.{part.__name__}", file=sys.stderr)
    with redirect_stdout(io.StringIO()) as printed:
        part()
    print(printed.getvalue(), flush=True)
    return printed.getvalue().strip()


def write(page, fresh):
    old = page.read_text("utf-8") if page.exists() else ""
    tables = dict(re.findall(r"<!-- (\S+) -->\n(.*?)\n\n`python -m benchmarks", old, re.S)) | fresh
    text = [OPENING]
    for name in MODULES:
        if any(key.startswith(f"{name}.") for key in tables):
            text.append(described(module := import_module(f"benchmarks.{name}"), 2))
            for key, part in parts_of(module).items():
                if key in tables:
                    body = f"<!-- {key} -->\n{tables[key]}\n\n`python -m benchmarks {key}`\n"
                    text += [described(part, 3), body]
    page.write_text("\n".join(text), "utf-8")


def parts_of(module):
    name = module.__name__.removeprefix("benchmarks.")
    return {f"{name}.{part.__name__}": part for part in module.PARTS}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=MODULES, help=", ".join(MODULES))
    parser.add_argument("--page", type=Path, default=PAGE)
    arguments = parser.parse_args()
    for name in arguments.names:
        module = name.partition(".")[0]
        parts = parts_of(import_module(f"benchmarks.{module}")) if module in MODULES else {}
        if not (wanted := [key for key in parts if name in (key, module)]):
            parser.error(f"there is no {name}: choose from {', '.join(parts or MODULES)}")
        for key in wanted:
            write(arguments.page.resolve(), {key: measured(parts[key])})


if __name__ == "__main__":
    main()
