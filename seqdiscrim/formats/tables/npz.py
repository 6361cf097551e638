"""Read the arrays `ids`, `names` and `values` of a `.npz` file, some rows at a time."""

import math
from collections.abc import Iterator
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from seqdiscrim.errors import FormatError
from seqdiscrim.formats.tables.blocks import rows_per_part


def read_npz(
    file: BinaryIO, source: str, cells: int
) -> Iterator[tuple[list[str], list[str], NDArray[Any]]]:
    """The ids, names and values of one part or more, each of about so many `cells`."""
    try:
        with np.load(file, allow_pickle=False) as arrays:
            names = arrays["names"].astype(str).tolist()
            rows = rows_per_part(cells, len(names))
            members = (_pieces(arrays.zip.open(f"{key}.npy"), rows) for key in ("ids", "values"))
            for ids, values in zip(*members, strict=True):
                if values.shape != (*ids.shape, len(names)):
                    raise ValueError
                yield ids.astype(str).tolist(), names, values
    except MemoryError:
        raise
    except Exception:  # Each layer of the format has errors of its own.
        cause = "damaged, or not the arrays ids, names and values"
        raise FormatError(source, f"{cause}; write it with `seqdiscrim features`") from None


def _pieces(member: IO[bytes], rows: int) -> Iterator[NDArray[Any]]:
    np.lib.format.read_magic(member)
    (count, *shape), is_by_column, dtype = np.lib.format.read_array_header_1_0(member)
    whole = np.frombuffer(member.read(), dtype).reshape(*shape, count).T if is_by_column else None
    for first in range(0, max(count, 1), rows):
        if whole is not None:
            yield whole[first : first + rows]
        else:
            piece = min(rows, count - first), *shape
            data = member.read(math.prod(piece) * dtype.itemsize)
            yield np.frombuffer(data, dtype).reshape(piece)
