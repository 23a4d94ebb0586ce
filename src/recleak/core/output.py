"""Outputs that appear whole or not at all, and never in place of an input."""

import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from recleak.core.errors import InputError


def check_target(target: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a target that would destroy something. Call it before long work, to fail early."""
    if not target.exists():
        require_folder(target.parent)
        return
    if target.samefile("."):
        raise InputError("The current folder cannot be replaced. Name a folder inside it.")
    for source in inputs:
        if source.resolve().is_relative_to(target.resolve()):
            raise InputError(f"Writing {target} would overwrite the input {source}.")
    is_empty_folder = target.is_dir() and not any(target.iterdir())
    if not overwrite and not is_empty_folder:
        raise InputError(f"{target} already exists. Choose another --out, or add --overwrite.")


def require_folder(folder: Path) -> None:
    """Refuse a path that is no folder and cannot become one."""
    for place in (folder, *folder.parents):
        if place.is_file() or (place.is_symlink() and not place.exists()):
            raise InputError(f"Cannot write into {folder}: {place} is not a folder.")


@contextmanager
def staged(target: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Give a path at which to make a file or folder; it becomes `target` if all goes well."""
    check_target(target, overwrite=overwrite, inputs=inputs)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".recleak-", dir=target.parent) as scratch:
            draft = Path(scratch, "draft")
            yield draft
            check_target(target, overwrite=overwrite)
            _put_in_place(draft, target, aside=Path(scratch, "replaced"))
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}.") from None


def write_texts(folder: Path, texts: Mapping[str, str], *, inputs: Collection[Path] = ()) -> None:
    """Write or replace some files of a folder. None is touched until all are ready."""
    with ExitStack() as drafts:
        for name, text in texts.items():
            draft = drafts.enter_context(staged(folder / name, overwrite=True, inputs=inputs))
            draft.write_text(text, encoding="utf-8")


def _put_in_place(draft: Path, target: Path, *, aside: Path) -> None:
    if not (draft.is_dir() and target.is_dir()):
        draft.replace(target)
        return
    for entry in target.rglob("*"):
        if not (draft / entry.relative_to(target)).exists():
            raise InputError(f"Replacing {target} would delete {entry}. Choose another --out.")
    target.rename(aside)
    try:
        draft.rename(target)
    except BaseException:
        aside.rename(target)
        raise
