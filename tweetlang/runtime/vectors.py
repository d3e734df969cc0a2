"""SIMD operations for Numba kernels, written as intrinsics that emit portable LLVM vector instructions.

A *block* is a vector of `BLOCK` numbers that stays in registers, and each of its positions is a *lane*. A
kernel gets a block from `load` or `repeated`, and writes it back with `store`. The operators `+`, `-` and `*`
take a block on the left, and a block or a number on the right. Scoring is twice as fast with these as with
plain Numba loops.

Each `@intrinsic` function runs at compile time. It is given the types of its arguments, after a typing
context that it ignores, and returns its signature and a function that emits the instructions.
"""

import operator
from functools import partial
from math import log
from mmap import ACCESS_COPY, mmap
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import alloca_once_value
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

BLOCK = 32  # The numbers in a block.
BUCKET = 8  # The keys in a bucket of a hash index, which are compared at once.
# The coefficients of a cubic that approximates 2**x for x from 0 to 1, starting with that of x**3.
_POWERS_OF_TWO = (0.07706690, 0.22764498, 0.69511678, 1.0)
_I8, _I32, _I64, _FLOAT = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()


class _Block(types.Type):
    """The Numba type of a block of `item`."""

    def __init__(self, item: Any) -> None:
        self.item, self.is_float = item, item == types.float32
        self.vector = ir.VectorType(_FLOAT if self.is_float else ir.IntType(item.bitwidth), BLOCK)
        self.suffix = f"v{BLOCK}{'f' if self.is_float else 'i'}{item.bitwidth}"
        super().__init__(f"tweetlang.block[{item}]")


register_model(_Block)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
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
    """Emits the LLVM instructions for one call of an intrinsic. It holds that call's arguments and types."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.ir, self.kinds, self.arguments = context, builder, signature.args, arguments

    def address(self, kind: Any, skip: int = 0) -> Any:
        """Return a pointer of type `kind` to `array[at + skip]`, where the arguments begin `array, at`."""
        data = self.context.make_array(self.kinds[0])(self.context, self.ir, self.arguments[0]).data
        index = self.context.cast(self.ir, self.arguments[1], self.kinds[1], types.int64)
        return self.ir.bitcast(self.ir.gep(data, [self.ir.add(index, _I64(skip))]), kind.as_pointer())

    def load(self, item: Any, count: int, skip: int = 0) -> Any:
        """Load a vector of `count` items from that address."""
        return self.ir.load(self.address(ir.VectorType(item, count), skip), align=1)

    def repeat(self, value: Any, count: int) -> Any:
        """Return a vector that holds the value `count` times."""
        # This is LLVM's idiom for a broadcast: insert the value in lane 0, and shuffle with a mask of zeros.
        empty = ir.Constant(ir.VectorType(value.type, count), None)
        first = self.ir.insert_element(empty, value, _I32(0))
        return self.ir.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_I32, count), None))

    def blocks(self, kind: _Block) -> list[Any]:
        """Return the arguments as blocks, broadcasting any that is a number."""
        blocks = list(self.arguments)
        for at, own in enumerate(self.kinds):
            if not isinstance(own, _Block):
                blocks[at] = self.repeat(self.context.cast(self.ir, blocks[at], own, kind.item), BLOCK)
        return blocks

    def call(self, name: str, returns: Any, *arguments: Any, fast: tuple[str, ...] = ()) -> Any:
        """Call the LLVM intrinsic with this name."""
        kind = ir.FunctionType(returns, [each.type for each in arguments])
        function = self.ir.module.declare_intrinsic(f"llvm.{name}", fnty=kind)
        return self.ir.call(function, arguments, fastmath=fast)


def written(write: Any) -> Any:
    """Adapt a function that takes a `Writer` to Numba's signature for code generation."""
    return lambda *call: write(Writer(*call))


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start loading `array[at]` into the cache, without waiting for it.

    It goes to the L2 cache, because the L1 cache drops most of a burst of prefetches.
    """

    def write(code: Writer) -> None:
        # The three constants mean a read, locality 2 (the L2 cache), and data as opposed to instructions.
        code.call("prefetch.p0", ir.VoidType(), code.address(_I8), *map(_I32, (0, 2, 1)))

    return types.void(array, at), written(write)


@intrinsic
def find(_: Any, buckets: Any, at: Any, key: Any) -> Any:
    """Return the value for `key` in the bucket that starts at `buckets[at]`, or 0 if the key is not there.

    A bucket is `BUCKET` 32-bit keys, followed by their `BUCKET` values.
    """

    def write(code: Writer) -> Any:
        # Compare all keys at once, zero the values of those that differ, and take the maximum of the rest.
        keys, values = (code.load(_I32, BUCKET, skip) for skip in (0, BUCKET))
        same = code.ir.icmp_unsigned("==", keys, code.repeat(code.arguments[2], BUCKET))
        found = code.ir.select(same, values, ir.Constant(values.type, None))
        return code.call(f"vector.reduce.umax.v{BUCKET}i32", _I32, found)

    return types.uint32(buckets, at, types.uint32), written(write)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Return the block that starts at `array[at]`."""
    kind = _Block(array.dtype)
    return kind(array, at), written(lambda code: code.load(kind.vector.element, BLOCK))


@intrinsic
def store(_: Any, array: Any, at: Any, block: Any) -> Any:
    """Write a block to `array`, starting at `at`."""

    def write(code: Writer) -> None:
        code.ir.store(code.arguments[2], code.address(block.vector), align=1)

    return types.void(array, at, _Block(array.dtype)), written(write)


@intrinsic
def repeated(_: Any, number: Any) -> Any:
    """Return a block with this number in every lane."""
    return _Block(number)(number), written(lambda code: code.repeat(code.arguments[0], BLOCK))


@intrinsic
def converted(_: Any, block: Any, item: Any) -> Any:
    """Convert a block of integers to a wider integer type or to `f32`. A block of floats is left as it is."""
    kind = _Block(item.instance_type)

    def write(code: Writer) -> Any:
        convert = code.ir.sitofp if kind.is_float else code.ir.sext
        return code.arguments[0] if kind == block else convert(code.arguments[0], kind.vector)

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
def with_bits(_: Any, integers: Any, bits: Any) -> Any:
    """Return the set of lanes, as a bit mask, whose integer has one of these bits."""

    def write(code: Writer) -> Any:
        found = code.ir.icmp_unsigned("!=", code.ir.and_(*code.blocks(integers)), integers.vector(None))
        return code.ir.zext(code.ir.bitcast(found, ir.IntType(BLOCK)), _I64)

    return types.uint64(integers, bits), written(write)


@intrinsic
def exp(_: Any, floats: Any) -> Any:
    """Return the exponential of a block of numbers up to 0, to within 0.01%.

    It is computed as a power of two. A polynomial handles the fraction of the power, and the whole part is
    added to the exponent bits of the result.
    """

    def write(code: Writer) -> Any:
        # A float32's exponent starts at bit 23. The power is clipped at -120 so that it cannot underflow.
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


class _Members(types.SimpleIteratorType):
    """The Numba type of the iterator that `members` returns. Its value points to the bits that are left."""


register_model(_Members)(partial(models.PrimitiveModel, be_type=_I64.as_pointer()))


@intrinsic
def members(_: Any, bits: Any) -> Any:
    """Iterate over a set of small numbers that is held as a bit mask, from the lowest to the highest."""
    iterator = _Members("tweetlang.members", types.int64)
    return iterator(types.uint64), written(lambda code: alloca_once_value(code.ir, code.arguments[0]))


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    """Yield the position of the lowest set bit, and clear it."""
    bits = builder.load(arguments[0])
    result.set_valid(builder.icmp_unsigned("!=", bits, _I64(0)))
    result.yield_(builder.cttz(bits, ir.IntType(1)(0)))
    builder.store(builder.and_(bits, builder.sub(bits, _I64(1))), arguments[0])
