"""Batches from sequences that are Python objects: strings, and Biopython's records."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from itertools import islice
from operator import length_hint
from typing import Any, NamedTuple, TypeVar

import numpy as np

from seqdiscrim.arrays import Bytes, Integers
from seqdiscrim.errors import FormatError, UsageError
from seqdiscrim.formats import fastx, scanner
from seqdiscrim.formats.records import RecordBatch, Spans
from seqdiscrim.formats.shelf import shelved_copy

Item = TypeVar("Item")

_LINE_WIDTH = 80
_NO_ID = (None, "", "<unknown id>")  # The last is Biopython's.
_SLACK = " " * (scanner.PADDING - 1)
_MOST_AT_ONCE, _ITEM_BYTES = 256, 16


class Entry(NamedTuple):
    id: str
    letters: bytes
    description: str = ""
    coding: bytes | None = None
    line: int | None = None


def entry_from(
    record_id: str, sequence: Any, source: str, coding: bool, line: int | None = None
) -> Entry:
    """From a str, bytes, `Seq` or `SeqRecord`. `coding` asks for the codons of CDS features."""
    if isinstance(sequence, str) and not coding:
        return Entry(record_id, sequence.encode())
    is_record = hasattr(sequence, "features")
    if coding and not is_record:
        raise no_annotation(source)
    letters = sequence.seq if is_record else sequence
    if not isinstance(letters, bytes | bytearray) and not hasattr(letters, "defined"):
        raise UsageError(f"{record_id!r} is {type(sequence).__name__}, not a sequence")
    if not getattr(letters, "defined", True):
        cause = f"{record_id!r} holds no sequence, perhaps only a CONTIG line; get the full record"
        raise FormatError(source, cause, line)
    description = sequence.description.removeprefix(record_id).strip() if is_record else ""
    codons = _codons_of(sequence, source, line) if coding else None
    return Entry(record_id, bytes(letters), description, codons, line)


def no_annotation(source: str) -> FormatError:
    return FormatError(source, "the ':cds' features need annotation; give GenBank or EMBL")


def batches_from_objects(
    sequences: Iterable[Any], ids: Iterable[Any] | None, source: str, coding: bool, keep_text: bool
) -> Iterator[RecordBatch]:
    """Without `ids`, a record has its own id, and what has none is numbered from 1."""
    decoder, done = _Decoder(source), 0
    keys = None if ids is None else map(str, ids)
    for group in _groups(iter(sequences), length_hint, _MOST_AT_ONCE):
        names = None if keys is None else list(islice(keys, len(group)))
        if not (coding or keep_text) and set(map(type, group)) == {str}:
            spans = _numbers(done + 1, len(group)) if names is None else Spans.of_text(names)
            yield decoder.of_strings(spans, group)
        else:
            names = names or [_id_of(item, number) for number, item in enumerate(group, done + 1)]
            pairs = zip(names, group, strict=True)
            entries = [entry_from(name, item, source, coding) for name, item in pairs]
            yield decoder.of_entries(entries, keep_text)
        done += len(group)
    fastx.report_foreign_letters(source, decoder.foreign)


def batches_from_entries(
    entries: Iterator[Entry], source: str, keep_text: bool
) -> Iterator[RecordBatch]:
    decoder = _Decoder(source)
    for group in _groups(entries, lambda entry: len(entry.letters), 1):
        yield decoder.of_entries(group, keep_text)
    fastx.report_foreign_letters(source, decoder.foreign)


def _groups(
    items: Iterator[Item], size_of: Callable[[Item], int], step: int
) -> Iterator[list[Item]]:
    """About a block of sequence at a time, taking up to `step` items between checks of the size."""
    group: list[Item] = []
    size = 0
    while more := list(islice(items, min(len(group) + 1, step))):
        group += more
        size += sum(map(size_of, more)) + _ITEM_BYTES * len(more)
        if size >= fastx.BLOCK_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _id_of(item: Any, number: int) -> str:
    own = getattr(item, "id", None)
    return str(number if own in _NO_ID else own)


def _numbers(first: int, count: int) -> Spans:
    """Consecutive numbers as text, without an object for each."""
    places = 10 ** np.arange(len(str(first + count)))[::-1]
    leading = np.arange(first, first + count) // places[:, None]
    stops = len(places) * np.arange(1, count + 1)
    digits = (leading.T % 10 + ord("0")).astype(np.uint8, order="C").ravel()
    return Spans(digits, stops - np.count_nonzero(leading, axis=0), stops)


class _Decoder:
    def __init__(self, source: str) -> None:
        self._source = source
        self.foreign = 0

    def of_strings(self, ids: Spans, sequences: list[str]) -> RecordBatch:
        text = "\n".join([_SLACK, *sequences, _SLACK])
        sized: Sequence[Sized] = sequences if text.isascii() else [s.encode() for s in sequences]
        codes, fields, foreign = self._decode(text.encode(), sized, ids)
        self.foreign += foreign
        return fastx.batch_from_fields(self._source, ids, codes, fields)

    def of_entries(self, entries: list[Entry], keep_text: bool) -> RecordBatch:
        ids = Spans.of_text([entry.id for entry in entries])
        texts = _as_fasta(entries) if keep_text else None

        def decode(sequences: list[bytes]) -> tuple[Bytes, Integers, int]:
            text = bytearray(b"\n").join([_SLACK.encode(), *sequences, _SLACK.encode()])
            return self._decode(text, sequences, ids, entries)

        codes, fields, foreign = decode([entry.letters for entry in entries])
        self.foreign += foreign
        coding = None
        if entries[0].coding is not None:
            codons, spans, _ = decode([entry.coding or b"" for entry in entries])
            coding = Spans(codons, spans[scanner.SEQUENCE_START], spans[scanner.SEQUENCE_STOP])
        return fastx.batch_from_fields(self._source, ids, codes, fields, coding=coding, texts=texts)

    def _decode(
        self,
        text: bytes | bytearray,
        sequences: Sequence[Sized],
        ids: Spans,
        entries: Sequence[Entry] = (),
    ) -> tuple[Bytes, Integers, int]:
        lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        if lengths.max() > fastx.MAX_RECORD_BYTES:
            raise FormatError(self._source, fastx.RECORD_TOO_LONG)
        fields = np.empty((scanner.N_FIELDS, len(sequences)), np.int64)
        stops = scanner.PADDING + np.cumsum(lengths + 1)
        letters = np.frombuffer(text, np.uint8)
        codes = letters if letters.flags.writeable else np.empty_like(letters)
        fault, byte, record, _, foreign = scanner.scan_bare(letters, stops, codes, fields)
        if fault != scanner.Fault.NONE:
            cause = fastx.describe_fault(fault, byte, ids[record : record + 1].decode()[0])
            raise FormatError(self._source, cause, entries[record].line if entries else None)
        return codes, fields, foreign


def _codons_of(record: Any, source: str, line: int | None) -> bytes:
    genes = []
    for feature in record.features:
        if feature.type != "CDS" or {"pseudo", "pseudogene"} & feature.qualifiers.keys():
            continue
        try:
            genes.append(_whole_codons(feature, record.seq))
        except ValueError as error:
            raise FormatError(
                source, f"a CDS of {record.id!r} is unusable: {error}", line
            ) from error
    return b"".join(genes)


def _whole_codons(feature: Any, sequence: Any) -> bytes:
    codon_start = int(feature.qualifiers.get("codon_start", ["1"])[0])
    if codon_start not in (1, 2, 3):
        raise ValueError(f"its codon_start is {codon_start}")
    gene = bytes(feature.extract(sequence))
    if len(gene) != len(feature):
        raise ValueError("it runs past the end of the sequence")
    gene = gene[codon_start - 1 :]
    return gene[: len(gene) - len(gene) % 3]


def _as_fasta(entries: list[Entry]) -> Spans:
    text, borders = io.BytesIO(), [0]
    for entry in entries:
        text.write(" ".join(f">{entry.id} {entry.description}".split()).encode() + b"\n")
        starts = range(0, len(entry.letters), _LINE_WIDTH)
        text.writelines(entry.letters[at : at + _LINE_WIDTH] + b"\n" for at in starts)
        borders.append(text.tell())
    data = shelved_copy(np.frombuffer(text.getbuffer(), np.uint8))
    return Spans.end_to_end(data, np.diff(borders))
