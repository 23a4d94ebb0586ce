"""The files of a masking: the release, its settings, its report, and the key that stays apart."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from recleak.core.errors import InputError
from recleak.core.limits import MAX_MASKED_CELLS, row_limit
from recleak.core.output import Output, is_within, staged_together
from recleak.data.io.writing import write_csv
from recleak.data.loading import Source, load
from recleak.data.ratings import Ratings
from recleak.mask.description import Description, description_path
from recleak.privacy.cells import Cells
from recleak.privacy.keys.key import Key, is_key_file
from recleak.report.document import Report

_REPORT_FILES = ("report.html", "report.json")


@dataclass(frozen=True)
class Drafts:
    """Where to make each file that was asked for."""

    paths: dict[str, Path]

    def write(self, key: Key, rows: pl.DataFrame, about: Description, audit: Report | None) -> None:
        if path := self.paths.get("key"):
            path.touch(mode=0o600)
            path.write_bytes(key.to_bytes())
        if path := self.paths.get("release"):
            write_csv(rows, path)
            self.paths["settings"].write_text(about.model_dump_json(indent=2) + "\n")
        if audit is not None and _REPORT_FILES[0] in self.paths:
            for name, text in audit.files().items():
                self.paths[name].write_text(text, encoding="utf-8")


@dataclass(frozen=True)
class Targets:
    """In the order in which they reach the disk: no release appears before its key."""

    outputs: dict[str, Output]

    @classmethod
    def of(cls, key: object, out: object, report: object, *, overwrite: bool) -> Self:
        outputs = {} if key is None else {"key": Output(_path(key, "key"), overwrite=True)}
        if report is not None:
            folder = _path(report, "report")
            outputs |= {name: Output(folder / name, True, _no_key) for name in _REPORT_FILES}
        if out is not None:
            release = _path(out, "out")
            outputs["settings"] = Output(description_path(release), True, _no_key)
            outputs["release"] = Output(release, overwrite, _no_key)
            if key is not None:
                _require_apart(outputs["key"].path, release)
        return cls(outputs)

    @contextmanager
    def drafts(self, inputs: Collection[Path]) -> Iterator[Drafts]:
        """Runs that share a file take turns, so read the key inside this block."""
        with staged_together(*self.outputs.values(), inputs=inputs) as paths:
            yield Drafts(dict(zip(self.outputs, paths, strict=True)))

    def read_key(self) -> Key | None:
        output = self.outputs.get("key")
        return Key.read(output.path) if output and output.path.exists() else None


def published(release: Cells, pseudonyms: pl.Series | None, *, implicit: bool) -> pl.DataFrame:
    """The rows, with ids as enums: they become text only as each block is written."""
    names, rows = release.user_ids, np.arange(len(release), dtype=np.int32)
    if pseudonyms is not None:
        # In the order of the true ids, a row's place would tell whose it is.
        names, order = pseudonyms, pseudonyms.arg_sort().to_numpy()
        sizes = release.per_user[order]
        rows += np.repeat((release.starts[order] - sizes.cumsum() + sizes).astype(np.int32), sizes)
    columns: dict[str, object] = {
        "user": names.cast(pl.Enum(names.sort())).gather(release.user[rows]),
        "item": release.item_ids.cast(pl.Enum(release.item_ids)).gather(release.item[rows]),
    }
    values = release.liked.view(np.int8) if release.rating is None else release.rating
    return pl.DataFrame(columns if implicit else columns | {"rating": values[rows]})


def load_release(source: Source, **options: Any) -> Ratings:
    """Fakes make a release longer than the data that an audit would take."""
    with row_limit(MAX_MASKED_CELLS):
        return load(source, **options)


def _path(value: object, name: str) -> Path:
    if not isinstance(value, str | Path):
        raise InputError(f"{name} should be a path, not a {type(value).__name__}.")
    return Path(value)


@contextmanager
def _no_key(earlier: Path) -> Iterator[None]:
    if earlier.is_file() and is_key_file(earlier):
        raise InputError(f"{earlier} is a key, which nothing may replace. Choose another --out.")
    yield


def _require_apart(key: Path, out: Path) -> None:
    for folder in (out.parent, Path(os.path.realpath(out)).parent):
        spelt = Path(os.path.normpath(key.absolute()))
        is_inside = any(is_within(place, folder) for place in (key, *spelt.parents))
        if is_inside or any(is_within(key, link) for link in _links(folder)):
            raise InputError(
                f"Whoever has the key can undo the release, so it may not lie beside it, under "
                f"{folder.absolute()} or behind a link from there. Give --key and --out separate "
                "folders, such as --key secrets/mask.key --out release/masked.csv."
            )


def _links(folder: Path) -> Iterator[Path]:
    """Symbolic links, and files that have another name."""
    for root, folders, files in os.walk(folder):
        yield from (path for name in folders if (path := Path(root, name)).is_symlink())
        for path in (Path(root, name) for name in files):
            if path.is_symlink() or (path.is_file() and path.stat().st_nlink > 1):
                yield path
