"""Run independent units of work on local cores or on a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from recleak.core import progress
from recleak.core.errors import InputError

Unit = TypeVar("Unit")
Result = TypeVar("Result")

_CONNECT_SECONDS = 3


@dataclass(frozen=True)
class _Workers:
    jobs: int | None = None
    cluster: Executor | None = None


_workers: ContextVar[_Workers | None] = ContextVar("workers", default=None)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the work inside the block on `jobs` cores (default: all), or on a Dask cluster."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs should be at least 1, not {jobs}.")
    with _cluster(scheduler) as cluster:
        token = _workers.set(_Workers(jobs, cluster))
        try:
            yield
        finally:
            _workers.reset(token)


def parallel_map(
    work: Callable[[Unit], Result], units: Iterable[Unit], *, label: str
) -> list[Result]:
    """Apply `work` to each unit and return the results in order.

    Local workers are threads, so the work should spend its time in NumPy, SciPy or a kernel.
    A cluster pickles `work` and may run a unit twice, so it must be pure and carry its own seed.
    """
    todo = list(units)
    results = []
    with progress.task(label, len(todo)) as advance, _one_thread(), _mapper() as mapper:
        for result in mapper(partial(_run_alone, work), todo):
            results.append(result)
            advance(1)
    return results


def _run_alone(work: Callable[[Unit], Result], unit: Unit) -> Result:
    # Threaded sums round differently, so one thread a unit keeps results equal on any workers.
    with _one_thread(), workers(jobs=1), progress.listening(progress.silent):
        return work(unit)


def _one_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=1)
    return limit


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


@contextmanager
def _mapper() -> Iterator[Callable[[Callable[[Unit], Result], list[Unit]], Iterator[Result]]]:
    chosen = _workers.get() or _Workers()
    if chosen.cluster is not None:
        yield chosen.cluster.map
    elif chosen.jobs == 1:
        yield map
    else:
        pool = ThreadPoolExecutor(chosen.jobs or os.cpu_count())
        try:
            yield pool.map
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster(scheduler: str | None) -> Iterator[Executor | None]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs the dask extra: pip install '.[dask]'.") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {scheduler} has no workers. Start some first.")
        yield client.get_executor(pure=False)
