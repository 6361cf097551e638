"""Loss tables and sample sheets."""

from dataclasses import dataclass
from pathlib import Path

from seqdiscrim.formats.streams import PathLike
from seqdiscrim.formats.tables.grid import Grid, listing
from seqdiscrim.formats.tables.layout import read_grid
from seqdiscrim.formats.tables.numeric import numbers

_SAMPLE = ("sample", "samples", "sampleid", "samplename", "name", "id")
_PATH = (
    *("path", "file", "filename", "filepath", "absolutefilepath", "fasta", "fastq", "fq", "reads"),
    *("path1", "file1", "fastq1", "fq1", "r1", "read1", "reads1", "forward"),
    "forwardabsolutefilepath",
)
_MATE = (
    *("mate", "matepath", "matefile"),
    *("path2", "file2", "fastq2", "fq2", "r2", "read2", "reads2", "reverse"),
    "reverseabsolutefilepath",
)


@dataclass(frozen=True)
class Sample:
    name: str
    path: Path
    mate: Path | None


def read_loss(path: PathLike) -> dict[str, dict[str, float]]:
    """Read `loss[true class][call]`: a row for each true class, a column for each call."""
    grid = read_grid(path)
    truths, calls = grid.categories(0), grid.names[1:]
    _check_keys(grid, "class", truths)
    if not calls or len(calls) != len(truths):
        raise grid.error(
            f"the header names the calls [{listing(calls)}] and the rows the true classes "
            f"[{listing(truths)}]; name each class once in both"
        )
    values = numbers(grid, grid.positions(truths), "give the cost of that call")
    return {
        truth: dict(zip(truths, row, strict=True))
        for truth, row in zip(truths, values.tolist(), strict=True)
    }


def read_samples(path: PathLike) -> list[Sample]:
    """Read `sample`, `path` and optionally `mate`. Paths are relative to the sheet's folder."""
    grid = read_grid(path, expected=_SAMPLE + _PATH + _MATE)
    name_at, path_at, mate_at = grid.find(_SAMPLE), grid.find(_PATH), grid.find(_MATE)
    if name_at is None or path_at is None:
        raise grid.no_column(
            "sample" if name_at is None else "path", "sample, path and optionally mate"
        )
    names, files = grid.text(name_at), grid.text(path_at)
    mates = [""] * len(names) if mate_at is None else grid.text(mate_at)
    _check_keys(grid, "sample", names)
    if not names:
        raise grid.error("lists no samples; add a row for each")
    if "" in files:
        row = files.index("")
        raise grid.error(f"sample {names[row]!r} has no path; fill it in or remove the row", row)

    def locate(file: str) -> Path:
        return Path(path).parent / (Path.home() / file[2:] if file.startswith("~/") else file)

    return [
        Sample(name, locate(file), locate(mate) if mate else None)
        for name, file, mate in zip(names, files, mates, strict=True)
    ]


def _check_keys(grid: Grid, noun: str, keys: list[str]) -> None:
    seen: dict[str, int] = {}
    for row, key in enumerate(keys):
        if not key:
            raise grid.empty_key(noun, row)
        if seen.setdefault(key, row) != row:
            raise grid.repeated_key(noun, key, seen[key], row)
