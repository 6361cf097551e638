"""The `seqdiscrim` command. `main` is the one place where errors become messages and exit codes."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from seqdiscrim.cli.commands import seqdiscrim
from seqdiscrim.cli.messages import messages_to_stderr
from seqdiscrim.errors import DataError, UsageError

BAD_DATA, MISUSE, INTERRUPTED = 1, 2, 130
_M_ARENA_MAX = -8  # From glibc's malloc.h.


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        with messages_to_stderr(), seqdiscrim.make_context("seqdiscrim", arguments) as context:
            seqdiscrim.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        return INTERRUPTED
    except UsageError as error:
        return _fail(str(error), MISUSE)
    except DataError as error:
        return _fail(str(error), BAD_DATA)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}", BAD_DATA)
    except MemoryError:
        return _fail("out of memory; a record, or the model, is too large for it", BAD_DATA)
    return 0


def run() -> NoReturn:
    """The entry point of the process."""
    # BLAS would start threads that our own leave no use for.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(signal.Signals[name]) == signal.SIG_DFL:  # nohup ignores one.
            signal.signal(signal.Signals[name], _exit_and_remove_drafts)
    _share_one_heap()
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    sys.meta_path.insert(0, _WithoutPandas())
    status = main()
    # All output is flushed by now. Skipping Python's clean-up of numba saves a tenth of a second,
    # and a second complaint about a closed pipe.
    sys.stderr.flush()
    os._exit(status)


def _share_one_heap() -> None:
    """A heap for each thread would keep 10 MB each, and NumPy allocates under the GIL anyway."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "mallopt"):
        libc.mallopt(_M_ARENA_MAX, 1)


class _WithoutPandas:
    """No command needs pandas, but pyarrow would import it: a tenth of a second, and 40 MB."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _exit_and_remove_drafts(number: int, _frame: object) -> NoReturn:
    sys.exit(128 + number)


def _fail(message: str, status: int) -> int:
    click.echo(f"seqdiscrim: error: {' '.join(message.splitlines())}", err=True)
    return status
