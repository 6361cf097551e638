import builtins
import io
import json
import shlex
import shutil
import sys
from typing import NamedTuple
from unittest.mock import patch

import pandas as pd
import pytest

from seqdiscrim.cli import main
from tests.analysis import examples


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        return pd.read_csv(io.StringIO(self.out), sep="\t", index_col=0)

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


def import_as_the_process_does(name, scope=None, *rest, usual=builtins.__import__, **options):
    if name == "pandas" and (scope or {}).get("__name__", "").startswith("seqdiscrim."):
        pytest.fail(f"{scope['__name__']} imports pandas, which the command cannot")
    return usual(name, scope, *rest, **options)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds the simulated files, iris.csv and two models."""
    monkeypatch.chdir(tmp_path)
    for path in (examples.TRAIN, examples.LABELS, examples.QUERIES):
        shutil.copy(path, tmp_path)
    examples.iris().to_csv("iris.csv", index=False)
    examples.model("linear", "kmer:2").save("linear.npz")
    examples.gc_model().save("gc.npz")

    def run(line, status=0, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with patch.object(builtins, "__import__", import_as_the_process_does):
            result = Result(main(shlex.split(line)), *capsys.readouterr())
        assert result.status == status, result.err
        return result

    return run


@pytest.fixture
def refuse(run, tmp_path):
    """Check that a command fails with one line that holds `words`, and changes no file."""

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def refuse(line, status, words):
        before, result = files(), run(line, status)
        assert result.out == "" and files() == before
        assert words in result.err.splitlines()[-1]

    return refuse
