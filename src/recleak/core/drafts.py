"""An output's draft, in a locked folder beside it, and the swap that puts it in place."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

_PREFIX = ".recleak-"


@dataclass(frozen=True)
class Draft:
    """What will become `target`, and room for the earlier output while the two change places."""

    target: Path
    scratch: Path

    @property
    def path(self) -> Path:
        return self.scratch / "draft" / self.target.name

    @property
    def earlier(self) -> Path:
        return self.scratch / "earlier" / self.target.name

    def sync(self) -> None:
        for entry in (*self.path.rglob("*"), self.path):
            _sync(entry)


@contextmanager
def drafting(target: Path) -> Iterator[Draft]:
    """Wait for other writers of `target`, and clear what killed runs left beside it."""
    scratch = target.with_name(_PREFIX + hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16])
    with ExitStack() as stack:
        for folder in reversed(target.parents):
            if not folder.exists():
                folder.mkdir(exist_ok=True)
                stack.callback(_remove_if_empty, folder)
                _sync(folder.parent)
        for other in set(target.parent.glob(_PREFIX + "*/draft")) - {scratch / "draft"}:
            # A run that is still alive holds its lock, and filelock's Timeout is an OSError.
            with suppress(OSError), _held(other.parent, wait=False):
                pass
        stack.enter_context(_held(scratch, wait=True))
        draft = Draft(target, scratch)
        draft.path.parent.mkdir(mode=0o700)
        draft.earlier.parent.mkdir(mode=0o700)
        yield draft


def put_in_place(drafts: Sequence[Draft]) -> None:
    """Move each draft to its target, durably and in order. A failure moves them all back."""
    with ExitStack() as undo:
        for draft in drafts:
            if draft.target.is_dir():
                draft.target.rename(draft.earlier)
            elif draft.target.exists() and draft is not drafts[-1]:
                # A copy, so that a reader never finds the file missing.
                shutil.copy2(draft.target, draft.earlier)
            draft.path.replace(draft.target)
            if draft is not drafts[-1]:
                undo.callback(draft.target.replace, draft.path)
            _sync(draft.target.parent)
        undo.pop_all()


@contextmanager
def _held(scratch: Path, *, wait: bool) -> Iterator[None]:
    """Lock a scratch folder, which is empty on entry and gone on exit."""
    with ExitStack() as stack:
        stack.callback(_remove_if_empty, scratch)
        stack.enter_context(_lock(scratch / "lock", wait=wait))
        stack.callback(_remove_lock, scratch / "lock")
        stack.callback(_clear, scratch)
        _clear(scratch)
        yield


def _lock(path: Path, *, wait: bool) -> AbstractContextManager[object]:
    while True:
        # The run before us may remove the folder while we make it, or before we take the lock.
        with suppress(FileNotFoundError, FileExistsError):
            path.parent.mkdir(exist_ok=True)
            return FileLock(path).acquire(blocking=wait)


def _remove_lock(path: Path) -> None:
    # Windows refuses to remove an open file, and there filelock removes it on release.
    with suppress(PermissionError):
        path.unlink()


def _clear(scratch: Path) -> None:
    """Delete the draft, and bring back an earlier output whose place is empty."""
    for earlier in scratch.glob("earlier/*"):
        if not os.path.lexists(place := scratch.parent / earlier.name):
            earlier.rename(place)
    for name in ("earlier", "draft"):
        shutil.rmtree(scratch / name, ignore_errors=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _sync(path: Path) -> None:
    if path.is_dir() and os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
