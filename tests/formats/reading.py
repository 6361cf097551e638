"""Read sequence files as plain Python values, in blocks of any size."""

from contextlib import contextmanager
from unittest.mock import patch

from seqdiscrim.formats import fastx, sequences
from seqdiscrim.formats.tables import features
from seqdiscrim.parallel import Workers


@contextmanager
def block_sizes(block, head):
    with patch.object(fastx, "BLOCK_BYTES", block), patch.object(sequences, "_HEAD_BYTES", head):
        yield


def items(spans):
    return [spans.data[a:b].tobytes() for a, b in zip(spans.starts, spans.stops, strict=True)]


def letters(spans):
    return [codes.translate(b"ACGTN".ljust(256, b"!")).decode() for codes in items(spans)]


def read(path, threads=1, **options):
    """Each record's id and letters, with N for every ambiguous one."""
    records = []
    with Workers(threads) as workers:
        for batch in sequences.read_sequences(path, workers, **options):
            found = letters(batch.sequences)
            assert batch.lengths.tolist() == [len(each) for each in found]
            assert batch.known.tolist() == [len(each) - each.count("N") for each in found]
            records += zip(batch.ids.decode(), found, strict=True)
    return records


def normal(sequence):
    """What `read` should give for these letters."""
    plain = str(sequence).upper().replace("U", "T").replace("-", "")
    return "".join(letter if letter in "ACGT" else "N" for letter in plain)


def read_feature_table(path, **options):
    with patch.object(features, "PART_BYTES", 1 << 24):
        (table,) = features.stream_feature_table(path, **options)
    return table
