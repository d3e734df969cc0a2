"""Vector instructions for the kernels, written in LLVM's portable form. See `tweetlang.text.compiling`."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, register_model
from numpy.typing import NDArray

BLOCK = 64  # numbers that are worked on at once
BUCKET = 8  # keys that are compared at once

intrinsic: Any = _intrinsic
_I8, _I16, _I32, _I64, _FLOAT = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


class _Sums(types.Type):
    """A block of 16-bit sums, which stays in registers."""

    def __init__(self) -> None:
        super().__init__("tweetlang.sums")


@register_model(_Sums)
class _SumsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(_I16, BLOCK))


_SUMS = _Sums()


def aligned(size: int, dtype: Any) -> NDArray[Any]:
    """Zeros that start at a line of the processor's cache, so that no block or bucket straddles two."""
    memory = np.zeros(size * np.dtype(dtype).itemsize + 128, np.uint8)
    return memory[-memory.ctypes.data % 128 :][: len(memory) - 128].view(dtype)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any, skip: int = 0) -> Any:
    """Of `array[at]`, which are the first two arguments."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    at = builder.add(context.cast(builder, arguments[1], signature.args[1], types.int64), _I64(skip))
    return builder.bitcast(builder.gep(data, [at]), kind.as_pointer())


def _repeat(builder: Any, value: Any, times: int = BLOCK) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, times), None)
    first = builder.insert_element(empty, value, _I32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_I32, times), None))


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [each.type for each in arguments])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to fetch `array[at]` from memory, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, _I8)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, *map(_I32, (0, 3, 1)))  # read, keep, data

    return types.void(array, at), generate


@intrinsic
def find(_: Any, buckets: Any, at: Any, key: Any) -> Any:
    """The value of `key` in the bucket at `at`, which holds 32-bit keys and then their values; else 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(_I32, BUCKET)
        keys, values = (
            builder.load(_address(context, builder, signature, arguments, kind, skip), align=4)
            for skip in (0, BUCKET)
        )
        same = builder.icmp_unsigned("==", keys, _repeat(builder, arguments[2], BUCKET))
        found = builder.select(same, values, ir.Constant(kind, None))
        return _call(builder, f"llvm.vector.reduce.umax.v{BUCKET}i32", _I32, found)

    return types.uint32(buckets, at, types.uint32), generate


@intrinsic
def no_sums(_: Any) -> Any:
    return _SUMS(), lambda *_: ir.Constant(ir.VectorType(_I16, BLOCK), None)


@intrinsic
def add_block(_: Any, rows: Any, at: Any, times: Any, sums: Any) -> Any:
    """`sums + times * rows[at : at + BLOCK]`, for 8-bit rows."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = builder.load(
            _address(context, builder, signature, arguments, ir.VectorType(_I8, BLOCK)), align=1
        )
        wide = [builder.sext(each, arguments[3].type) for each in (row, _repeat(builder, arguments[2]))]
        return builder.add(arguments[3], builder.mul(*wide))

    return _SUMS(rows, at, types.int8, _SUMS), generate


@intrinsic
def add_scaled(_: Any, totals: Any, at: Any, scale: Any, sums: Any, onto: Any) -> Any:
    """`totals[at : at + BLOCK] = onto[at : at + BLOCK] + scale * sums`, for 32-bit floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.VectorType(_FLOAT, BLOCK)
        scaled = builder.fmul(builder.sitofp(arguments[3], kind), _repeat(builder, arguments[2]))
        before = _address(context, builder, signature, [arguments[4], arguments[1]], kind)
        after = builder.fadd(builder.load(before, align=4), scaled)
        builder.store(after, _address(context, builder, signature, arguments, kind), align=4)

    return types.void(totals, at, types.float32, _SUMS, totals), generate


@intrinsic
def highest(_: Any, totals: Any, at: Any) -> Any:
    """`max(totals[at : at + BLOCK])`, for 32-bit floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(_FLOAT, BLOCK)
        block = builder.load(_address(context, builder, signature, arguments, kind), align=4)
        found = _call(builder, f"llvm.vector.reduce.fmax.v{BLOCK}f32", _FLOAT, block)
        found.fastmath.add("nnan")
        return found

    return types.float32(totals, at), generate


@intrinsic
def above(_: Any, totals: Any, at: Any, limit: Any) -> Any:
    """A bit for each of `totals[at : at + BLOCK]` that is above the limit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(_FLOAT, BLOCK)
        block = builder.load(_address(context, builder, signature, arguments, kind), align=4)
        return builder.bitcast(builder.fcmp_ordered(">", block, _repeat(builder, arguments[2])), _I64)

    return types.uint64(totals, at, types.float32), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.uint64), generate


@intrinsic
def widen(_: Any, data: Any, at: Any, points: Any) -> Any:
    """Copy 16 bytes to the start of 32-bit `points`, and say how many of the first are ASCII."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow, wide = ir.VectorType(_I8, 16), ir.VectorType(_I32, 16)
        block = builder.load(_address(context, builder, signature, arguments, narrow), align=1)
        out = context.make_array(signature.args[2])(context, builder, arguments[2]).data
        builder.store(builder.zext(block, wide), builder.bitcast(out, wide.as_pointer()), align=4)
        others = builder.bitcast(builder.icmp_signed("<", block, ir.Constant(narrow, None)), _I16)
        return builder.zext(builder.cttz(others, ir.IntType(1)(0)), _I64)

    return types.int64(data, at, points), generate
