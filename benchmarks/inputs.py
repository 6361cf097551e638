"""Inputs for the speed benchmarks, cut from real genomes and kept in a folder."""

import gzip
import shutil
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter
from isal import igzip

from benchmarks.confidence import chromosomes
from benchmarks.make_tasks import GENBANK
from benchmarks.measure import SEQDISCRIM, make_tasks, run

LINE = 60
AT_ONCE = 30_000_000  # Bases.


class Inputs:
    """Each method makes its file once. `scale` multiplies the number of records."""

    def __init__(self, folder: Path, scale: float = 1) -> None:
        self.folder, self.scale = folder, scale
        self.tasks = make_tasks(folder, 0)
        self.output = folder / "ours.tsv"
        self.peer_output = folder / "peer.tsv"

    def reads(self, count: int, length: int = 150) -> Path:
        """FASTQ with 0.5% substitutions, and scores in four bins as a NovaSeq gives them."""
        count = int(count * self.scale)

        def write(file) -> None:
            rng = np.random.default_rng(count)
            for first, bases in self._fragments(count, length):
                changed = rng.integers(bases.size, size=bases.size // 200)
                bases.ravel()[changed] = rng.choice(list(b"ACGT"), len(changed))
                bins = np.frombuffer(b"F" * 28 + b"::,#", np.uint8)
                scores = bins[rng.integers(len(bins), size=bases.shape, dtype=np.uint8)]
                file.writelines(
                    b"@read%d 1:N:0:ACGT\n%s\n+\n%s\n" % (number, read.tobytes(), score.tobytes())
                    for number, (read, score) in enumerate(zip(bases, scores, strict=True), first)
                )

        return self._made(f"reads_{count}x{length}.fastq", write)

    def contigs(self, count: int, length: int = 3000, scaled: bool = True) -> Path:
        """FASTA, wrapped at 60."""
        count = int(count * self.scale) if scaled else count

        def write(file) -> None:
            for first, bases in self._fragments(count, length):
                for number, contig in enumerate(bases, first):
                    file.write(b">contig%d\n%s" % (number, _wrapped(contig)))

        return self._made(f"contigs_{count}x{length}.fasta", write)

    def chromosomes(self, count: int, length: int) -> Path:
        def write(file) -> None:
            for number in range(count):
                file.write(
                    b">chromosome%d\n%s" % (number, _wrapped(np.resize(self._genomes, length)))
                )

        return self._made(f"chromosomes_{count}x{length}.fasta", write)

    def gzipped(self, path: Path) -> Path:
        def write(file) -> None:
            with path.open("rb") as plain, igzip.IGzipFile("", "wb", 2, file) as packed:
                shutil.copyfileobj(plain, packed, 1 << 20)

        return self._made(f"{path.name}.gz", write)

    def genbank(self, copies: int) -> Path:
        text = gzip.decompress((Path("/") / GENBANK).read_bytes())
        return self._made(f"genbank_{copies}.gb", lambda file: file.write(text * copies))

    def read_labels(self, count: int, shuffled: bool) -> Path:
        """Five classes in turn, for `reads`."""
        order = np.random.default_rng(0).permutation(count) if shuffled else range(count)
        rows = (b"read%d\tclass%d\n" % (number, number % 5) for number in order)
        return self._made(
            f"labels_{count}{'_shuffled' * shuffled}.tsv",
            lambda file: file.writelines(chain([b"id\tlabel\n"], rows)),
        )

    def table(self, rows: int, columns: int, form: str) -> Path:
        """Five normal classes. The last feature, `site`, may serve as a category."""

        def write(file) -> None:
            rng = np.random.default_rng(0)
            labels = rng.integers(5, size=rows)
            values = rng.normal(10, 0.1, (5, columns))[labels] + rng.normal(size=(rows, columns))
            values[:, -1] = rng.integers(6, size=rows)
            names = [*(f"x{number}" for number in range(1, columns)), "site"]
            table = pd.DataFrame(values.round(4), columns=names).rename_axis("id")
            if form == "npz":
                np.savez(file, ids=table.index.to_numpy(str), names=names, values=values)
            elif form == "xlsx":
                _write_workbook(file, table.assign(label=labels))
            else:
                getattr(table.assign(label=labels), f"to_{form}")(file)

        return self._made(f"table_{rows}x{columns}.{form}", write)

    def model(self, task: str, *options: str) -> Path:
        """Trained afresh, since the code may have changed."""
        path = self.folder / "model.npz"
        run([SEQDISCRIM, "train", *self.training(task), *options, "-o", path])
        return path

    def training(self, task: str) -> list:
        return [self.tasks / task / "train.fasta", "--labels", self.tasks / task / "train.tsv"]

    @cached_property
    def _genomes(self) -> np.ndarray:
        return np.frombuffer("".join(chromosomes("test").values()).encode(), np.uint8)

    def _fragments(self, count: int, length: int):
        rng = np.random.default_rng(length)
        windows = np.lib.stride_tricks.sliding_window_view(self._genomes, length)
        for first in range(0, count, AT_ONCE // length):
            size = min(AT_ONCE // length, count - first)
            yield first, windows[rng.integers(len(windows), size=size)]

    def _made(self, name: str, write) -> Path:
        path = self.folder / name
        if not path.exists():
            with (draft := path.with_name("draft")).open("wb") as file:
                write(file)
            draft.rename(path)
        return path


def _write_workbook(file, table: pd.DataFrame) -> None:
    """With ids as text, in the table of shared strings that Excel keeps."""
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", *table])
        for number, *values in table.itertuples():
            sheet.write_row(number + 1, 0, [f"case{number}", *values])


def _wrapped(bases: np.ndarray) -> bytes:
    whole = len(bases) // LINE * LINE
    lines = np.full((whole // LINE, LINE + 1), ord("\n"), np.uint8)
    lines[:, :LINE] = bases[:whole].reshape(-1, LINE)
    return lines.tobytes() + (bases[whole:].tobytes() + b"\n" if whole < len(bases) else b"")
