"""Decorators that compile kernels with Numba and cache them on disk.

A *kernel* is a compiled function. This is the only module that uses Numba's private API.
"""

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, typeof, types
from numba.extending import intrinsic

# Kernels allocate nothing, so they need no reference counting (`_nrt`). Leaving out unused wrappers shortens
# compilation.
_LEAN: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy", "_nrt": False}

# The decorator for a function that only kernels call. It is inlined into them.
inner = njit(no_cpython_wrapper=True, forceinline=True, **_LEAN)


def _stamp() -> str:
    """Return a hash of all source that kernels depend on. Numba's cache checks only a kernel's own file."""
    sources = {path: path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))}
    used = (
        code
        for path, code in sources.items()
        if path.parent.name in ("text", "runtime") or __name__.encode() in code
    )
    return sha256(b"".join(used)).hexdigest()


_STAMP = _stamp()


def _load(cache: Any, signature: Any, context: Any) -> Any:
    with cache._guard_against_spurious_io_errors():
        return cache._load_overload(signature, context)


def compiler(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that compiles with these Numba options, and caches the result if it can."""

    def decorate(function: Any) -> Any:
        try:
            kernel = njit(cache=True, **_LEAN | options)(function)
        except RuntimeError:  # No cache folder can be written, so each process compiles for itself.
            return njit(**_LEAN | options)(function)
        # Numba has no public way to extend its cache key, or to load a kernel without first importing its
        # compiler and SciPy, which takes longer than reading a model.
        kernel._cache._cache_file._version += _STAMP
        kernel._cache.load_overload = partial(_load, kernel._cache)
        return kernel

    return decorate


compiled = compiler(nogil=True)  # For a kernel that Python calls.
compiled_with_gil = compiler()  # For one that reads Python objects.
# For one whose floating-point sums may be reordered, which lets them be vectorised.
compiled_for_vectors = compiler(nogil=True, fastmath={"reassoc", "nsz", "nnan", "ninf", "arcp"})


@intrinsic
def _put(_: Any, address: Any, value: Any) -> Any:
    """Write a value to memory, in Numba's native layout."""

    def write(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        place = builder.inttoptr(arguments[0], context.get_data_type(value).as_pointer())
        context.pack_value(builder, value, arguments[1], place)

    return types.void(types.intp, value), write


@intrinsic
def bound(_: Any, address: Any, kind: Any) -> Any:
    """Inside a kernel, return the values that were given to `bind`."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = builder.inttoptr(arguments[0], context.get_data_type(signature.return_type).as_pointer())
        return context.unpack_value(builder, signature.return_type, place)

    return kind.instance_type(types.intp, kind), write


@compiled
def _keep(address: int, values: Any) -> None:
    _put(address, values)


def bind(kernel: Any, values: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """Fix some arguments of a kernel, as `functools.partial` would, but convert them only once.

    Numba checks and unboxes every argument on every call, and for a model's dozens of arrays that takes
    longer than scoring a text. So `values` are written to memory here, in native form.

    The kernel's first two parameters must be `address` and `kind`, and it gets the values from
    `bound(address, kind)`. The returned function takes the remaining arguments, which must have exactly the
    types of `examples`.
    """
    memory, kind = np.zeros(1024, np.int64), typeof(values)
    _keep(memory.ctypes.data, values)
    function = kernel.compile((types.intp, typeof(kind), *map(typeof, examples)))
    call = partial(function, memory.ctypes.data, kind)
    vars(call)["keeps alive"] = memory, values
    return call
