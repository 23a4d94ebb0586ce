"""Write library.md from the signatures and docstrings of the public names: make docs"""

import ast
import inspect
import re
from dataclasses import is_dataclass
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel

import recleak
from recleak.data.settings import SplitSettings

PAGE = Path(__file__).with_suffix(".md")
OPENING = """# The library

The public names are those of the `recleak` package itself; its modules are private. Wherever a
function takes data, it takes a path, a known name such as `ml-100k`, a Polars or pandas frame, or a
`Ratings`. Results are frozen. The same `seed` gives the same result, but for the last digits on
another processor. `make docs` writes this page from the docstrings.

## Reading options

The functions that read data take these as `**options`. They are the [commands' options](input.md),
with `_` for `-`.
"""


def prose(thing):
    """A docstring without its examples, and with its list of parameters as a list."""
    text = re.split(r"^(?:Examples\n-+\n)?>>>", inspect.getdoc(thing) or "", flags=re.M)[0]
    text, _, parameters = text.partition("Parameters\n----------\n")
    items = re.findall(r"^(\S.*)\n((?: +.*\n?)+)", parameters, re.M)
    return (text + "".join(f"- `{name}`: {one_line(about)}\n" for name, about in items)).strip()


def one_line(text):
    return " ".join(text.split()).replace("|", "\\|")


def call(name, function):
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    # Defaults that are whole tables would drown the signature.
    bare = [p.replace(default=...) if len(repr(p.default)) > 40 else p for p in bare]
    return f"{name}{inspect.Signature(bare)}".replace("Ellipsis", "...")


def options(settings):
    rows = (
        f"| `{name}` | {default_of(field)} | {one_line(field.description or '')} |"
        for name, field in settings.model_fields.items()
    )
    return "\n".join(["| Option | Default | Meaning |", "|---|---|---|", *rows])


def default_of(field):
    return "" if field.default is None or len(repr(field.default)) > 40 else f"`{field.default!r}`"


def members(kind):
    """Each public field, property and method, with the first paragraph of its docstring."""
    found = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("recleak."):
            found |= declared(base)
    lines = [f"- `{name}`: {one_line(about)}" for name, about in found.items() if about]
    if plain := [f"`{name}`" for name, about in found.items() if not about]:
        lines.insert(0, f"It has {', '.join(plain)}{', and:' if lines else '.'}\n")
    return "\n".join(lines).strip()


def declared(kind):
    """From the source, since Python keeps no docstring of a field."""
    body, found = ast.parse(inspect.getsource(kind)).body[0].body, {}
    for node, after in pairwise([*body, None]):
        if isinstance(node, ast.AnnAssign):
            found[node.target.id] = after.value.value if isinstance(after, ast.Expr) else ""
        elif isinstance(node, ast.FunctionDef):
            member = getattr(kind, node.name)
            is_call = inspect.isfunction(member) or inspect.ismethod(member)
            found[call(node.name, member) if is_call else node.name] = ast.get_docstring(node) or ""
    return {name: about.split("\n\n")[0] for name, about in found.items() if name[0] != "_"}


def result_of(function):
    """The class of ours that a function returns, if it does."""
    kind = inspect.signature(function).return_annotation
    is_record = inspect.isclass(kind) and (is_dataclass(kind) or issubclass(kind, BaseModel))
    return kind if is_record else None


def entry(thing):
    name = thing.__name__
    if not inspect.isclass(thing):
        result = result_of(thing)
        gives = f" gives [`{result.__name__}`](#{result.__name__.lower()})" if result else ""
        parts = f"`{call(name, thing)}`{gives}", prose(thing)
    elif is_settings(thing):
        parts = prose(thing) if thing.__doc__ else "", options(thing)
    else:
        has_prose = ast.get_docstring(ast.parse(inspect.getsource(thing)).body[0])
        parts = prose(thing) if has_prose else "", members(thing)
    return "\n\n".join(filter(None, [f"### `{name}`", *parts]))


def is_settings(kind):
    return kind.__name__.endswith("Settings")


def page():
    public = [getattr(recleak, name) for name in recleak.__all__]
    classes = [thing for thing in public if inspect.isclass(thing)]
    functions = [thing for thing in public if thing not in classes]
    results = {result_of(function) for function in functions} - {None, *classes}
    groups = {
        "Functions": functions,
        "Settings": filter(is_settings, classes),
        "Types and errors": [kind for kind in classes if not is_settings(kind)],
        "What the functions give": sorted(results, key=lambda kind: kind.__name__),
    }
    sections = (f"## {title}\n\n" + "\n\n".join(map(entry, of)) for title, of in groups.items())
    return "\n\n".join([OPENING.strip(), options(SplitSettings), *sections]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
