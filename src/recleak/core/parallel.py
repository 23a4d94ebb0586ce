"""Run independent units of work on local cores or on a Dask cluster."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, TypeVar

from threadpoolctl import ThreadpoolController

from recleak.core import progress
from recleak.core.errors import InputError, RecleakError

if TYPE_CHECKING:
    from distributed import Client, Future

Unit = TypeVar("Unit")
Result = TypeVar("Result")

_CONNECT_SECONDS = 3
# A nanny restarts a dead worker within seconds, so a cluster that stays empty this long is gone.
_EMPTY_CLUSTER_SECONDS = 15
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "POLARS_MAX_THREADS",
)


@dataclass(frozen=True)
class _Workers:
    jobs: int | None = None
    cluster: "Client | None" = None


_workers: ContextVar[_Workers | None] = ContextVar("workers", default=None)


def limit_threads(jobs: int) -> None:
    """Cap the threads of libraries that load from now on. Polars can be capped in no other way."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(jobs)))


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the work inside the block on `jobs` cores (default: all), or on a Dask cluster.

    `scheduler` is the address of that cluster's scheduler.

    Polars sizes its threads once, on import, so it follows `jobs` only if it first loads here.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs should be at least 1, not {jobs}.")
    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(_connect(scheduler))
        if jobs is not None:
            stack.callback(_restore, {name: os.environ.get(name) for name in _THREAD_VARIABLES})
            limit_threads(jobs)
            stack.enter_context(_threads(jobs))
        stack.callback(_workers.reset, _workers.set(_Workers(jobs, cluster)))
        yield


def parallel_map(
    work: Callable[[Unit], Result], units: Iterable[Unit], *, label: str, local: bool = False
) -> list[Result]:
    """Apply `work` to each unit and return the results in order.

    Local workers are threads, so the work should spend its time in NumPy, SciPy or a kernel.
    A cluster pickles `work` and may run a unit twice, so it must be pure and carry its own seed.
    `local` work stays on this machine's threads, as where it shares large arrays or holds a secret.
    """
    todo, run, results = list(units), partial(_run_alone, work), []
    chosen = _workers.get() or _Workers()
    with progress.task(label, len(todo)) as advance, one_thread(), ExitStack() as stack:
        done: Iterator[Result]
        if chosen.cluster is not None and not local:
            done = stack.enter_context(closing(_on_cluster(chosen.cluster, run, todo)))
        elif chosen.jobs == 1:
            done = map(run, todo)
        else:
            # joblib counts the cores that affinity and a container's quota leave us.
            from joblib import cpu_count

            pool = ThreadPoolExecutor(chosen.jobs or cpu_count())
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)
            done = pool.map(run, todo)
        for result in done:
            results.append(result)
            advance(1)
    return results


@contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Do `work` on a spare core while the block runs. The context's value waits for its result."""
    chosen = _workers.get() or _Workers()
    if chosen.jobs == 1 or chosen.cluster is not None:
        yield work
        return
    pool = ThreadPoolExecutor(1)
    try:
        yield pool.submit(copy_context().run, work).result
    finally:
        pool.shutdown(wait=False)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep the numerical libraries to one thread, as a block or a decorator.

    Threaded sums round differently, and results must not depend on the number of cores.
    """
    with _threads(1):
        yield


def _run_alone(work: Callable[[Unit], Result], unit: Unit) -> Result:
    with one_thread(), progress.listening(progress.silent), ExitStack() as stack:
        stack.callback(_workers.reset, _workers.set(_Workers(jobs=1)))
        return work(unit)


def _threads(limit: int) -> AbstractContextManager[object]:
    capped: AbstractContextManager[object] = _thread_pools(len(sys.modules)).limit(limits=limit)
    return capped


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def _restore(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            del os.environ[name]
        else:
            os.environ[name] = value


@contextmanager
def _connect(scheduler: str) -> Iterator["Client"]:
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
        yield client


def _on_cluster(
    client: "Client", work: Callable[[Unit], Result], units: list[Unit]
) -> Generator[Result, None, None]:
    from distributed import KilledWorker

    futures = client.map(work, units, pure=False)
    try:
        for future in futures:
            yield _result(future, client)
    except (KilledWorker, CancelledError) as error:
        raise RecleakError(f"The Dask cluster failed: {error}") from None
    finally:
        for future in futures:
            future.release()


def _result(future: "Future[Result]", client: "Client") -> Result:
    empty_seconds = 0
    while empty_seconds < _EMPTY_CLUSTER_SECONDS:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if future.status == "error":
                raise
            empty_seconds = 0 if client.nthreads() else empty_seconds + 1
    raise RecleakError("Every worker of the Dask cluster has died. Start some, and run again.")
