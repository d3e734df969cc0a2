"""How the kernels are compiled. This is the only module that touches Numba's private parts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, typeof, types
from numba.extending import intrinsic

# Kernels check no bounds and allocate nothing, so they need no reference counts. Leaving out the wrappers
# that nobody calls shortens compilation.
_LEAN: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy", "_nrt": False}

inner = njit(no_cpython_wrapper=True, forceinline=True, **_LEAN)


def _stamp() -> str:
    """Numba's cache notices changes only in a kernel's own file, but kernels call those of other files."""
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
    def decorate(function: Any) -> Any:
        try:
            kernel = njit(cache=True, **_LEAN | options)(function)
        except RuntimeError:  # no folder can be written, so each process compiles for itself
            return njit(**_LEAN | options)(function)
        # No public call does either of these. Numba's own loading would first import all that compiling
        # needs, and SciPy, which takes longer than reading a model.
        kernel._cache._cache_file._version += _STAMP
        kernel._cache.load_overload = partial(_load, kernel._cache)
        return kernel

    return decorate


compiled = compiler(nogil=True)
compiled_with_gil = compiler()
# Sums may be reordered, which lets them use vector instructions.
compiled_for_vectors = compiler(nogil=True, fastmath={"reassoc", "nsz", "nnan", "ninf", "arcp"})


@intrinsic
def _put(_: Any, address: Any, value: Any) -> Any:
    def write(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        place = builder.inttoptr(arguments[0], context.get_data_type(value).as_pointer())
        context.pack_value(builder, value, arguments[1], place)

    return types.void(types.intp, value), write


@intrinsic
def bound(_: Any, address: Any, kind: Any) -> Any:
    """In a kernel: the values that `bind` was given."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = builder.inttoptr(arguments[0], context.get_data_type(signature.return_type).as_pointer())
        return context.unpack_value(builder, signature.return_type, place)

    return kind.instance_type(types.intp, kind), write


@compiled
def _keep(address: int, values: Any) -> None:
    _put(address, values)


def bind(kernel: Any, values: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """`kernel(address, kind, *arguments)` as a function of arguments of exactly the examples' types.

    It gets the values from `bound`. So Numba checks and converts them once: for dozens of arrays that takes
    longer than the kernel.
    """
    memory, kind = np.zeros(1024, np.int64), typeof(values)
    _keep(memory.ctypes.data, values)
    function = kernel.compile((types.intp, typeof(kind), *map(typeof, examples)))
    call = partial(function, memory.ctypes.data, kind)
    vars(call)["keeps alive"] = memory, values
    return call
