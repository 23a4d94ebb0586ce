"""Outputs that appear whole or not at all, and never in place of an input."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from recleak.core.drafts import Draft, drafting, put_in_place
from recleak.core.errors import InputError


def _no_guard(earlier: Path) -> AbstractContextManager[None]:
    return nullcontext()


@dataclass(frozen=True)
class Output:
    """A file or folder to write. A link is followed.

    `guard` is given the earlier output that would be replaced, and raises `InputError` if that must
    stay. It is entered before the work and again around the swap, so it can hold a lock. For a
    folder it may give the files that can go; by default, those can that are written again.
    """

    path: Path
    overwrite: bool = False
    guard: Callable[[Path], AbstractContextManager[Collection[Path] | None]] = _no_guard

    def check(self, inputs: Collection[Path] = ()) -> Path:
        """Refuse to destroy anything, and give the real path. Call it early, before long work."""
        with _cleared(self, inputs) as target:
            return target


def require_folder(folder: Path) -> None:
    """Refuse a path that is no folder and cannot become one."""
    real = _real(folder)
    for place in (real, *real.parents):
        if os.path.lexists(place) and not place.is_dir():
            raise InputError(f"Cannot write into {folder}: {place} is not a folder.")


def is_within(path: Path, place: Path) -> bool:
    """Whether `path` is `place` or lies under it, however either is spelt or linked."""
    path, place = _real(path), _real(place)
    if not place.exists():
        return path.is_relative_to(place)
    return any(step.exists() and step.samefile(place) for step in (path, *path.parents))


@contextmanager
def staged_together(*outputs: Output, inputs: Collection[Path] = ()) -> Iterator[list[Path]]:
    """Give a path at which to make each output. All are put in place if all goes well, or none.

    They reach the disk in the order given. An output that the block does not make stays as it was.
    Another run that writes one of them waits for the block, so it is safe to read and renew a file.
    """
    try:
        targets = [output.check(inputs) for output in outputs]
        _require_apart(targets)
        with ExitStack() as stack:
            # Locks that are always taken in one order cannot deadlock.
            drafts = {target: stack.enter_context(drafting(target)) for target in sorted(targets)}
            yield [drafts[target].path for target in targets]
            made = [drafts[target] for target in targets if drafts[target].path.exists()]
            for draft in made:
                draft.sync()
            for output, target in zip(outputs, targets, strict=True):
                if drafts[target] in made:
                    stack.enter_context(_cleared(output, inputs, drafts[target]))
            put_in_place(made)
    except OSError as error:
        names = " and ".join(str(output.path) for output in outputs)
        raise InputError(f"Cannot write {names}: {error.strerror or error}.") from None


def write_texts(folder: Path, texts: Mapping[str, str], *, inputs: Collection[Path] = ()) -> None:
    """Write or replace some files of a folder, all or none."""
    outputs = [Output(folder / name, overwrite=True) for name in texts]
    with staged_together(*outputs, inputs=inputs) as drafts:
        for draft, text in zip(drafts, texts.values(), strict=True):
            draft.write_text(text, encoding="utf-8")


@contextmanager
def _cleared(
    output: Output, inputs: Collection[Path], draft: Draft | None = None
) -> Iterator[Path]:
    target = _real(output.path) if draft is None else draft.target
    require_folder(target.parent)
    if is_within(Path.cwd(), target):
        raise InputError("The current folder cannot be replaced. Name a folder inside it.")
    for source in inputs:
        if is_within(source, target):
            raise InputError(f"Writing {output.path} would overwrite the input {source}.")
    if os.path.lexists(target) and not (target.is_file() or target.is_dir()):
        raise InputError(f"Cannot write {output.path}: it is neither a file nor a folder.")
    is_taken = target.is_file() or (target.is_dir() and any(target.iterdir()))
    if is_taken and not output.overwrite:
        raise InputError(f"{output.path} already exists. Choose another --out, or add --overwrite.")
    with output.guard(target) if is_taken else nullcontext() as own_files:
        if draft is not None and target.exists():
            _require_same_kind(draft)
            if own_files is None:
                own_files = [target / new.relative_to(draft.path) for new in draft.path.rglob("*")]
        if own_files is not None:
            _require_nothing_else(target, own_files)
        yield target


def _require_same_kind(draft: Draft) -> None:
    target = draft.target
    if target.is_dir() != draft.path.is_dir():
        raise InputError(
            f"Cannot write {target}: it is a {'folder' if target.is_dir() else 'file'}."
        )


def _require_nothing_else(target: Path, own_files: Collection[Path]) -> None:
    own = {*own_files, *(folder for file in own_files for folder in file.parents)}
    for entry in target.rglob("*"):
        if entry not in own:
            raise InputError(f"Replacing {target} would delete {entry}. Choose another --out.")


def _require_apart(targets: Sequence[Path]) -> None:
    for place, first in enumerate(targets):
        for second in targets[:place]:
            if is_within(first, second) or is_within(second, first):
                raise InputError(f"{first} and {second} would overwrite each other.")


def _real(path: Path) -> Path:
    # Unlike Path.resolve, this does not raise on a loop of links.
    return Path(os.path.realpath(path))
