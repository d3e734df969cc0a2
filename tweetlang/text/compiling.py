"""How the kernels are compiled. This is the only module that touches Numba's private parts."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba import njit, typeof

# Kernels check no bounds and allocate nothing, so they need no reference counts. Leaving out the wrappers
# that nobody calls shortens compilation.
_LEAN: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy", "_nrt": False}

inner = njit(no_cpython_wrapper=True, forceinline=True, **_LEAN)


def _stamp() -> str:
    """Numba's cache notices changes only in a kernel's own file, but kernels call those of other files."""
    sources = {path: path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))}
    used = (code for path, code in sources.items() if path.parent.name == "text" or __name__.encode() in code)
    return sha256(b"".join(used)).hexdigest()


_STAMP = _stamp()


def _load(cache: Any, signature: Any, context: Any) -> Any:
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def compiler(**options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        kernel = njit(**_LEAN | options)(function)
        with suppress(RuntimeError):  # no folder can be written, so each process compiles for itself
            kernel.enable_caching()
            kernel._cache._cache_file._version += _STAMP
            # Numba's own would first import all that compiling needs, which is a quarter of a start.
            kernel._cache.load_overload = partial(_load, kernel._cache)
        return kernel

    return decorate


compiled = compiler(nogil=True)
compiled_with_gil = compiler()
# Sums may be reordered, which lets them use vector instructions.
compiled_for_vectors = compiler(nogil=True, fastmath={"reassoc", "nsz", "nnan", "ninf", "arcp"})


def bind(kernel: Any, *example: Any) -> Callable[..., Any]:
    """The kernel without the check of its arguments' types, which must always be those of the example."""
    return kernel.compile(tuple(map(typeof, example)))
