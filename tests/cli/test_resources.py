"""Threads and memory."""

import re
import sys
import tracemalloc
from pathlib import Path

import pytest

import seqdiscrim as sd
from tests.analysis.examples import (
    by_gc,
    dna,
    write_fasta,
)
from tests.reliability import processes


@pytest.mark.parametrize("method", ["auto", "markov", "linear -f kmer:3", "quadratic", "prototype"])
def test_threads_do_not_change_a_byte(run, method):
    for name, shares in (("a", [("a", 0.45)]), ("b", [("b", 0.55)])):
        sequences, _ = by_gc(100, 300, shares)
        for part in range(3):  # Each file is a task of its own.
            write_fasta(f"{name}{part}.fa", dict(list(sequences.items())[part::3]))
    results = set()
    for threads in (1, 3):
        run(f"train a=a?.fa b=b?.fa --method {method} -t {threads} -o m.npz")
        calls = run(f"classify a0.fa b0.fa train.fasta -m m.npz --scores -t {threads}").out
        results.add((Path("m.npz").read_bytes(), calls))
    assert len(results) == 1


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("train.fasta --labels labels.tsv --method linear -f kmer:8", 2, "34.4 GB"),
        (r"train.fasta --label-pattern '\S+' --method markov --order 11", 2, "8.1 GB"),
        (r"train.fasta --label-pattern '\S+' --method quadratic -f kmer:6", 2, "GB of covariances"),
        (r"many.fa --label-pattern '\S+' --method linear", 1, "over 10,000 classes"),
        ("wide.npz --table --label-pattern '[ab]'", 2, "65,536 features"),
    ],
)
def test_what_cannot_fit_is_refused_before_it_is_allocated(run, arguments, status, words):
    write_fasta("many.fa", dict.fromkeys(range(10_001), "ACGT" * 10))
    sd.write_features(
        {name: dna(99, seed=i) for i, name in enumerate(["a1", "a2", "b1"])}, "wide.npz", "kmer:8"
    )
    tracemalloc.start()
    try:
        assert words in run(f"train {arguments} -o m.npz", status).err
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def growth_in_memory(small, large, *options):
    """The peak of a process that classifies `large`, less that for `small`, in bytes."""
    script = (
        "import sys; from seqdiscrim.cli import main; status = main(sys.argv[1:]); "
        "print(open('/proc/self/status').read()); sys.exit(status)"
    )
    peaks = []
    for path in (large, small, large):  # The first run compiles.
        status, report, _ = processes.run(
            "classify", path, "-o", "calls.tsv", *options, command=[sys.executable, "-c", script]
        )
        assert status == 0
        peaks.append(int(re.search(r"VmHWM:\s*(\d+)", report)[1]) * 1024)
    return peaks[2] - peaks[1]


on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@on_linux
@pytest.mark.usefixtures("run")
def test_splitting_holds_one_chromosome_once():
    length = 60_000_000
    write_fasta("long.fa", dict.fromkeys("ab", "AACG" * (length // 4)))
    growth = growth_in_memory("train.fasta", "long.fa", "--split-dir", "split", "-t", 2)
    assert growth < 1.5 * length


@on_linux
@pytest.mark.usefixtures("run")
def test_genbank_chromosomes_are_held_one_at_a_time_and_only_twice():
    def record(rows):
        lines = (f"{60 * row + 1:9}{' aacgaacgtt' * 6}\n" for row in range(rows))
        locus = f"LOCUS       a {60 * rows:26} bp    DNA     linear   SYN 01-JAN-2020"
        return f"{locus}\nORIGIN\n{''.join(lines)}//\n"

    rows = 600_000
    Path("short.gb").write_text(record(1))
    Path("long.gb").write_text(3 * record(1) + 2 * record(rows))
    growth = growth_in_memory("short.gb", "long.gb", "--split-dir", "split", "-t", 2)
    assert growth < 2.5 * 60 * rows
