"""Join Parquet files of one row group each, side by side and end to end, without decoding them."""

from collections.abc import Iterable
from typing import Any, BinaryIO

from seqdiscrim.formats.parquet import thrift
from seqdiscrim.formats.parquet.thrift import INT32, INT64, LIST, STRUCT, Struct
from seqdiscrim.formats.spool import Spool

_MARK = b"PAR1"
# The numbers of fields in parquet.thrift, a line for each struct.
_SCHEMA, _FILE_ROWS, _ROW_GROUPS, _COLUMN_ORDERS = 2, 3, 4, 7
_CHILDREN = 5
_CHUNKS, _PLAIN_SIZE, _GROUP_ROWS, _GROUP_START, _STORED_SIZE = 1, 2, 3, 5, 6
_CHUNK_START, _CHUNK_METADATA = 2, 3
_PAGE_STARTS = 9, 10, 11


class Joiner:
    """`groups` is where the footer waits."""

    def __init__(self, stream: BinaryIO, groups: Spool) -> None:
        self._stream, self._groups = stream, groups
        self._template: Struct = {}  # One file's footer, for the fields that all share.
        self._columns: list[bytes] = []
        self._orders: list[bytes] = []
        self._rows = self._position = 0
        self._write(_MARK)

    def add_group(self, files: Iterable[bytes]) -> None:
        """They hold the same rows, and flat columns with no page index and no Bloom filter."""
        chunks: list[bytes] = []
        start, plain_size = self._position, 0
        for file in files:
            footer_start = len(file) - 8 - int.from_bytes(file[-8:-4], "little")
            footer = thrift.decode(file[footer_start:-8])
            if not self._groups:
                self._template = footer
                self._columns += map(thrift.encode, _items(footer, _SCHEMA)[1:])
                self._orders += map(thrift.encode, _items(footer, _COLUMN_ORDERS))
            (group,) = _items(footer, _ROW_GROUPS)
            chunks += (_moved(each, self._position - len(_MARK)) for each in _items(group, _CHUNKS))
            plain_size += group[_PLAIN_SIZE][1]
            self._write(file[len(_MARK) : footer_start])
        self._rows += group[_GROUP_ROWS][1]
        joined = {
            _CHUNKS: (LIST, (STRUCT, chunks)),
            _PLAIN_SIZE: (INT64, plain_size),
            _GROUP_ROWS: group[_GROUP_ROWS],
            _GROUP_START: (INT64, start),
            _STORED_SIZE: (INT64, self._position - start),
        }
        self._groups.append(thrift.encode(joined))

    def finish(self) -> None:
        root = _items(self._template, _SCHEMA)[0] | {_CHILDREN: (INT32, len(self._columns))}
        footer = self._template | {
            _SCHEMA: (LIST, (STRUCT, [root, *self._columns])),
            _FILE_ROWS: (INT64, self._rows),
            _ROW_GROUPS: (LIST, (STRUCT, self._groups)),
            _COLUMN_ORDERS: (LIST, (STRUCT, self._orders)),
        }
        start = self._position
        thrift.write(self._write, STRUCT, footer)
        self._write((self._position - start).to_bytes(4, "little") + _MARK)

    def _write(self, data: bytes) -> None:
        self._stream.write(data)
        self._position += len(data)  # A pipe cannot tell.


def _items(struct: Struct, field: int) -> Any:
    _, (_, items) = struct[field]
    return items


def _moved(chunk: Struct, distance: int) -> bytes:
    for struct, fields in ((chunk, [_CHUNK_START]), (chunk[_CHUNK_METADATA][1], _PAGE_STARTS)):
        for field in struct.keys() & fields:
            if start := struct[field][1]:
                struct[field] = INT64, start + distance
    return thrift.encode(chunk)
