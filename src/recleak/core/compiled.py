"""Numba with the project's options. Import modules of kernels late: Numba is slow to load."""

import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba.extending import is_jitted

P = ParamSpec("P")
R = TypeVar("R")


def kernel(
    function: Callable[P, R], *, inline: bool = False, vector: bool = False
) -> Callable[P, R]:
    """Compile a loop, cache it on disk, and let it run beside other threads.

    `vector` lets sums be reordered and leaves division unchecked, as vector instructions need.

    Numba renews a cache only when the kernel's own file changes, though it compiles in the kernels
    and constants of other files. So the name that it caches under ends in a digest of those.
    Import them by name: what a kernel reaches through a module, as in `module.NAME`, is not seen.
    """
    digest = hashlib.blake2b(b"".join(_compiled_in(function)), digest_size=6).hexdigest()
    function.__qualname__ = f"{function.__name__}_{digest}"
    compiled = numba.njit(
        nogil=True,
        inline="always" if inline else "never",
        fastmath={"reassoc", "contract"} if vector else False,
        error_model="numpy" if vector else "python",
    )(function)
    # With no writable cache folder, each process compiles for itself.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast("Callable[P, R]", compiled)


def _compiled_in(function: Callable[P, R]) -> Iterator[bytes]:
    """The constants and foreign kernels in a function's module. A kernel's name covers its own."""
    for value in function.__globals__.values():
        if isinstance(value, int | float | np.number | np.ndarray):
            yield pickle.dumps(value)
        elif isinstance(value, tuple):
            yield repr(value).encode()
        elif is_jitted(value) and value.py_func.__module__ != function.__module__:
            yield value.py_func.__qualname__.encode()
            yield Path(inspect.getfile(value.py_func)).read_bytes()
