"""Progress of long work: silent until somebody listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias

Advance: TypeAlias = Callable[[int], None]
Listener: TypeAlias = Callable[[str, int | None], AbstractContextManager[Advance]]


def silent(label: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda steps: None)


_listener: ContextVar[Listener] = ContextVar("listener", default=silent)


def task(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce work of `total` steps. The context gives a function to call with the steps done."""
    return _listener.get()(label, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the tasks announced inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
