"""A kernel that writes rows of ids, words and numbers as delimited text."""

import math

import numpy as np
from numpy import uint64

from seqdiscrim import simd
from seqdiscrim.arrays import Bytes, Floats, Integers
from seqdiscrim.compiled import inlined, kernel

REAL, WHOLE = -1, -2
"""Kinds of column. Any other kind is a column of words, and says where its first word is."""
NUMBER_BYTES = 16
"""The room that a number and its delimiter may take."""
SLACK = simd.WIDTH
"""The room that `out` needs behind all that is written."""

_POWERS = 10.0 ** np.arange(309)
_LF, _CR, _QUOTE, _APOSTROPHE, _COMMA = b"\n\r\"',"
_ZERO, _POINT, _MINUS, _PLUS, _EXPONENT, _EQUALS, _AT = b"0.-+e=@"
_INFINITY, _LEADING_ZEROS = (int.from_bytes(text, "little") for text in (b"inf", b"0.000"))
_TRIPLES = np.array([int.from_bytes(b"%03d" % number, "little") for number in range(1000)])
_SIGNIFICANT = np.array([len((b"%03d" % number).rstrip(b"0")) for number in range(1000)], np.int8)


@kernel
def write_rows(
    ids: Bytes,
    id_starts: Integers,
    id_stops: Integers,
    cells: Floats,
    kinds: Integers,
    words: Bytes,
    word_bounds: Integers,
    delimiter: int,
    out: Bytes,
) -> int:
    """Write each id and its cells, with NaN as an empty cell. Returns the bytes written."""
    at = 0
    for row in range(len(cells)):
        at = _write_text(ids, id_starts[row], id_stops[row], delimiter, out, at)
        for column in range(len(kinds)):
            out[uint64(at)] = delimiter
            at += 1
            value, kind = cells[row, column], kinds[column]
            if math.isnan(value):
                continue
            if kind == REAL:
                at = _write_real(value, out, at)
            elif kind == WHOLE:
                at = _write_whole(int(value), out, at)
            else:
                word = kind + int(value)
                at = simd.copy_bytes(words, word_bounds[word], word_bounds[word + 1], out, at)
        out[at] = _LF
        at += 1
    return at


@kernel
def write_texts(
    texts: Bytes, starts: Integers, stops: Integers, delimiter: int, out: Bytes, bounds: Integers
) -> None:
    """Write texts end to end, each as it must stand in a cell."""
    bounds[0] = 0
    for i in range(len(starts)):
        bounds[i + 1] = _write_text(texts, starts[i], stops[i], delimiter, out, bounds[i])


@inlined
def _write_text(text: Bytes, start: int, stop: int, delimiter: int, out: Bytes, at: int) -> int:
    """Takes at most twice the text's length, and three bytes."""
    if start == stop:
        return at
    first = text[start]
    # CSV is for spreadsheets, which would run such text as a formula.
    is_formula = delimiter == _COMMA and (first in (_EQUALS, _PLUS, _MINUS, _AT) or first <= _CR)
    plain = start
    if start + simd.WIDTH <= len(text):
        plain += simd.leading_above(text, start, _COMMA)  # No later character is special.
    while plain < stop and _is_plain(text[uint64(plain)], delimiter):
        plain += 1
    if plain >= stop and not is_formula:
        return simd.copy_bytes(text, start, stop, out, at)
    out[at], out[at + 1] = _QUOTE, _APOSTROPHE
    at += 2 if is_formula else 1
    for byte in text[start:stop]:
        out[at], out[at + 1] = byte, _QUOTE
        at += 2 if byte == _QUOTE else 1
    out[at] = _QUOTE
    return at + 1


@inlined
def _is_plain(byte: int, delimiter: int) -> bool:
    return byte > _CR and byte != _QUOTE and byte != delimiter


@inlined
def _write_whole(value: int, out: Bytes, at: int) -> int:
    length, limit = 1, 10
    while value >= limit:
        length += 1
        limit *= 10
    _write_digits(value, length, out, at)
    return at + length


@inlined
def _write_digits(value: int, length: int, out: Bytes, at: int) -> None:
    rest = uint64(value)
    for place in range(at + length - 1, at - 1, -1):
        out[uint64(place)] = uint64(_ZERO) + rest % uint64(10)
        rest //= uint64(10)


@inlined
def _write_real(value: float, out: Bytes, at: int) -> int:
    """As C's `%.6g` does, except that what is smaller than 1e-300 is 0."""
    if abs(value) < 1e-300:
        out[uint64(at)] = _ZERO
        return at + 1
    if value < 0:
        out[at] = _MINUS
        at, value = at + 1, -value
    if math.isinf(value):
        simd.write_eight(out, at, _INFINITY)
        return at + 3
    digits, exponent = _six_digits(value)
    high, low = divmod(uint64(digits), uint64(1000))
    packed = _TRIPLES[high] | _TRIPLES[low] << 24
    length = 3 + _SIGNIFICANT[low] if low else _SIGNIFICANT[high]
    is_plain = -4 <= exponent < 6
    before_point = exponent + 1 if is_plain else 1
    if before_point <= 0:
        simd.write_eight(out, at, _LEADING_ZEROS)
        simd.write_eight(out, at + 2 - before_point, packed)
        at += 2 - before_point + length
    else:
        simd.write_eight(out, at, packed)
        simd.write_eight(out, at + before_point, _POINT | packed >> 8 * before_point << 8)
        at += length + 1 if length > before_point else before_point
    if is_plain:
        return at
    out[at], out[at + 1] = _EXPONENT, _MINUS if exponent < 0 else _PLUS
    length = 3 if abs(exponent) >= 100 else 2
    _write_digits(abs(exponent), length, out, at + 2)
    return at + 2 + length


@inlined
def _six_digits(value: float) -> tuple[int, int]:
    """The leading digits of a positive number, and the power of ten of the first."""
    binary_exponent = (np.float64(value).view(np.int64) >> 52) - 1023
    exponent = int(binary_exponent * 78913) >> 18  # Times log10(2): right, or one too low.
    while True:
        shift = 5 - exponent
        power = _POWERS[uint64(abs(shift))]
        scaled = value * power if shift >= 0 else value / power
        digits = np.rint(scaled)
        if abs(scaled - digits) == 0.5:  # Scaling may have made this tie; what it lost decides.
            lost = (
                simd.fma(value, power, -scaled) if shift >= 0 else simd.fma(-scaled, power, value)
            )
            digits = np.rint(scaled + np.sign(lost) / 4)
        if digits < 1_000_000:
            return int(digits), exponent
        exponent += 1
