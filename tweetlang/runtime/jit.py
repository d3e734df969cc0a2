"""Decorators that compile functions with Numba and cache them on disk, and helpers for such functions.

A compiled function is called a *kernel* throughout the project. This is the only module that uses Numba's
private API, which it does for two purposes:

- Caching. A cached kernel must be recompiled when a function that it calls changes, must load quickly, and
  must be safe to write from several processes. Numba's own cache does none of these.
- Cheap calls. `bind` and `bind_as_builtin` hand a model's arrays to a kernel once, and not on every call.
"""

from collections.abc import Callable
from ctypes import PYFUNCTYPE, c_char_p, c_void_p, py_object, pythonapi
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numba import njit, typeof, types
from numba.extending import intrinsic

# Short names for Numba's casts. Kernels write `array[u64(at)]`, because an unsigned index needs no check for
# being negative, and `f32(0)`, because a plain Python number would widen the arithmetic to 64 bits.
f32, i16, u32, u64 = types.float32, types.int16, types.uint32, types.uint64

# Kernels allocate nothing, so they need no reference counting (`_nrt`). Leaving out unused wrappers shortens
# compilation.
_LEAN: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy", "_nrt": False}

# The decorator for a function that only kernels call. It is inlined into them.
inner = njit(no_cpython_wrapper=True, forceinline=True, **_LEAN)


def _stamp() -> str:
    """Return a hash of all source that kernels depend on. Numba's cache checks only a kernel's own file."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    sources = ((path.parent.name, path.read_bytes()) for path in paths)
    # That is all of `text` and `runtime`, and any other file that mentions this module by name.
    used = (code for package, code in sources if package in ("text", "runtime") or __name__.encode() in code)
    return sha256(b"".join(used)).hexdigest()


_STAMP = _stamp()


def _load(store: Any, signature: Any, context: Any) -> Any:
    """Load a kernel from the cache, as Numba does, but without first setting up its compiler."""
    with store._guard_against_spurious_io_errors():
        return store._load_overload(signature, context)


def _save(file: Any, key: Any, parts: tuple[Any, ...]) -> None:
    """Save one compiled version of a kernel, in a file that is named after its argument types and processor.

    Numba numbers a kernel's files and takes the first free number, so two processes that compile for
    different types at the same time could pick the same file. With these names, they can at worst overwrite
    each other's entry in the cache's index, and that version is then compiled again.
    """
    name = file._data_name(crc32(repr(key[:2]).encode()))
    # The last part lists the Python environments of the functions that the kernel calls. Only code that uses
    # Python objects needs those, and loading them would import much of Numba's compiler.
    file._save_data(name, (*parts[:-1], ()))
    file._save_index(file._load_index() | {key: name})


def _compiler(**options: Any) -> Callable[[Any], Any]:
    """Return a decorator that compiles with these Numba options, and caches the result if it can."""

    def decorate(function: Any) -> Any:
        try:
            kernel = njit(cache=True, **_LEAN | options)(function)
        except RuntimeError:  # No cache folder can be written, so each process compiles for itself.
            return njit(**_LEAN | options)(function)
        # Numba has no public way to extend its cache key, or to load a kernel without first importing its
        # compiler and SciPy, which takes longer than reading a model.
        cache, file = kernel._cache, kernel._cache._cache_file
        file._version += _STAMP
        cache.load_overload, file.save = partial(_load, cache), partial(_save, file)
        return kernel

    return decorate


compiled = _compiler(nogil=True)  # For a kernel that Python calls.
compiled_with_gil = _compiler()  # For one that reads Python objects.
compiled_as_builtin = _compiler(no_cfunc_wrapper=False)  # For one that is given to `bind_as_builtin`.
# For one whose floating-point sums may be reordered, which lets them be vectorised.
compiled_for_vectors = _compiler(nogil=True, fastmath={"reassoc", "nsz", "nnan", "ninf", "arcp"})

# Parts of Python's C API. `_METH_O` is the calling convention of a built-in function with one argument.
address_in: Any = types.ExternalFunction("PyByteArray_AsString", types.intp(types.intp))
_new_builtin = PYFUNCTYPE(py_object, c_void_p, py_object, c_void_p)(("PyCFunction_NewEx", pythonapi))
_METH_O = 8


@intrinsic
def _put(_: Any, address: Any, value: Any) -> Any:
    """Write a value to memory, in Numba's native layout."""

    def write(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        place = builder.inttoptr(arguments[0], context.get_data_type(value).as_pointer())
        context.pack_value(builder, value, arguments[1], place)

    return types.void(types.intp, value), write


@intrinsic
def bound(_: Any, address: Any, kind: Any) -> Any:
    """Inside a kernel, return the values that `bind` stored at `address`. `kind` is their Numba type."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = builder.inttoptr(arguments[0], context.get_data_type(signature.return_type).as_pointer())
        return context.unpack_value(builder, signature.return_type, place)

    return kind.instance_type(types.intp, kind), write


@intrinsic
def boxed(_: Any, value: Any) -> Any:
    """Convert numbers, a tuple of them or None to a new Python object, and return its address."""

    def write(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        made = context.get_python_api(builder).from_native_value(value, arguments[0])
        return builder.ptrtoint(made, context.get_value_type(types.intp))

    return types.intp(value), write


@compiled
def _write(address: int, values: Any) -> None:
    """Let Python call `_put`, which as an intrinsic can be called only from a kernel."""
    _put(address, values)


class _Bound(bytearray):
    """Memory that holds a tuple of values in Numba's native form. It keeps their arrays alive."""

    def __init__(self, values: tuple[Any, ...]) -> None:
        super().__init__(8192)
        self.values, self.kind, self.address = values, typeof(values), np.frombuffer(self).ctypes.data
        _write(self.address, values)


def bind(kernel: Any, values: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """Fix some arguments of a kernel, as `functools.partial` would, but convert them only once.

    Numba checks and unboxes every argument on every call, and for a model's dozens of arrays that takes
    longer than scoring a text. So `values` are written to memory here, in native form.

    The kernel's first two parameters must be `address` and `kind`, and it gets the values from
    `bound(address, kind)`. The returned function takes the remaining arguments, which must have exactly the
    types of `examples`.
    """
    memory = _Bound(values)
    function = kernel.compile((types.intp, typeof(memory.kind), *map(typeof, examples)))
    call = partial(function, memory.address, memory.kind)
    vars(call)["keeps alive"] = memory
    return call


def bind_as_builtin(kernel: Any, values: tuple[Any, ...]) -> Callable[[Any], Any]:
    """Make a kernel into a built-in Python function of one argument, with `values` bound as in `bind`.

    Python then calls it without Numba's wrapper, which would add a sixth to the time for one text. The kernel
    must be `compiled_as_builtin`, and take `(owner, argument, kind)`. It gets the address of the values from
    `address_in(owner)` and the argument as its `id`, and returns the result of `boxed`.
    """
    memory = _Bound(values)
    kernel.compile(signature := (types.intp, types.intp, typeof(memory.kind)))
    result = kernel.overloads[signature]
    function = result.library.get_pointer_to_function(result.fndesc.llvm_cfunc_wrapper_name)
    # These are the fields of a `PyMethodDef` in Python's C API: the name, code, flags and docstring. Python
    # does not copy that definition, so the function's owner must keep it alive.
    fields: tuple[Any, ...] = b"kernel", function, _METH_O, None
    vars(memory)["definition"] = definition = (c_char_p * 4)(*fields)
    return _new_builtin(definition, memory, None)
