"""The command as a process: help, exit codes, imports and the progress bar."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

import seqdiscrim as sd
from seqdiscrim.cli.commands import seqdiscrim
from tests.analysis.examples import QUERIES


@pytest.mark.parametrize("command", seqdiscrim.commands)
def test_help(run, command):
    assert command in run("--help").out
    assert run(f"{command} -h").out.startswith(f"Usage: seqdiscrim {command}")


def test_version(run):
    assert sd.__version__ in run("--version").out


@pytest.mark.parametrize("line", ["", "sort", "classify", "classify x --fast", "features x -t 0"])
def test_misuse_shows_the_usage(run, line):
    assert "Usage:" in run(line, 2).err


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyboardInterrupt(), 130, ""),
        (BrokenPipeError(), 0, ""),
        (sd.FormatError("a.fa", "two\nlines", 3), 1, "a.fa, line 3: two lines"),
        (MemoryError(), 1, "out of memory; a record, or the model, is too large for it"),
    ],
)
def test_the_error_boundary(run, monkeypatch, error, status, message):
    def fail(_):
        raise error

    monkeypatch.setattr(sd, "load", fail, raising=False)
    assert run("inspect m.npz", status).err == (message and f"seqdiscrim: error: {message}\n")


@pytest.mark.parametrize(
    ("arguments", "used", "unused"),
    [
        (["train", "--help"], "click", {"numpy"}),
        (["classify", QUERIES], "numba", {"pandas", "pyarrow", "matplotlib", "Bio", "rich"}),
    ],
)
def test_only_what_is_needed_is_imported(arguments, used, unused):
    command = [sys.executable, "-X", "importtime", "-m", "seqdiscrim", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert used in imported and not imported & unused


def test_tables_are_read_and_written_without_pandas(run):
    run("features train.fasta -o table.npz")
    lines = (
        "features train.fasta -o table.parquet",
        "train table.parquet --table --labels labels.tsv -o model.npz",
        "classify table.parquet --table -m model.npz -o calls.parquet",
        "evaluate iris.csv --table --json --report page.html --canonical-scores scores.parquet",
        "train table.npz --table --labels labels.tsv --columns A,C -o model.npz",
    )
    for line in lines:
        command = [sys.executable, "-X", "importtime", "-m", "seqdiscrim", *line.split()]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "pyarrow.lib" in imports and "pandas.core" not in imports


def terminal_text(*arguments):
    """What the command shows on a terminal, with no wait before its bar."""
    script = "from seqdiscrim.cli import messages, run; messages._QUIET_SECONDS = 0; run()"
    reader, terminal = os.openpty()
    command = [sys.executable, "-c", script, *arguments]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "300"}
    with subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with os.fdopen(reader, "rb", 0) as screen, suppress(OSError):  # Linux ends it with EIO.
            while chunk := screen.read(4096):
                shown += chunk
    return shown.decode()


def test_a_terminal_shows_progress_and_gets_its_cursor_back(tmp_path):
    shown = terminal_text("features", QUERIES, "-o", tmp_path / "out.tsv")
    assert "Reading" in shown and "100%" in shown
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")


def test_no_bar_tangles_with_a_table_on_the_terminal():
    shown = terminal_text("features", QUERIES)
    assert "query_01" in shown and "\x1b" not in shown
