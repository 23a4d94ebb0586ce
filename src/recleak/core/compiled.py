"""Numba with the project's options. Import modules of kernels late: Numba is slow to load."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a loop, cache it on disk, and let it run beside other threads."""
    return cast("Callable[P, R]", numba.njit(cache=True, nogil=True)(function))
