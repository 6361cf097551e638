"""Time all the other things that users call, each at one size and at ten times that.

    python -m benchmarks.survey FOLDER [--only WORD]

Whole processes give their peak memory too. There are no peers here: it shows what is out of line.
"""

import argparse
import functools
import os
import shutil
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from Bio import SeqIO

import seqdiscrim as sd
from benchmarks.inputs import Inputs
from benchmarks.measure import ROOT, SEQDISCRIM, Cost, print_header, print_row, run

Job = tuple[str, int, Callable[[int], Cost]]
"""A description with a place for the size, the larger size, and what to time."""


class Survey:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.scratch = inputs, inputs.folder / "scratch"

    def linear(self) -> Iterator[Job]:
        reads = self.inputs.reads
        classify = self._classifier("species", "--method", "linear", "-f", "canonical:4")
        yield "`classify`, `linear`, {:,} reads", 6_000_000, lambda n: classify(reads(n))
        for name, *options in (
            ("`--scores`", "--scores"),
            ("`--scores --threads 64`", "--scores", "--threads", "64"),
            ("`--split-dir`", "--split-dir", self.scratch / "split"),
            ("`--split-dir`, gzipped", "--split-dir", self.scratch, "--split-compression", "gz"),
        ):
            yield name + ", {:,} reads", 2_000_000, lambda n, o=options: classify(reads(n), *o)
        yield (
            "`--paired`, {:,} pairs",
            2_000_000,
            lambda n: classify(reads(n), reads(n), "--paired"),
        )
        heaviest = "--paired", "--scores", "--split-dir", self.scratch / "split", "--threads", "64"
        yield (
            "`--paired --scores --split-dir --threads 64` to `.parquet`, {:,} pairs",
            2_000_000,
            lambda n: classify(reads(n), reads(n), *heaviest, output="out.parquet"),
        )
        yield "GenBank, {} × 4.6 Mb", 10, lambda n: classify(self.inputs.genbank(n))

    def other_rules(self) -> Iterator[Job]:
        for method, features in (
            ("linear", "canonical:6"),
            ("diaglinear", "canonical:8"),
            ("linear", "codon"),
            ("quadratic", "canonical:4"),
        ):
            options = "--method", method, "-f", features, "--shrinkage", "auto"
            classify = self._classifier("species", *options)
            name = f"`classify`, `{method}` on `{features}`, {{:,}} reads"
            yield name, 2_000_000, lambda n, c=classify: c(self.inputs.reads(n))

    def default_model(self) -> Iterator[Job]:
        inputs = self.inputs
        classify = self._classifier("genus16s")
        yield "`auto` of 396 classes, {:,} reads", 200_000, lambda n: classify(inputs.reads(n))
        model = inputs.model("species_genomes")
        for name, *command in (
            ("`classify`", "classify"),
            ("`--split-dir`", "classify", "--split-dir", self.scratch / "split"),
            ("`scan`", "scan"),
        ):
            yield (
                name + ", `auto`, two chromosomes of {:,} bases",
                250_000_000,
                lambda n, c=command: self._command(*c, inputs.chromosomes(2, n), "-m", model),
            )

    def features(self) -> Iterator[Job]:
        for features, size, output in (
            ("codon", 2_000_000, "out.tsv"),
            ("kmer:6", 200_000, "out.tsv"),
            ("kmer:8", 20_000, "out.tsv"),
            ("canonical:4", 2_000_000, "out.parquet"),
            ("kmer:6", 200_000, "out.parquet"),
            ("kmer:8", 20_000, "out.parquet"),
            ("canonical:4", 2_000_000, "out.npz"),
        ):
            yield (
                f"`features -f {features}` to `{Path(output).suffix}`, {{:,}} reads",
                size,
                lambda n, f=features, o=output: self._command(
                    "features", self.inputs.reads(n), "-f", f, output=o
                ),
            )
        yield (
            "`features -f codon:cds`, GenBank, {} × 4.6 Mb",
            10,
            lambda n: self._command("features", self.inputs.genbank(n), "-f", "codon:cds"),
        )

    def train(self) -> Iterator[Job]:
        def train(path: Path, *options: str) -> Cost:
            return self._command("train", f"a={path}", f"b={path}", *options, output="model.npz")

        for method in ("linear", "quadratic"):
            options = "--method", method, "-f", "canonical:4"
            name = f"`train`, `{method}` on `canonical:4`, twice {{:,}} reads"
            yield name, 2_000_000, lambda n, o=options: train(self.inputs.reads(n), *o)
        options = "--method", "linear", "-f", "canonical:4"
        reads, labels = self.inputs.reads, self.inputs.read_labels
        for order, shuffled in (("an ordered", False), ("a shuffled", True)):
            yield (
                f"`train`, `linear`, {{:,}} reads and {order} label table",
                6_000_000,
                lambda n, s=shuffled: self._command(
                    "train", reads(n), "--labels", labels(n, s), *options
                ),
            )
        yield (
            "`train`, `auto`, twice {:,} contigs of 3 kb",
            300_000,
            lambda n: train(self.inputs.contigs(n)),
        )

    def tables(self) -> Iterator[Job]:
        table, model = self.inputs.table, self.inputs.folder / "model.npz"
        run([SEQDISCRIM, "train", table(100_000, 20, "csv"), "--table", "-o", model])
        long, wide = (1_000_000, 20), (20_000, 1024)
        for name, (size, columns), form, verb, *options in (
            ("`train --table`", long, "csv", "train"),
            ("`classify --table`", long, "csv", "classify", "-m", model),
            ("`classify --table`", long, "parquet", "classify", "-m", model),
            ("`classify --table`", long, "npz", "classify", "-m", model),
            ("`classify --table`", long, "xlsx", "classify", "-m", model),
            ("`--categorical`", long, "csv", "train", "--categorical", "site"),
            ("`--select stepwise`", wide, "csv", "train", "--select", "stepwise"),
            ("`--shrinkage auto`", wide, "parquet", "train", "--shrinkage", "auto"),
            ("`prototype`", long, "csv", "train", "--method", "prototype"),
            ("`evaluate --cv kfold:10`", long, "csv", "evaluate", "--cv", "kfold:10"),
            ("`evaluate --report`", long, "csv", "evaluate", "--report", self.scratch / "p.html"),
        ):
            yield (
                f"{name}, {{:,}} × {columns:,}, `.{form}`",
                size,
                lambda n, v=verb, c=columns, f=form, o=options: self._command(
                    v, table(n, c, f), "--table", *o
                ),
            )

    def library(self) -> Iterator[Job]:
        model = sd.load(self.inputs.model("species_genomes"))
        records = list(SeqIO.parse(self.inputs.contigs(300_000, 150), "fasta"))
        strings = [str(record.seq) for record in records]
        for name, size, work in (
            ("{:,} strings", 300_000, lambda n: model.classify(sequences=strings[:n])),
            ("{:,} `SeqRecord`s", 300_000, lambda n: model.classify(records[:n])),
            (
                "{:,} calls of one string",
                1000,
                lambda n: [model.classify(sequences=[s]) for s in strings[:n]],
            ),
        ):
            yield (
                f"`Model.classify`, `auto`, {name}",
                size,
                lambda n, w=work: Cost(timeit.timeit(lambda: w(n), number=1), np.nan),
            )

    def workflow(self) -> Iterator[Job]:
        def samples(count: int) -> Cost:
            self._clear()
            rows = [(f"sample{i}", self.inputs.reads(20_000)) for i in range(count)]
            pd.DataFrame(rows, columns=["sample", "path"]).to_csv(
                self.scratch / "s.csv", index=False
            )
            train, _, labels = self.inputs.training("species")
            config = self.scratch / "config.yaml"
            config.write_text(
                f"analyses: {{a: {{train: {train}, labels: {labels}, samples: s.csv}}}}"
            )
            places = "--snakefile", ROOT / "workflow/Snakefile", "--directory", self.scratch
            return run([sys.executable, "-m", "snakemake", *places, "--configfile", config, "-c2"])

        yield "The workflow, `auto`, with training, {} samples of 20,000 reads", 200, samples

    def _classifier(self, task: str, *options: str) -> Callable[..., Cost]:
        model = self.inputs.model(task, *options)
        return functools.partial(self._command, "classify", "-m", model)

    def _command(self, *arguments: object, output: str = "out.tsv") -> Cost:
        self._clear()
        for path in arguments:
            if isinstance(path, Path) and path.is_file():
                run(["cat", path])  # Into the page cache.
        return run([SEQDISCRIM, *arguments, "-o", self.scratch / output])

    def _clear(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        os.sync()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", default="", help="run the jobs whose method has this in its name")
    arguments = parser.parse_args()
    survey = Survey(Inputs(arguments.folder))
    print_header("Job", "Seconds", "MB", "At a tenth: seconds", "MB")
    for name in vars(Survey):
        if not name.startswith("_") and arguments.only in name:
            for job, size, work in getattr(survey, name)():
                small, large = (min(work(n), work(n)) for n in (size // 10, size))
                cells = [(f"{c.seconds:.3g}", f"{c.megabytes:.0f}") for c in (large, small)]
                print_row(job.format(size), *(x.replace("nan", "") for pair in cells for x in pair))
    if not arguments.only:
        with tempfile.TemporaryDirectory() as cache:
            first = [SEQDISCRIM, "classify", survey.inputs.contigs(1, scaled=False)]
            print(f"\nThe first run: {run(first, {'NUMBA_CACHE_DIR': cache}).seconds:.1f} s.")
        print(f"A later one: {min(run(first) for _ in range(3)).seconds:.2f} s.")
        print(f"--help: {min(run([SEQDISCRIM, '--help']) for _ in range(3)).seconds:.2f} s.")


if __name__ == "__main__":
    main()
