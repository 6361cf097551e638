"""As much of Thrift's compact protocol as it takes to edit the footers that Arrow writes."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

TRUE, FALSE, BYTE, INT16, INT32, INT64, DOUBLE, BINARY, LIST, _, _, STRUCT = range(1, 13)
_FIXED_SIZES = {TRUE: 0, FALSE: 0, BYTE: 1, DOUBLE: 8}  # These values stay bytes.

Struct = dict[int, tuple[int, Any]]
"""Each field's type and value, by its number. A list's value is its items' type, and its items."""


def decode(data: bytes) -> Struct:
    struct: Struct = _read(iter(data), STRUCT)
    return struct


def encode(struct: Struct) -> bytes:
    data = bytearray()
    write(data.extend, STRUCT, struct)
    return bytes(data)


def write(out: Callable[[Any], object], kind: int, value: Any) -> None:
    """A struct may come already encoded."""
    if INT16 <= kind <= INT64:
        out(_varint(value << 1 ^ value >> 63))
    elif kind == BINARY:
        out(_varint(len(value)) + value)
    elif kind == LIST:
        kind, items = value
        out(bytes([min(len(items), 15) << 4 | kind]) + _varint(len(items)) * (len(items) >= 15))
        for item in items:
            write(out, kind, item)
    elif isinstance(value, bytes):
        out(value)
    else:
        last = 0
        for number, (kind, field) in value.items():
            is_near = 0 < number - last <= 15
            out(
                bytes([number - last << 4 | kind])
                if is_near
                else bytes([kind]) + _varint(2 * number)
            )
            write(out, kind, field)
            last = number
        out(b"\0")


def _read(data: Iterator[int], kind: int) -> Any:
    if INT16 <= kind <= INT64:
        folded = _read_varint(data)
        return folded >> 1 ^ -(folded & 1)
    if kind == BINARY:
        return bytes(islice(data, _read_varint(data)))
    if kind == LIST:
        count, kind = divmod(next(data), 16)
        return kind, [_read(data, kind) for _ in range(count if count < 15 else _read_varint(data))]
    if kind == STRUCT:
        struct, number = {}, 0
        while head := next(data):
            step, kind = divmod(head, 16)
            number = number + step if step else _read(data, INT16)
            struct[number] = kind, _read(data, kind)
        return struct
    return bytes(islice(data, _FIXED_SIZES[kind]))


def _varint(number: int) -> bytes:
    data = b""
    while number > 127:
        data, number = data + bytes([number & 127 | 128]), number >> 7
    return data + bytes([number])


def _read_varint(data: Iterator[int]) -> int:
    number = shift = 0
    while (byte := next(data)) > 127:
        number, shift = number | (byte & 127) << shift, shift + 7
    return number | byte << shift
