"""Numba kernels, compiled when their module is imported so that no request ever compiles."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(signature: str, *, fastmath: set[str] | None = None) -> Callable[[Function], Function]:
    """Compile for one signature, cached on disk.

    It releases the GIL, or a pass over a million tuning rows would hold up every prediction.
    """
    decorator: Callable[[Function], Function] = numba.njit(
        signature, cache=True, nogil=True, error_model="numpy", fastmath=fastmath or False
    )
    return decorator


def inline(function: Function) -> Function:
    """A helper that is compiled into the kernels that call it."""
    helper: Function = numba.njit(inline="always", error_model="numpy")(function)
    return helper
