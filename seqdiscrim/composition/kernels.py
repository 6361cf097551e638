"""Kernels that walk the words of sequences. A word with an ambiguous letter is skipped.

A word is a number in base 4. Indexes are made unsigned, or numba would test each for wrapping.
"""

from numpy import uint64

from seqdiscrim import simd
from seqdiscrim.arrays import Bytes, Floats, Integers
from seqdiscrim.compiled import inlined, kernel
from seqdiscrim.formats.records import AMBIGUOUS

CHUNK = 1023
"""Positions whose words are listed at a time, in the scratch array `listed`: whole codons."""


@kernel
def count_words(
    codes: Bytes,
    starts: Integers,
    stops: Integers,
    k: int,
    step: int,
    column_of: Integers,
    tally: Integers,
    listed: Integers,
    as_frequencies: bool,
    out: Floats,
    first_column: int,
) -> None:
    """Fill a run of columns of `out`. `tally` has two spare columns, as `Words.column_of` says."""
    width = len(tally) - 2
    for record in range(len(starts)):
        words = _tally(codes, starts[record], stops[record], k, step, column_of, tally, listed)
        divisor = max(words, 1) if as_frequencies else 1
        row = out[record, first_column : first_column + width]
        for column in range(width):
            row[column] = tally[column] / divisor


@kernel
def tally_words(
    codes: Bytes,
    starts: Integers,
    stops: Integers,
    k: int,
    step: int,
    column_of: Integers,
    tallies: Integers,
    listed: Integers,
    words: Integers,
) -> None:
    for record in range(len(starts)):
        start, stop = starts[record], stops[record]
        words[record] = _tally(codes, start, stop, k, step, column_of, tallies[record], listed)


@kernel
def sum_rows(
    codes: Bytes,
    starts: Integers,
    stops: Integers,
    k: int,
    step: int,
    table: Floats,
    listed: Integers,
    totals: Floats,
    sums: Floats,
    words: Integers,
) -> None:
    """Add up, for each record, the rows of its words in a flat table that ends with zeros."""
    width = sums.shape[1]
    totals[:] = 0.0
    for record in range(len(starts)):
        words[record] = 0
        for first in range(starts[record], stops[record], CHUNK):
            found = _list_words(codes, first, stops[record], k, step, listed)
            words[record] += found
            for spare in range(simd.LANES):
                listed[uint64(found + spare)] = 1 << 2 * k
            padded = (found + simd.LANES - 1) // simd.LANES * simd.LANES
            simd.add_rows(table, width, listed, padded, totals)
        for column in range(width):
            sums[record, column], totals[column] = totals[column], 0.0


@kernel
def count_by_class(
    codes: Bytes,
    starts: Integers,
    stops: Integers,
    k: int,
    classes: Integers,
    listed: Integers,
    counts: Floats,
) -> None:
    """Add each record's overlapping words to counts[word, its class]."""
    for record in range(len(starts)):
        for first in range(starts[record], stops[record], CHUNK):
            for i in range(_list_words(codes, first, stops[record], k, 1, listed)):
                counts[listed[i], uint64(classes[record])] += 1


@kernel
def count_known(codes: Bytes, starts: Integers, stops: Integers, out: Integers) -> None:
    for record in range(len(starts)):
        start, stop = starts[record], stops[record]
        out[record] = stop - start - simd.count_equal(codes, start, stop, AMBIGUOUS)


@inlined
def _tally(
    codes: Bytes,
    start: int,
    stop: int,
    k: int,
    step: int,
    column_of: Integers,
    tally: Integers,
    listed: Integers,
) -> int:
    """Count words by column, and return how many count towards the frequencies."""
    tally[:] = 0
    words = 0
    if k == 1:  # Four counters would wait on one another.
        for base in range(4):
            count = simd.count_equal(codes, start, stop, base)
            tally[column_of[base]] += count
            words += count
    else:
        has_own_columns = len(column_of) == len(tally) - 2
        for first in range(start, stop, CHUNK):
            found = _list_words(codes, first, stop, k, step, listed)
            words += found
            for i in range(found):
                tally[listed[i] if has_own_columns else column_of[listed[i]]] += 1
    return words - int(tally[len(tally) - 1])


@inlined
def _list_words(codes: Bytes, first: int, stop: int, k: int, step: int, listed: Integers) -> int:
    """List the words that start within CHUNK of `first` and end by `stop`. Returns how many."""
    places = min(CHUNK, stop - first - k + 1)
    is_clean = places >= simd.WORDS
    if is_clean:
        for place in range(0, places, simd.WORDS):
            place = min(place, places - simd.WORDS)  # The last vector steps back to fit.
            is_clean &= simd.write_words(codes, first + place, k, listed, place)
    if is_clean and step == 1:
        return places
    found = 0
    if is_clean:
        for place in range(0, places, step):
            listed[uint64(found)] = listed[uint64(place)]
            found += 1
        return found
    word, known = 0, 0
    for end in range(places + k - 1 if places > 0 else 0):
        code = codes[uint64(first + end)]
        word = word * 4 + code
        known = 0 if code == AMBIGUOUS else known + 1
        listed[uint64(found)] = word & ((1 << 2 * k) - 1)
        found += known >= k and (step == 1 or end % 3 == 2)
    return found
