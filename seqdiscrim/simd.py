"""The few vector operations that numba cannot derive from plain loops, for use in kernels.

They are written as portable LLVM vector code. Each reads or writes a whole vector, so arrays need
that much slack at their end. Each wrapper touches the vector's last element: that costs nothing
normally, and lets NUMBA_BOUNDSCHECK=1 see the access.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import DTypeLike

from seqdiscrim.arrays import Bytes, Floats, Integers
from seqdiscrim.compiled import inlined

WIDTH = 32
"""Bytes in a vector of text."""
LANES = 8
"""Columns, and rows, that `add_rows` takes at a time."""
WORDS = 32
"""Words that `write_words` makes at a time."""

_NARROW = 64  # Columns.
_CACHE_LINE = 64
_BYTES = ir.VectorType(ir.IntType(8), WIDTH)
_INT64 = ir.IntType(64)
# Callers leave out an intrinsic's first parameter, which numba's own annotations overlook.
intrinsic: Callable[[Any], Callable[..., Any]] = extending.intrinsic


def aligned_zeros(size: int, dtype: DTypeLike) -> Floats:
    """They start on a cache line, since a vector that straddles two is loaded at half the speed."""
    room = np.zeros(size + _CACHE_LINE, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + size]


@inlined
def translate_bases(text: Bytes, source: int, codes: Bytes, target: int) -> int:
    """Write the codes of the leading A, C, G and T, in either case, and return how many."""
    _ = text[source + WIDTH - 1], codes[target + WIDTH - 1]
    return int(_translate_bases(text, source, codes, target))


@inlined
def leading_above(text: Bytes, start: int, limit: int) -> int:
    """How many bytes of the vector come before the first that is at most `limit`."""
    _ = text[start + WIDTH - 1]
    return int(_leading_above(text, start, limit))


@inlined
def count_equal(text: Bytes, start: int, stop: int, value: int) -> int:
    """How often `value` occurs in text[start:stop]. Needs no slack."""
    count = 0
    while start < stop and start + WIDTH <= len(text):
        _ = text[start + WIDTH - 1]
        count += _count_equal(text, start, min(stop - start, WIDTH), value)
        start += WIDTH
    for byte in text[start:stop]:
        count += byte == value
    return count


@inlined
def write_words(codes: Bytes, start: int, k: int, out: Integers, place: int) -> bool:
    """Write the WORDS overlapping words from `start` on, as 32-bit numbers in base 4.

    Returns whether they are all right, which they are not if a code is over 3.
    """
    _ = codes[start + WORDS + k - 2], out[place + WORDS - 1]
    return bool(_write_words(codes, start, k, out, place))


@inlined
def add_rows(table: Floats, width: int, rows: Integers, count: int, totals: Floats) -> None:
    """Add the flat table's rows[:count] to totals. Both come in whole LANES."""
    for i in range(count):
        _ = table[rows[i] * width + len(totals) - 1]
    _add_rows(table, width, rows, count, totals, len(totals))


@inlined
def copy_bytes(text: Bytes, start: int, stop: int, out: Bytes, at: int) -> int:
    """Write text[start:stop] and return where it ends. Only `out` needs slack."""
    while start < stop and start + WIDTH <= len(text):
        _ = text[start + WIDTH - 1], out[at + WIDTH - 1]
        _copy_vector(text, start, out, at)
        step = min(stop - start, WIDTH)
        start, at = start + step, at + step
    while start < stop:
        out[at] = text[start]
        start, at = start + 1, at + 1
    return at


@inlined
def write_eight(out: Bytes, at: int, packed: int) -> None:
    """Write the eight bytes of a number, lowest first."""
    _ = out[at + 7]
    _write_eight(out, at, packed)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, rounded once."""
    double = types.float64
    return double(double, double, double), lambda _, builder, __, args: builder.fma(*args)


class _Emitter:
    """Emits loads and stores on the array arguments of an intrinsic."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.args = [
            context.make_array(kind)(context, builder, arg).data
            if isinstance(kind, types.Array)
            else context.cast(builder, arg, kind, types.int64)
            for kind, arg in zip(signature.args, args, strict=True)
        ]

    def load(self, data: Any, index: Any, vector: Any) -> Any:
        return self.builder.load(self._pointer(data, index, vector), align=1)

    def store(self, value: Any, data: Any, index: Any) -> None:
        self.builder.store(value, self._pointer(data, index, value.type), align=1)

    def compare(self, operator: str, vector: Any, byte: Any) -> Any:
        """One bit for each byte of the vector."""
        first = ir.IntType(32)(0)
        single = self.builder.insert_element(
            _BYTES(0), self.builder.trunc(byte, _BYTES.element), first
        )
        repeated = self.builder.shuffle_vector(single, single, ir.VectorType(first.type, WIDTH)(0))
        matches = self.builder.icmp_unsigned(operator, vector, repeated)
        return self.builder.zext(self.builder.bitcast(matches, ir.IntType(WIDTH)), _INT64)

    def leading_ones(self, bits: Any) -> Any:
        return self.builder.cttz(self.builder.not_(bits), ir.IntType(1)(1))

    def _pointer(self, data: Any, index: Any, vector: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def _translate_bases(_: Any, text: Any, source: Any, codes: Any, target: Any) -> Any:
    def generate(*parts: Any) -> Any:
        emit = _Emitter(*parts)
        build, (text, source, codes, target) = emit.builder, emit.args
        upper = build.and_(emit.load(text, source, _BYTES), _BYTES(0xDF))
        # Bits 1 to 3 of the ASCII letters happen to give A, C, G, T = 0, 1, 2, 3.
        mixed = build.xor(build.lshr(upper, _BYTES(1)), build.lshr(upper, _BYTES(2)))
        emit.store(build.and_(mixed, _BYTES(3)), codes, target)
        plain = _INT64(0)
        for letter in b"ACGT":
            plain = build.or_(plain, emit.compare("==", upper, _INT64(letter)))
        return emit.leading_ones(plain)

    return types.int64(text, source, codes, target), generate


@intrinsic
def _leading_above(_: Any, text: Any, start: Any, limit: Any) -> Any:
    def generate(*parts: Any) -> Any:
        emit = _Emitter(*parts)
        text, start, limit = emit.args
        return emit.leading_ones(emit.compare(">", emit.load(text, start, _BYTES), limit))

    return types.int64(text, start, limit), generate


@intrinsic
def _count_equal(_: Any, text: Any, start: Any, length: Any, value: Any) -> Any:
    def generate(*parts: Any) -> Any:
        emit = _Emitter(*parts)
        build, (text, start, length, value) = emit.builder, emit.args
        matches = emit.compare("==", emit.load(text, start, _BYTES), value)
        return build.ctpop(build.shl(matches, build.sub(_INT64(64), length)))

    return types.int64(text, start, length, value), generate


@intrinsic
def _write_words(_: Any, codes: Any, start: Any, k: Any, out: Any, place: Any) -> Any:
    assert out.dtype == types.uint32
    narrow, wide = (ir.VectorType(ir.IntType(bits), WORDS) for bits in (8, 32))

    def generate(*parts: Any) -> Any:
        emit = _Emitter(*parts)
        build, (codes, start, k, out, place) = emit.builder, emit.args
        words, quads, seen = (
            cgutils.alloca_once_value(build, kind(0)) for kind in (wide, narrow, narrow)
        )
        with cgutils.for_range(build, k) as loop:
            bases = emit.load(codes, build.add(start, loop.index), narrow)
            build.store(build.or_(build.load(seen), bases), seen)
            # Four bases gather in a byte before they are widened, which is the slow step.
            build.store(build.or_(build.shl(build.load(quads), narrow(2)), bases), quads)
            place_in_quad = build.and_(build.sub(k, loop.index), _INT64(3))
            with build.if_then(build.icmp_unsigned("==", place_in_quad, _INT64(1))):
                shifted = build.shl(build.load(words), wide(8))
                build.store(build.or_(shifted, build.zext(build.load(quads), wide)), words)
        emit.store(build.load(words), out, place)
        over = build.bitcast(
            build.icmp_unsigned(">", build.load(seen), narrow(3)), ir.IntType(WORDS)
        )
        return build.icmp_unsigned("==", over, over.type(0))

    return types.boolean(codes, start, k, out, place), generate


@intrinsic
def _copy_vector(_: Any, text: Any, start: Any, out: Any, at: Any) -> Any:
    def generate(*parts: Any) -> None:
        emit = _Emitter(*parts)
        text, start, out, at = emit.args
        emit.store(emit.load(text, start, _BYTES), out, at)

    return types.void(text, start, out, at), generate


@intrinsic
def _write_eight(_: Any, out: Any, at: Any, packed: Any) -> Any:
    assert sys.byteorder == "little"

    def generate(*parts: Any) -> None:
        emit = _Emitter(*parts)
        out, at, packed = emit.args
        emit.store(packed, out, at)

    return types.void(out, at, packed), generate


@intrinsic
def _add_rows(_: Any, table: Any, width: Any, rows: Any, n: Any, totals: Any, size: Any) -> Any:
    assert rows.dtype == types.uint32 and totals.dtype == types.float64
    doubles = ir.VectorType(ir.DoubleType(), LANES)
    stored = doubles if table.dtype == types.float64 else ir.VectorType(ir.FloatType(), LANES)

    def generate(*parts: Any) -> None:
        emit = _Emitter(*parts)
        build, (table, width, rows, n, totals, size) = emit.builder, emit.args

        def by_lanes(stop: Any) -> Any:
            return cgutils.for_range_slice(build, _INT64(0), stop, _INT64(LANES))

        def rows_from(first: Any) -> list[Any]:
            places = (build.add(first, _INT64(i)) for i in range(LANES))
            chosen = (build.zext(emit.load(rows, at, ir.IntType(32)), _INT64) for at in places)
            return [build.gep(table, [build.mul(row, width)]) for row in chosen]

        def added(total: Any, starts: list[Any], column: Any) -> Any:
            sums = [emit.load(start, column, stored) for start in starts]
            while len(sums) > 1:  # A tree of sums has a shorter critical path than a chain.
                sums = [build.fadd(a, b) for a, b in zip(sums[::2], sums[1::2], strict=True)]
            return build.fadd(total, build.fpext(sums[0], doubles))

        # Narrow totals stay in a register; wide rows are read in order, and so prefetched.
        with build.if_else(build.icmp_signed("<=", size, _INT64(_NARROW))) as (narrow, wide):
            with narrow, by_lanes(size) as (column, _):
                held = cgutils.alloca_once_value(build, emit.load(totals, column, doubles))
                with by_lanes(n) as (first, _):
                    build.store(added(build.load(held), rows_from(first), column), held)
                emit.store(build.load(held), totals, column)
            with wide, by_lanes(n) as (first, _):
                starts = rows_from(first)
                with by_lanes(size) as (column, _):
                    total = added(emit.load(totals, column, doubles), starts, column)
                    emit.store(total, totals, column)

    return types.void(table, width, rows, n, totals, size), generate
