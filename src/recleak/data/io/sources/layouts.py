"""Which file of a folder or a zip holds the ratings, the split and the side tables."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import Self, TypeAlias

from recleak.core.errors import InputError
from recleak.data.io.sources.files import File
from recleak.data.io.sources.folders import PartFiles, contents
from recleak.data.io.sources.known import KNOWN, TERMS, fetch
from recleak.data.io.writing import SIMULATED_MARK
from recleak.data.ratings import Reading
from recleak.data.settings import ReadSettings, SplitSettings

SAMPLE_SUBMISSION = r".*submission.*"
ROW_PARTS = ("train", "validation", "test", "solution", "negatives")

_ENDINGS = (
    r"\.(gz|bz2|xz|zst|zip)$",
    r"\.(csv|tsv|txt|dat|data|ascii|jsonl?|ndjson|parquet|pq|feather|arrow|xlsx|mtx|npz|pkl)$",
)
_AROUND = r"(.*[-_. ])?({})([-_. ].*)?"
# Each part's names, from the most telling. A file goes to the first part that claims it.
_NAMES = {
    "solution": (r"(test[-_])?(solutions?|answers?|(ground[-_]?)?truth)|test[-_]labels?",),
    "negatives": (r"(.*[-_.])?negatives?|(?!train|rating).*_sample\.txt",),
    "users": (r"(bx-)?users?|.*\.user", "customers|members"),
    "items": (
        r"items?|movies?|(bx-)?books|products|.*\.item",
        r"articles|news|(.*_)?business|meta_.*|.*item2attributes",
    ),
    "train": (r"train(ing)?|.*\.train\.\w+", ".*train_full", _AROUND.format("train(ing)?|base")),
    "test": (r"test(ing)?|.*\.test\.\w+", _AROUND.format("test(ing)?")),
    "validation": (r"val|valid|validation|dev|.*\.valid\.\w+",),
    "ratings": (
        r"u\.data|(.*[-_])?ratings?|interactions|reviews|[^.]*\.inter",
        r"behaviou?rs|events|clicks|transactions|ratings?[-_].*|(.*_)?reviews?",
    ),
}
_PAPERWORK = (
    rf"(readme|licen[cs]e|{SIMULATED_MARK.lower()}).*|.*\.(md|html|pdf|py|ipynb|sh|pl|png|jpg)"
    r"|dataset[-_](info|dict|metadata)|(state|report)\.json|thumbs\.db|desktop\.ini"
)

Tables: TypeAlias = dict[PurePosixPath, File | PartFiles]


@dataclass(frozen=True, kw_only=True)
class Layout:
    parts: dict[str, object]
    """The file or frame for each of the parts above that the source has."""
    others: dict[str, File | PartFiles] = field(default_factory=dict)
    """Every other file that could hold data, by its name in the folder."""
    reading: Reading | None = None
    """What a path says of itself."""
    is_folder: bool = False
    has_given_test: bool = False

    @property
    def row_parts(self) -> dict[str, object]:
        return {part: self.parts[part] for part in ROW_PARTS if part in self.parts}

    @property
    def awaits_answers(self) -> bool:
        """Whether the folder has a test file and a sample submission, but no solution."""
        is_contest = any(is_named(SAMPLE_SUBMISSION, name) for name in self.others)
        is_open = "test" in self.parts and "solution" not in self.parts
        return is_contest and is_open and not self.has_given_test

    def files(self, *parts: str) -> dict[str, File | PartFiles]:
        found = map(self.parts.get, parts)
        return {file.name: file for file in found if isinstance(file, File | PartFiles)}

    def without(self, *parts: str) -> Self:
        """The layout with these parts among its other tables."""
        kept = {part: one for part, one in self.parts.items() if part not in parts}
        return replace(self, parts=kept, others=self.others | self.files(*parts))

    def describing(self, rows: Reading) -> Reading:
        """How the rows were read, with the name of their folder and of its files."""
        reading = rows.joined(self.reading or rows)
        if not (self.is_folder and self.reading):
            return reading
        form = f"{', '.join(self.files(*ROW_PARTS, 'users', 'items'))}; {reading.form}"
        return replace(reading, source=self.reading.source, form=form)


def arranged(source: object, settings: ReadSettings) -> Layout:
    """The layout with the user's own files in their places, and its main rows as `train`."""
    options = {part: getattr(settings, part, None) for part in ("users", "items", *ROW_PARTS)}
    given = {part: one for part, one in options.items() if one is not None}
    layout = _find_layout(source, given)
    parts, others = layout.parts | given, layout.others
    if "test" in given and (folder := _find_layout(given["test"], {})).is_folder:
        parts["test"] = folder.parts.get("ratings", folder.parts.get("train"))
        beside = folder.others | folder.files("users", "items")
        others = others | {f"test_{name}": file for name, file in beside.items()}
    if "validation" in parts and not parts.keys() & {"test", "solution"}:
        parts["test"] = parts.pop("validation")
    layout = replace(layout, parts=parts, others=others, has_given_test="test" in given)
    if parts.keys() >= {"train", "ratings"}:
        if isinstance(settings, SplitSettings) and parts.keys() & {"test", "solution"}:
            return layout.without("ratings")
        layout = layout.without("train", "validation", "test")
        parts = {part: one for part, one in layout.parts.items() if part != "solution"}
    main = parts.pop("ratings") if "ratings" in parts else parts["train"]
    return replace(layout, parts=parts | {"train": main})


def _find_layout(source: object, given: Mapping[str, object]) -> Layout:
    """Look into a path or a known name. A file or folder of that name wins over a download."""
    if not isinstance(source, str | os.PathLike):
        return Layout(parts={"ratings": source})
    path = Path(source).expanduser()
    reading = Reading(source=path.absolute().name)
    if str(source) in KNOWN and not path.exists():
        path, reading = fetch(str(source)), Reading(source=str(source), notes=(TERMS,))
    inside = contents(path)
    if inside is None:
        reading = replace(reading, simulated=path.with_name(SIMULATED_MARK).exists())
        return Layout(parts={"ratings": File(path)}, reading=reading)
    tables = {name: file for name, file in inside.items() if not is_named(_PAPERWORK, file.name)}
    paths = {
        Path(one).expanduser().resolve() for one in given.values() if isinstance(one, str | Path)
    }
    tables = _without_part_folders(
        {name: file for name, file in tables.items() if (path / name).resolve() not in paths}
    )
    home = _home(tables)
    # A competition's private folder, and all that lies outside its public one, is not published.
    published = {
        name: file
        for name, file in tables.items()
        if name.is_relative_to(home) and "private" not in name.relative_to(home).parts[:-1]
    }
    parts = _find_parts(path, tables, home, given)
    unclaimed = [name for name, file in tables.items() if file not in parts.values()]
    return Layout(
        parts=dict(parts),
        others={str(n.relative_to(home)): published[n] for n in unclaimed if n in published},
        reading=replace(
            reading,
            simulated=home / SIMULATED_MARK in inside,
            unused=tuple(str(name) for name in unclaimed if name not in published),
        ),
        is_folder=True,
    )


def is_named(pattern: str, name: str) -> bool:
    """Whether a file's name fits in lower case, with or without its usual endings."""
    stems = accumulate(_ENDINGS, lambda stem, end: re.sub(end, "", stem), initial=name.lower())
    return any(re.fullmatch(pattern, stem) for stem in stems)


def _without_part_folders(tables: Tables) -> Tables:
    """Name the files of `train/` and `dev/`, as MIND and EB-NeRD ship them, as if in one folder."""
    mains = [name for name in tables if is_named("|".join(_NAMES["ratings"]), name.name)]
    train, test = (
        [name for name in mains if is_named(_AROUND.format(words), name.parent.name)]
        for words in ("train(ing)?", "dev|val|valid|validation")
    )
    test = test or [name for name in mains if is_named(_AROUND.format("test"), name.parent.name)]
    if len(train) != 1 or len(test) != 1 or train == test:
        return tables
    prefixes = {train[0].parent: "", test[0].parent: "test_"}

    def renamed(name: PurePosixPath) -> PurePosixPath:
        if name in (train[0], test[0]):
            return name.parent.with_name("train" if name == train[0] else "test")
        is_moved = name.parent in prefixes
        return name.parent.with_name(prefixes[name.parent] + name.name) if is_moved else name

    return {renamed(name): file for name, file in tables.items()}


def _home(tables: Tables) -> PurePosixPath:
    """The top folder if it holds ratings, or else the only sub-folder that does."""
    pattern = "|".join((*_NAMES["ratings"], _NAMES["train"][0]))
    folders = {name.parent for name in tables if is_named(pattern, name.name or "ratings")}
    folders = folders or {name.parent for name in tables}
    return folders.pop() if len(folders) == 1 else PurePosixPath()


def _find_parts(
    folder: Path, tables: Tables, home: PurePosixPath, given: Mapping[str, object]
) -> dict[str, File | PartFiles]:
    if len(tables) == 1:
        return {"ratings": next(iter(tables.values()))}
    free = [name for name in tables if not is_named(SAMPLE_SUBMISSION, name.name)]
    found: dict[str, list[PurePosixPath]] = {}
    for part, patterns in _NAMES.items():
        near = [name for name in free if _may_hold(part, name.parent, home)]
        # The parts of a table that lie in the top folder have no name of their own.
        matches = ([n for n in near if is_named(p, n.name or "ratings")] for p in patterns)
        if names := next(filter(None, matches), None):
            found[part], free = names, [name for name in free if name not in names]
    left = [name for name in free if name.parent == home]
    if not found.keys() & {"ratings", "train"} and len(left) == 1:
        found["ratings"] = left
    if "ratings" in found and len(found.get("train", ())) > 1:
        # Several folds of the ratings, as in ML-100k: none of them is the split.
        found = {part: names for part, names in found.items() if part not in ("train", "test")}
    # A test file or a solution that an option overrides is still published, as a table.
    found = {part: names for part, names in found.items() if part not in given.keys() & ROW_PARTS}
    for part, names in found.items():
        if len(names) > 1:
            raise InputError(
                f"The {part} in {folder} could be {' or '.join(map(str, names))}. Give the ratings "
                "file itself, and the others with --test, --solution, --users and --items."
            )
    if not found.keys() & {"ratings", "train"}:
        listing = ", ".join(map(str, list(tables)[:10])) or "no tables"
        raise InputError(
            f"Cannot tell which file in {folder} holds the ratings: it has {listing}. Give the "
            "file itself, and any test part with --test; or name it ratings.csv."
        )
    return {part: tables[names[0]] for part, names in found.items()}


def _may_hold(part: str, folder: PurePosixPath, home: PurePosixPath) -> bool:
    """A solution may lie in a folder close by, but in `public/` it is no secret."""
    if part != "solution":
        return folder == home
    return len(folder.parts) <= len(home.parts) + 1 and folder.name != "public"
