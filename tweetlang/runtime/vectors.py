"""Vector instructions for the kernels, written in LLVM's portable form. See `tweetlang.runtime.compiling`.

The functions on rows take `blocks`: a tuple with an item for each `BLOCK` of a row. Its length is a part of
its type, so a kernel is compiled for one width and keeps a whole row in registers.
"""

from __future__ import annotations

from math import log
from mmap import ACCESS_COPY, mmap
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

BLOCK = 32  # numbers
BUCKET = 8  # keys that are compared at once
_STRIP = 16
_POWERS_OF_TWO = (0.07706690, 0.22764498, 0.69511678, 1.0)  # a polynomial for 2**x, from 0 to 1
_I8, _I16, _I32, _I64, _FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


class _Sums(types.Type):
    """A row of 16-bit sums."""

    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"tweetlang.sums[{width}]")


@register_model(_Sums)
class _SumsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Sums) -> None:
        super().__init__(manager, kind, ir.VectorType(_I16, kind.width))


def aligned(size: int, dtype: Any) -> NDArray[Any]:
    """Zeros that start at a page of memory, so that no row or bucket straddles two lines of the cache.

    NumPy's own would ask for huge pages, with which lookups measured a tenth slower in a virtual machine.
    """
    return np.frombuffer(mmap(-1, size * np.dtype(dtype).itemsize + 1, access=ACCESS_COPY), dtype, size)


class Writer:
    """Writes the instructions of one call. Arguments are named by their places."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.ir, self.kinds, self.arguments = context, builder, signature.args, arguments

    def address(self, array: int, kind: Any, at: int | None = None, skip: int = 0) -> Any:
        data = self.context.make_array(self.kinds[array])(self.context, self.ir, self.arguments[array]).data
        index = (
            _I64(0)
            if at is None
            else self.context.cast(self.ir, self.arguments[at], self.kinds[at], types.int64)
        )
        return self.ir.bitcast(self.ir.gep(data, [self.ir.add(index, _I64(skip))]), kind.as_pointer())

    def load(self, array: int, item: Any, count: int, at: int | None = None, skip: int = 0) -> Any:
        return self.ir.load(self.address(array, ir.VectorType(item, count), at, skip), align=1)

    def store(self, value: Any, array: int, at: int | None = None) -> None:
        self.ir.store(value, self.address(array, value.type, at), align=1)

    def repeat(self, argument: int, count: int) -> Any:
        empty = ir.Constant(ir.VectorType(self.arguments[argument].type, count), None)
        first = self.ir.insert_element(empty, self.arguments[argument], _I32(0))
        return self.ir.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_I32, count), None))

    def call(self, name: str, returns: Any, *arguments: Any, fast: tuple[str, ...] = ()) -> Any:
        kind = ir.FunctionType(returns, [each.type for each in arguments])
        return self.ir.call(
            self.ir.module.declare_intrinsic(f"llvm.{name}", fnty=kind), arguments, fastmath=fast
        )


def written(write: Any) -> Any:
    return lambda *call: write(Writer(*call))


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to fetch `array[at]` from memory, without waiting for it.

    It goes to the second cache, whose queue is long: the first drops most of a burst.
    """

    def write(code: Writer) -> None:
        code.call("prefetch.p0", ir.VoidType(), code.address(0, _I8, 1), *map(_I32, (0, 2, 1)))

    return types.void(array, at), written(write)


@intrinsic
def find(_: Any, buckets: Any, at: Any, key: Any) -> Any:
    """The value of `key` in the bucket at `at`, which holds 32-bit keys and then their values; else 0."""

    def write(code: Writer) -> Any:
        keys, values = (code.load(0, _I32, BUCKET, 1, skip) for skip in (0, BUCKET))
        same = code.ir.icmp_unsigned("==", keys, code.repeat(2, BUCKET))
        found = code.ir.select(same, values, ir.Constant(values.type, None))
        return code.call(f"vector.reduce.umax.v{BUCKET}i32", _I32, found)

    return types.uint32(buckets, at, types.uint32), written(write)


@intrinsic
def no_sums(_: Any, blocks: Any) -> Any:
    width = BLOCK * len(blocks)
    return _Sums(width)(blocks), lambda *_: ir.Constant(ir.VectorType(_I16, width), None)


@intrinsic
def add_row(_: Any, sums: Any, rows: Any, at: Any, times: Any) -> Any:
    """`sums + times * rows[at : at + width]`, for 8-bit rows."""

    def write(code: Writer) -> Any:
        factors = code.load(1, _I8, sums.width, 2), code.repeat(3, sums.width)
        wide = [code.ir.sext(each, code.arguments[0].type) for each in factors]
        return code.ir.add(code.arguments[0], code.ir.mul(*wide))

    return sums(sums, rows, at, types.int8), written(write)


@intrinsic
def add_scaled(_: Any, out: Any, onto: Any, scale: Any, sums: Any) -> Any:
    """`out = onto + scale * sums`, for 32-bit floats."""

    def write(code: Writer) -> None:
        floats = code.ir.sitofp(code.arguments[3], ir.VectorType(_FLOAT, sums.width))
        terms = floats, code.repeat(2, sums.width), code.load(1, _FLOAT, sums.width)
        code.store(code.call(f"fmuladd.v{sums.width}f32", floats.type, *terms), 0)

    return types.void(out, onto, types.float32, sums), written(write)


@intrinsic
def highest(_: Any, totals: Any, offsets: Any, blocks: Any) -> Any:
    """`max(totals + offsets)`, for 32-bit floats."""

    def write(code: Writer) -> Any:
        best = None
        for skip in range(0, BLOCK * len(blocks), _STRIP):
            strip = code.ir.fadd(*(code.load(array, _FLOAT, _STRIP, skip=skip) for array in (0, 1)))
            best = code.call(f"maxnum.v{_STRIP}f32", strip.type, best or strip, strip, fast=("nnan",))
        return code.call(f"vector.reduce.fmax.v{_STRIP}f32", _FLOAT, best, fast=("nnan",))

    return types.float32(totals, offsets, blocks), written(write)


@intrinsic
def place_of(_: Any, totals: Any, value: Any, blocks: Any) -> Any:
    """The last place at which `totals` holds the value."""

    def write(code: Writer) -> Any:
        width = BLOCK * len(blocks)
        same = code.ir.fcmp_ordered("==", code.load(0, _FLOAT, width), code.repeat(1, width))
        places = ir.Constant(ir.VectorType(_I16, width), list(range(width)))
        found = code.ir.select(same, places, ir.Constant(places.type, None))
        return code.ir.zext(code.call(f"vector.reduce.umax.v{width}i16", _I16, found), _I64)

    return types.int64(totals, types.float32, blocks), written(write)


@intrinsic
def sum_odds(_: Any, totals: Any, less: Any, inside: Any, blocks: Any) -> Any:
    """The sum of `exp(totals - less)`, within 0.01%, and its sum over the places where `inside` is 0."""

    def write(code: Writer) -> Any:
        floats, integers, name = ir.VectorType(_FLOAT, _STRIP), ir.VectorType(_I32, _STRIP), f"v{_STRIP}f32"

        def each(value: float) -> Any:
            return ir.Constant(floats, [value] * _STRIP)

        total = part = each(0.0)
        for skip in range(0, BLOCK * len(blocks), _STRIP):
            power = code.ir.fsub(code.load(0, _FLOAT, _STRIP, skip=skip), code.repeat(1, _STRIP))
            power = code.call(
                f"maxnum.{name}", floats, code.ir.fmul(power, each(1 / log(2))), each(-120), fast=("nnan",)
            )
            whole = code.call(f"floor.{name}", floats, power)
            fraction, odds = code.ir.fsub(power, whole), each(_POWERS_OF_TWO[0])
            for coefficient in _POWERS_OF_TWO[1:]:
                odds = code.call(f"fmuladd.{name}", floats, odds, fraction, each(coefficient))
            exponent = code.ir.shl(code.ir.fptosi(whole, integers), ir.Constant(integers, [23] * _STRIP))
            odds = code.ir.bitcast(code.ir.add(code.ir.bitcast(odds, integers), exponent), floats)
            counts = code.ir.fcmp_ordered("==", code.load(2, _FLOAT, _STRIP, skip=skip), each(0.0))
            total, part = (
                code.ir.fadd(total, odds),
                code.ir.fadd(part, code.ir.select(counts, odds, each(0.0))),
            )
        sums = [
            code.call(f"vector.reduce.fadd.{name}", _FLOAT, _FLOAT(-0.0), sum_, fast=("reassoc",))
            for sum_ in (total, part)
        ]
        return code.context.make_tuple(code.ir, returns, sums)

    returns = types.UniTuple(types.float32, 2)
    return returns(totals, types.float32, inside, blocks), written(write)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), written(lambda code: code.ir.cttz(code.arguments[0], ir.IntType(1)(1)))


def _at_address(code: Writer, kind: Any) -> Any:
    return code.ir.load(code.ir.inttoptr(code.arguments[0], kind.as_pointer()), align=1)


@intrinsic
def byte_at(_: Any, address: Any) -> Any:
    return types.int32(types.int64), written(lambda code: code.ir.zext(_at_address(code, _I8), _I32))


@intrinsic
def widen(_: Any, address: Any, points: Any, at: Any) -> Any:
    """Copy 16 bytes to 32-bit `points` from `at` on, and say how many of the first are ASCII."""

    def write(code: Writer) -> Any:
        block = _at_address(code, ir.VectorType(_I8, 16))
        code.store(code.ir.zext(block, ir.VectorType(_I32, 16)), 1, 2)
        others = code.ir.bitcast(code.ir.icmp_signed("<", block, ir.Constant(block.type, None)), _I16)
        return code.ir.zext(code.ir.cttz(others, ir.IntType(1)(0)), _I64)

    return types.int64(types.int64, points, at), written(write)
