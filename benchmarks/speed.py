"""Time seqdiscrim and the fastest peer in turn, check that they agree, and print the ratios.

    python -m benchmarks.speed FOLDER [--only WORD] [--scale X] [--runs N]

FOLDER needs 12 GB. The peers are in the `benchmarks` extra, and in the Debian packages kraken2,
seqkit, r-cran-mass, r-bioc-biostrings and time. make_tasks.py names the packages of genomes.
"""

import argparse
import compileall
import os
import subprocess
import sys
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

import seqdiscrim as sd
from benchmarks import kraken, pipeline
from benchmarks.inputs import Inputs
from benchmarks.make_tasks import read_fasta
from benchmarks.measure import ROOT, SEQDISCRIM, Cost, print_header, print_row, run
from seqdiscrim.estimators import DiscriminantClassifier

CHECKED_ROWS = 100_000
# The least of each for a function in a running process, as in peers.R. The best call counts.
CALLS, SECONDS = 5, 2
DECOMPRESS = (
    "import sys; from isal import igzip; file = igzip.open(sys.argv[1])\n"
    "while file.read(1 << 17): pass"
)


class Row(NamedTuple):
    job: str
    peer: str
    ours: Cost
    theirs: Cost
    target: float


def check(agreement: float, least: float, what: str) -> None:
    if not agreement >= least:
        sys.exit(f"{what}: only {agreement:.4%} of our output agrees with the peer's")


class Race:
    def __init__(self, inputs: Inputs, runs: int) -> None:
        self.inputs, self.runs = inputs, runs

    def classify_linear(self) -> Iterator[Row]:
        inputs, task = self.inputs, self.inputs.tasks / "species"
        model = inputs.model("species", "--method", "linear", "-f", "canonical:4")
        peer, theirs = [sys.executable, "-m", "benchmarks.pipeline"], inputs.folder / "peer.pickle"
        run([*peer, "train", task / "train.fasta", task / "train.tsv", theirs])
        for job, path, target in (
            ("`classify`, `linear` on `canonical:4`, 6 M reads", inputs.reads(6_000_000), 5),
            ("The same, 300,000 contigs of 3 kb", inputs.contigs(300_000), 2),
            ("The same, 182 sequences of 4.5 kb", inputs.contigs(182, 4500, scaled=False), 1.5),
        ):
            costs = self._processes(
                ["classify", path, "-m", model],
                [*peer, "classify", theirs, path, inputs.peer_output],
            )
            check((self._ours()["best"] == self._theirs()["best"]).mean(), 0.999, job)
            yield Row(job, "needletail + vambcore + scikit-learn", *costs, target)

    def classify_default(self) -> Iterator[Row]:
        inputs, job = self.inputs, "`classify`, default model of `species_genomes`, 6 M reads"
        task, reads = inputs.tasks / "species_genomes", inputs.reads(6_000_000)
        classes = kraken.build_database(task, task / "kraken")
        costs = self._processes(
            ["classify", reads, "-m", inputs.model(task.name)],
            kraken.command(task / "kraken", reads, inputs.peer_output),
        )
        theirs = kraken.read_calls(inputs.peer_output, classes, CHECKED_ROWS).dropna()
        check((self._ours()["best"][theirs.index] == theirs).mean(), 0.98, job)
        yield Row(job, "kraken2", *costs, 4)

    def classify_gzip(self) -> Iterator[Row]:
        inputs = self.inputs
        reads = inputs.gzipped(inputs.reads(6_000_000))
        model = inputs.model("species", "--method", "linear", "-f", "canonical:4")
        tiny = ["classify", inputs.contigs(1, scaled=False), "-m", model]
        start_up = self._processes(tiny, ["true"])[0].seconds
        ours, theirs = self._processes(
            ["classify", reads, "-m", model], [sys.executable, "-c", DECOMPRESS, reads]
        )
        job = f"`classify`, `linear`, 6 M gzipped reads, less {start_up:.2f} s of start-up"
        ours = ours._replace(seconds=ours.seconds - start_up)
        yield Row(job, "isal, only decompressing", ours, theirs, 1 / 1.3)

    def features_words(self) -> Iterator[Row]:
        inputs, job = self.inputs, "`features -f canonical:4` to TSV, 2 M reads"
        reads, kmertools = inputs.reads(2_000_000), SEQDISCRIM.with_name("kmertools")
        options = ["-k", "4", "-p", "tsv", "-t", "2"]
        costs = self._processes(
            ["features", reads, "-f", "canonical:4"],
            [kmertools, "comp", "oligo", "-i", reads, "-o", inputs.peer_output, *options],
        )
        theirs = self._theirs(header=None, index_col=None)
        check(np.isclose(self._ours(), theirs, atol=1e-6).mean(), 1, job)
        yield Row(job, "kmertools", *costs, 2)

    def features_bases(self) -> Iterator[Row]:
        inputs = self.inputs
        for job, path, target in (
            ("`features -f bases`, 6 M reads", inputs.reads(6_000_000), 3),
            ("The same, 3 Gbp of contigs", inputs.contigs(1_000_000), 1),
        ):
            bases = [f"--base-content={base}" for base in "ACGT"]
            costs = self._processes(
                ["features", path],
                ["seqkit", "fx2tab", "-j", "2", "-n", "-i", *bases, "-o", inputs.peer_output, path],
            )
            close = np.isclose(100 * self._ours(), self._theirs(header=None), atol=0.006)
            check(close.all(axis=1).mean(), 0.999, job)  # seqkit counts N in the total.
            yield Row(job, "seqkit", *costs, target)

    def extract_features(self) -> Iterator[Row]:
        for what, path in (
            ("50,000 strings of 3 kb", self.inputs.contigs(50_000)),
            ("300,000 strings of 150 bases", self.inputs.contigs(300_000, 150)),
        ):
            strings = [sequence for _, sequence in read_fasta(path)]
            for features, width, step in (("kmer:4", 4, 1), ("codon", 3, 3)):
                job = f"`extract_features`, `{features}`, {what}"
                ours, table = self._in_process(
                    sd.extract_features, features=features, sequences=strings
                )
                theirs, figure = _in_r("words", path, width, step)
                check(np.isclose((table.to_numpy() ** 2).sum(), figure, rtol=1e-9), 1, job)
                peers = {"Biostrings": theirs}
                if features == "kmer:4":
                    peers["vambcore"] = self._in_process(_vambcore_frequencies, strings)[0]
                fastest = min(peers, key=peers.get)
                yield Row(job, fastest, ours, peers[fastest], 2)

    def fit(self) -> Iterator[Row]:
        rows, labels = self._table(200_000)
        priors = np.full(10, 0.1)
        for job, rules, predicts, target in (
            (
                "Fit `linear`, 200,000 × 136, 10 classes",
                (DiscriminantClassifier(), LinearDiscriminantAnalysis("lsqr", priors=priors)),
                False,
                2.5,
            ),
            (
                "Fit and predict `quadratic`, the same",
                (
                    DiscriminantClassifier(method="quadratic"),
                    QuadraticDiscriminantAnalysis(priors=priors, tol=1e-12),
                ),
                True,
                4,
            ),
        ):
            costs = [self._in_process(_fit, rule, rows, labels, predicts)[0] for rule in rules]
            check((rules[0].predict(rows) == rules[1].predict(rows)).mean(), 0.999, job)
            yield Row(job, "scikit-learn", *costs, target)

    def leave_one_out(self) -> Iterator[Row]:
        rows, labels = self._table(20_000)
        path = self.inputs.folder / "table.tsv"
        pd.DataFrame(rows, labels).to_csv(path, sep="\t", index_label="label")
        for method, function in (("linear", "lda"), ("quadratic", "qda")):
            job = f"`evaluate`, leave-one-out, `{method}`, 20,000 × 136"
            ours, result = self._in_process(sd.evaluate, rows, labels, method=method, cv="loo")
            theirs, errors = _in_r("loo", path, function)
            # MASS's posteriors underflow to NaN for a few rows far from every class.
            check(1 - abs(result.errors["errors"][0] - errors) / len(rows), 0.999, job)
            yield Row(job, "MASS", ours, theirs, 10)

    def _table(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Real 4-mer counts of full rank, in ten classes that overlap: noisy tenths of GC."""
        path = self.inputs.contigs(count, 600)
        rows = np.sqrt(sd.extract_features(path, "canonical:4").to_numpy())
        gc = sd.extract_features(path, "gc")["GC"]
        noisy = gc + np.random.default_rng(0).normal(0, 0.01, len(gc))
        return np.ascontiguousarray(rows), pd.qcut(noisy, 10, labels=False).to_numpy()

    def _processes(self, ours: list, theirs: list) -> tuple[Cost, Cost]:
        """The best of some runs in turn. A first run of ours warms the caches."""
        ours = [SEQDISCRIM, *ours, "-o", self.inputs.output]
        run(ours)
        costs = []
        for _ in range(self.runs):
            for command, output in ((ours, self.inputs.output), (theirs, self.inputs.peer_output)):
                output.unlink(missing_ok=True)
                os.sync()  # Or the other's output would be flushed meanwhile.
                costs.append(run(command))
        return min(costs[::2]), min(costs[1::2])

    def _in_process(self, function, *arguments, **options):
        result = function(*arguments, **options)
        os.sync()
        times = []
        while len(times) < CALLS or sum(times) < SECONDS:
            times.append(timeit.timeit(lambda: function(*arguments, **options), number=1))
        return Cost(min(times), np.nan), result

    def _ours(self) -> pd.DataFrame:
        return pd.read_csv(self.inputs.output, sep="\t", index_col=0, nrows=CHECKED_ROWS)

    def _theirs(self, **options) -> pd.DataFrame:
        options = {"index_col": 0} | options
        return pd.read_csv(self.inputs.peer_output, sep="\t", nrows=CHECKED_ROWS, **options)


def _fit(rule, rows, labels, predicts: bool):
    rule.fit(rows, labels)
    return rule.predict(rows) if predicts else None


def _vambcore_frequencies(strings: list[str]) -> np.ndarray:
    counts = pipeline.count(strings)
    return counts / counts.sum(axis=1, keepdims=True)


def _in_r(*arguments: object) -> tuple[Cost, float]:
    command = ["Rscript", ROOT / "benchmarks" / "peers.R", *map(str, arguments)]
    seconds, figure = map(float, subprocess.check_output(command).split())
    return Cost(seconds, np.nan), figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", default="", help="run the jobs whose method has this in its name")
    parser.add_argument("--scale", type=float, default=1, help="multiply the number of records")
    parser.add_argument("--runs", type=int, default=3, help="of each process; the best counts")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(sd.__file__).parent, quiet=1)
    race = Race(Inputs(arguments.folder, arguments.scale), arguments.runs)
    print_header("Job", "Peer", "Ours, s", "Peer, s", "Ratio", "Target", "Ours, MB", "Peer, MB")
    for name in vars(Race):
        if not name.startswith("_") and arguments.only in name:
            for job, peer, ours, theirs, target in getattr(race, name)():
                ratio = theirs.seconds / ours.seconds
                print_row(
                    job,
                    peer,
                    *(f"{cost.seconds:.3g}" for cost in (ours, theirs)),
                    f"{ratio:.2f}" + ("" if ratio >= target else " (missed)"),
                    f"{target:.2g}",
                    *(f"{cost.megabytes:.0f}".replace("nan", "") for cost in (ours, theirs)),
                )


if __name__ == "__main__":
    main()
