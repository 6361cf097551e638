"""Write a table as the arrays `ids`, `names` and `values` of a `.npz` file, some rows at a time."""

import io
import math
import zipfile
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from seqdiscrim.formats.spool import Spool


class NpzWriter:
    """Values go straight to the seekable `stream`. Ids wait, since the longest sets their type."""

    def __init__(
        self, stream: BinaryIO, names: Sequence[str], value_type: np.dtype[Any], ids: Spool
    ) -> None:
        self._stream, self._names, self._value_type, self._ids = stream, names, value_type, ids
        self._id_type = np.dtype("U1")
        self._count = self._checksum = 0
        self._write_headers()

    def write(self, arrays: tuple[NDArray[np.str_], NDArray[Any]]) -> None:
        from isal.isal_zlib import crc32

        ids, values = arrays
        self._ids.append(ids)
        self._id_type = np.promote_types(self._id_type, ids.dtype)
        self._count += len(ids)
        self._checksum = crc32(values.data, self._checksum)
        self._stream.write(values.data)

    def finish(self) -> None:
        self._stream.seek(0)
        values = self._write_headers()
        self._stream.seek(0, io.SEEK_END)
        names = np.array(self._names)
        with zipfile.ZipFile(self._stream, "w") as archive:
            archive.filelist.append(values)
            with archive.open("ids.npy", "w", force_zip64=True) as member:
                member.write(_array_header(self._id_type, (self._count,)))
                member.writelines(ids.astype(self._id_type).tobytes() for ids in self._ids)
            with archive.open("names.npy", "w", force_zip64=True) as member:
                member.write(_array_header(names.dtype, names.shape) + names.tobytes())

    def _write_headers(self) -> zipfile.ZipInfo:
        """Of the values so far. NumPy pads its header, so that the number of rows can grow."""
        from isal.isal_zlib import crc32, crc32_combine

        shape = self._count, len(self._names)
        header = _array_header(self._value_type, shape)
        size = math.prod(shape) * self._value_type.itemsize
        entry = zipfile.ZipInfo("values.npy")
        entry.header_offset, entry.CRC = 0, crc32_combine(crc32(header), self._checksum, size)
        entry.file_size = entry.compress_size = len(header) + size
        self._stream.write(entry.FileHeader(zip64=True) + header)
        return entry


def _array_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    header = io.BytesIO()
    fields = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()
