"""SIMD operations for the kernels, as Numba intrinsics that emit portable LLVM vector instructions.

A *block* is a vector of `BLOCK` numbers that stays in registers. The operators `+`, `-` and `*` take a block
on the left, and a block or a number on the right. Scoring is twice as fast with these as with plain Numba
loops.
"""

import operator
from math import log
from mmap import ACCESS_COPY, mmap
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from tweetlang.runtime.jit import inner

BLOCK = 32  # The numbers in a block.
BUCKET = 8  # The keys in a bucket of a hash index, which are compared at once.
_POWERS_OF_TWO = (0.07706690, 0.22764498, 0.69511678, 1.0)  # A polynomial for 2**x, for x from 0 to 1.
_I8, _I16, _I32, _I64, _FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


class _Block(types.Type):
    """The Numba type of a block of `item`."""

    def __init__(self, item: Any) -> None:
        self.item, self.is_float = item, item == types.float32
        self.vector = ir.VectorType(_FLOAT if self.is_float else ir.IntType(item.bitwidth), BLOCK)
        self.suffix = f"v{BLOCK}{'f' if self.is_float else 'i'}{item.bitwidth}"
        super().__init__(f"tweetlang.block[{item}]")


@register_model(_Block)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Block) -> None:
        super().__init__(manager, kind, kind.vector)


_FLOATS = _Block(types.float32)


def _each(value: Any, kind: Any = _FLOAT) -> Any:
    """Return a constant vector with this value in every lane."""
    return ir.Constant(ir.VectorType(kind, BLOCK), [value] * BLOCK)


def aligned(shape: Any, dtype: Any) -> NDArray[Any]:
    """Return page-aligned zeros, so that no row or bucket straddles two cache lines.

    NumPy's allocator would ask for huge pages, with which lookups measured a tenth slower in a virtual
    machine.
    """
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, mmap(-1, size + 1, access=ACCESS_COPY))


class Writer:
    """Emits the LLVM instructions for one call of an intrinsic. Its arguments are given by position."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.ir, self.kinds, self.arguments = context, builder, signature.args, arguments

    def address(self, array: int, kind: Any, at: int | None = None, skip: int = 0) -> Any:
        """Return a pointer of type `kind` to element `at + skip` of an array."""
        data = self.context.make_array(self.kinds[array])(self.context, self.ir, self.arguments[array]).data
        index = (
            _I64(0)
            if at is None
            else self.context.cast(self.ir, self.arguments[at], self.kinds[at], types.int64)
        )
        return self.ir.bitcast(self.ir.gep(data, [self.ir.add(index, _I64(skip))]), kind.as_pointer())

    def load(self, array: int, item: Any, count: int, at: int | None = None, skip: int = 0) -> Any:
        return self.ir.load(self.address(array, ir.VectorType(item, count), at, skip), align=1)

    def repeat(self, value: Any, count: int) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, count), None)
        first = self.ir.insert_element(empty, value, _I32(0))
        return self.ir.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_I32, count), None))

    def blocks(self, kind: _Block) -> list[Any]:
        """Return the arguments as blocks, broadcasting any that is a number."""
        return [
            value
            if isinstance(own, _Block)
            else self.repeat(self.context.cast(self.ir, value, own, kind.item), BLOCK)
            for value, own in zip(self.arguments, self.kinds, strict=True)
        ]

    def call(self, name: str, returns: Any, *arguments: Any, fast: tuple[str, ...] = ()) -> Any:
        """Call the LLVM intrinsic with this name."""
        kind = ir.FunctionType(returns, [each.type for each in arguments])
        return self.ir.call(
            self.ir.module.declare_intrinsic(f"llvm.{name}", fnty=kind), arguments, fastmath=fast
        )


def written(write: Any) -> Any:
    """Adapt a function that takes a `Writer` to Numba's signature for code generation."""
    return lambda *call: write(Writer(*call))


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading `array[at]` into the cache, without waiting for it.

    It goes to the L2 cache, because the L1 cache drops most of a burst of prefetches.
    """

    def write(code: Writer) -> None:
        code.call("prefetch.p0", ir.VoidType(), code.address(0, _I8, 1), *map(_I32, (0, 2, 1)))

    return types.void(array, at), written(write)


@intrinsic
def find(_: Any, buckets: Any, at: Any, key: Any) -> Any:
    """Return the value for `key` in the bucket at `at`, or 0. A bucket has keys, then values."""

    def write(code: Writer) -> Any:
        keys, values = (code.load(0, _I32, BUCKET, 1, skip) for skip in (0, BUCKET))
        same = code.ir.icmp_unsigned("==", keys, code.repeat(code.arguments[2], BUCKET))
        found = code.ir.select(same, values, ir.Constant(values.type, None))
        return code.call(f"vector.reduce.umax.v{BUCKET}i32", _I32, found)

    return types.uint32(buckets, at, types.uint32), written(write)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Return the block that starts at `array[at]`."""
    kind = _Block(array.dtype)
    return kind(array, at), written(lambda code: code.load(0, kind.vector.element, BLOCK, 1))


@intrinsic
def store(_: Any, array: Any, at: Any, block: Any) -> Any:
    """Write a block to `array`, starting at `at`."""

    def write(code: Writer) -> None:
        code.ir.store(code.arguments[2], code.address(0, block.vector, 1), align=1)

    return types.void(array, at, _Block(array.dtype)), written(write)


@intrinsic
def repeated(_: Any, number: Any) -> Any:
    """Return a block with this number in every lane."""
    return _Block(number)(number), written(lambda code: code.repeat(code.arguments[0], BLOCK))


@intrinsic
def converted(_: Any, block: Any, item: Any) -> Any:
    """Convert a block to a wider type: from 8 to 16 bits, or from integers to `np.float32`."""
    kind = _Block(item.instance_type)

    def write(code: Writer) -> Any:
        if kind == block:
            return code.arguments[0]
        if not kind.is_float:
            return code.ir.sext(code.arguments[0], kind.vector)
        # Add the integers to the bits of 1.5 * 2**23, whose last bit is worth 1, and subtract that float. On
        # some processors this is far faster than the conversion instruction.
        ones = _each(1.5 * 2**23)
        wide = code.ir.sext(code.arguments[0], _each(0, _I32).type)
        return code.ir.fsub(
            code.ir.bitcast(code.ir.add(wide, code.ir.bitcast(ones, wide.type)), kind.vector), ones
        )

    return kind(block, item), written(write)


def _define(operation: Any, instruction: str) -> None:
    """Make a Python operator work on blocks."""

    @type_callable(operation)
    def result(_: Any) -> Any:
        return lambda block, other: block if isinstance(block, _Block) else None

    @lower_builtin(operation, _Block, types.Any)
    @written
    def write(code: Writer) -> Any:
        if code.kinds[0].is_float:
            return getattr(code.ir, f"f{instruction}")(*code.blocks(_FLOATS), flags=("contract",))
        return getattr(code.ir, instruction)(*code.blocks(code.kinds[0]))


_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")


@intrinsic
def larger(_: Any, block: Any, other: Any) -> Any:
    """Return the element-wise maximum."""
    name, fast = ("maxnum", ("nnan",)) if block.is_float else ("smax", ())

    def write(code: Writer) -> Any:
        return code.call(f"{name}.{block.suffix}", block.vector, *code.blocks(block), fast=fast)

    return block(block, other), written(write)


@intrinsic
def highest(_: Any, block: Any) -> Any:
    """Return the largest number in a block."""
    name, fast = ("fmax", ("nnan",)) if block.is_float else ("smax", ())

    def write(code: Writer) -> Any:
        reduce = f"vector.reduce.{name}.{block.suffix}"
        return code.call(reduce, block.vector.element, *code.arguments, fast=fast)

    return block.item(block), written(write)


@intrinsic
def total(_: Any, floats: Any) -> Any:
    """Return the sum of a block."""

    def write(code: Writer) -> Any:
        reduce = f"vector.reduce.fadd.{_FLOATS.suffix}"
        return code.call(reduce, _FLOAT, _FLOAT(-0.0), *code.arguments, fast=("reassoc",))

    return types.float32(_FLOATS), written(write)


@intrinsic
def where_equal(_: Any, floats: Any, other: Any, then: Any, otherwise: Any) -> Any:
    """Return `then` in the lanes where `floats == other`, and `otherwise` in the rest."""

    def write(code: Writer) -> Any:
        one, another, *choices = code.blocks(_FLOATS)
        return code.ir.select(code.ir.fcmp_ordered("==", one, another), *choices)

    return _FLOATS(_FLOATS, other, then, otherwise), written(write)


@intrinsic
def exp(_: Any, floats: Any) -> Any:
    """Return the exponential of a block of numbers up to 0, to within 0.01%."""

    def write(code: Writer) -> Any:
        kind, name, shift = _FLOATS.vector, _FLOATS.suffix, _each(23, _I32)
        power = code.ir.fmul(code.arguments[0], _each(1 / log(2)))
        power = code.call(f"maxnum.{name}", kind, power, _each(-120), fast=("nnan",))
        whole = code.call(f"floor.{name}", kind, power)
        fraction, odds = code.ir.fsub(power, whole), _each(_POWERS_OF_TWO[0])
        for coefficient in _POWERS_OF_TWO[1:]:
            odds = code.call(f"fmuladd.{name}", kind, odds, fraction, _each(coefficient))
        exponent = code.ir.shl(code.ir.fptosi(whole, shift.type), shift)
        return code.ir.bitcast(code.ir.add(code.ir.bitcast(odds, shift.type), exponent), kind)

    return _FLOATS(_FLOATS), written(write)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Return the position of the lowest set bit."""
    return types.int64(types.uint64), written(lambda code: code.ir.cttz(code.arguments[0], ir.IntType(1)(1)))


@inner
def next_block(blocks: Any) -> tuple[int, Any]:
    """Return the first block in a set, which has a bit for each block, and the rest of the set."""
    return lowest_bit(blocks), blocks & (blocks - np.uint64(1))


def _at_address(code: Writer, kind: Any) -> Any:
    return code.ir.load(code.ir.inttoptr(code.arguments[0], kind.as_pointer()), align=1)


@intrinsic
def byte_at(_: Any, address: Any) -> Any:
    """Return the byte at a memory address."""
    return types.int32(types.int64), written(lambda code: code.ir.zext(_at_address(code, _I8), _I32))


@intrinsic
def widen(_: Any, address: Any, points: Any, at: Any) -> Any:
    """Copy 16 bytes from an address to 32-bit `points[at:]`, and return how many leading ones are ASCII."""

    def write(code: Writer) -> Any:
        block = _at_address(code, ir.VectorType(_I8, 16))
        wide = code.ir.zext(block, ir.VectorType(_I32, 16))
        code.ir.store(wide, code.address(1, wide.type, 2), align=1)
        others = code.ir.bitcast(code.ir.icmp_signed("<", block, ir.Constant(block.type, None)), _I16)
        return code.ir.zext(code.ir.cttz(others, ir.IntType(1)(0)), _I64)

    return types.int64(types.int64, points, at), written(write)
