"""Compile kernels with numba on first use, and cache them safely.

A kernel releases the GIL, allocates nothing and checks no bounds: its caller owns the arrays.
It may call `inlined` helpers of its own file, and `simd`.
"""

import functools
import importlib
import logging
import os
import pickle
import stat
import sys
import tempfile
import threading
import types
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba.core import event

P = ParamSpec("P")
R = TypeVar("R")

# With no reference counts, threads that share a table do not fight over its counter.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_compiling = threading.Lock()
_config: Any = numba.config


def start_without_scipy() -> None:
    """Spare a short run the fifth of its time that numba spends in importing SciPy's BLAS.

    Our kernels use none. Other numba code in the process might, so only the command calls this.
    """
    blas = "scipy.linalg.cython_blas"
    if blas not in sys.modules:
        sys.modules[blas] = None  # type: ignore[assignment]
        try:
            importlib.import_module("numba.np.arraymath")
        finally:
            del sys.modules[blas]


def inlined(function: Callable[P, R], **options: Any) -> Callable[P, R]:
    """Mark a helper that only kernels call."""
    options |= {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
    return cast(Callable[P, R], numba.njit(**options)(function))


def inlined_sum(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a helper whose sum may be taken in any order, which lets it use vectors."""
    return inlined(function, fastmath={"reassoc", "contract"})


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that Python calls, with positional arrays and scalars."""
    variants: dict[tuple[object, ...], Callable[..., R]] = {}

    @functools.wraps(function)
    def call(*args: Any) -> R:
        key = tuple(
            (arg.dtype, arg.ndim, arg.flags.num) if isinstance(arg, np.ndarray) else type(arg)
            for arg in args
        )
        if key not in variants:
            with _compiling:
                signature = tuple(numba.typeof(arg) for arg in args)
                variants[key] = _compile(cast(types.FunctionType, function), signature)
        return variants[key](*args)

    return cast(Callable[P, R], call)


@functools.cache
def _compile(function: types.FunctionType, signature: tuple[object, ...]) -> Any:
    # numba keeps all of a function's signatures and processors in one index, which processes that
    # start together can corrupt, and it overlooks changes to other files. It names the index after
    # the function, so a name for each variant avoids both.
    variant = types.FunctionType(function.__code__, function.__globals__)
    stamp = zlib.crc32(repr(signature).encode(), _environment_stamp())
    variant.__qualname__ = f"{function.__qualname__}_{stamp:08x}"
    with event.install_listener("numba:compile", _Announcer()):
        try:
            dispatcher = _with_cache(variant)
            dispatcher.compile(signature)
        except (OSError, EOFError, pickle.UnpicklingError):
            _say_once("The cache of kernels is unusable; set NUMBA_CACHE_DIR to a new folder.")
            dispatcher = numba.njit(**_OPTIONS)(variant)
            dispatcher.compile(signature)
    return dispatcher


def _with_cache(function: types.FunctionType) -> Any:
    cached = numba.njit(**_OPTIONS, cache=True)
    try:
        return cached(function)
    except RuntimeError:  # Neither the package's folder nor the home folder is writable.
        usual, _config.CACHE_DIR = _config.CACHE_DIR, str(_private_folder())
        try:
            return cached(function)
        except RuntimeError as error:
            raise PermissionError from error
        finally:
            _config.CACHE_DIR = usual


def _private_folder() -> Path:
    """A cache holds code, so nobody else may be able to write in it."""
    user = os.getuid() if hasattr(os, "getuid") else None
    folder = Path(tempfile.gettempdir(), f"seqdiscrim-kernels-{user}")
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != user or stat.filemode(status.st_mode)[4:] != "------":
        raise PermissionError
    return folder


@functools.cache
def _environment_stamp() -> int:
    processor = binding.get_host_cpu_name() + binding.get_host_cpu_features().flatten()
    settings = f"{processor} {_config.BOUNDSCHECK} {_OPTIONS}"
    return zlib.crc32(settings.encode() + Path(__file__).with_name("simd.py").read_bytes())


@functools.cache
def _say_once(message: str) -> None:
    logging.getLogger(__name__).info(message)


class _Announcer(event.Listener):
    def on_start(self, event: object) -> None:
        _say_once("Compiling kernels for this machine. It takes some seconds, the first time only.")

    def on_end(self, event: object) -> None:
        pass
