"""A bounded, ordered thread pool, shared by the stages of one job."""

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import Any, Self, TypeVar

from seqdiscrim.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BYTES_IN_FLIGHT = 32 << 20
_ITEMS_AHEAD = 8
_this_thread = threading.local()


class Workers(ExitStack):
    """Threads that live for a `with` block. `threads` defaults to the cores that we may use.

    BLAS is held to one thread meanwhile: its own would compete, and change its last digits.
    """

    def __init__(self, threads: int | None = None) -> None:
        super().__init__()
        if threads is not None and threads < 1:
            raise UsageError(f"threads must be at least 1, not {threads}")
        self.threads = threads or _usable_cores()

    def __enter__(self) -> Self:
        self.enter_context(_blas.on_one_thread())
        return self

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], ahead: int = _ITEMS_AHEAD
    ) -> Iterator[Result]:
        """Yield `function(item)` in order, reading at most `ahead` items ahead.

        Items with an `nbytes` count against a budget, so a chromosome is worked on alone.
        """
        items = iter(items)
        head = deque(islice(items, 1))
        is_serial = self.threads == 1
        if not is_serial and sum(map(_size, head)) <= _BYTES_IN_FLIGHT:
            head += islice(items, 1)
            is_serial = len(head) < 2  # A single sequence is not worth starting threads for.
        items = chain((head.popleft() for _ in range(len(head))), items)
        if is_serial:
            yield from map(function, items)
            return
        most = min(self.threads + 2, ahead)
        pending: deque[tuple[Future[Result], int]] = deque()
        for item in items:
            pending.append((self._pool.submit(function, item), _size(item)))
            del item  # Or it would stay in memory while the next one is read.
            while len(pending) > most or sum(size for _, size in pending) > _BYTES_IN_FLIGHT:
                yield pending.popleft()[0].result()
        while pending:
            yield pending.popleft()[0].result()

    def hand_over(
        self, function: Callable[[Item], object], items: Iterable[Item], *, is_quick: bool
    ) -> None:
        """Call `function` on each item in turn, on another thread while this one makes the next.

        Only this thread hears Ctrl-C, so it keeps any calls that are not sure to end soon.
        It keeps those of large items too, so that no two such items are in memory at once.
        """
        running: list[Future[object]] = []
        with ThreadPoolExecutor(1) as thread:  # It starts with the first call that it is given.
            for item in items:
                if running:
                    running.pop().result()
                if is_quick and self.threads > 1 and _size(item) <= _BYTES_IN_FLIGHT:
                    running.append(thread.submit(function, item))
                else:
                    function(item)
                del item  # Or it would stay in memory while the next one is made.
        if running:
            running.pop().result()

    @functools.cached_property
    def _pool(self) -> ThreadPoolExecutor:
        pool = ThreadPoolExecutor(self.threads)
        self.callback(pool.shutdown, cancel_futures=True)
        return pool


@contextmanager
def statistics_workers(threads: int | None = None) -> Iterator[Workers]:
    """Workers that `spread` uses too, so that the statistics need not pass them along."""
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own, which must be held too)

    outer = getattr(_this_thread, "workers", None)
    try:
        with Workers(threads) as _this_thread.workers:
            yield _this_thread.workers
    finally:
        _this_thread.workers = outer


def spread(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, on the `statistics_workers` that this thread has opened, if any."""
    workers: Workers | None = getattr(_this_thread, "workers", None)
    return map(function, items) if workers is None else workers.map(function, items)


class _Blas:
    """Its thread count is the whole process's, so the last job to end is the one to restore it."""

    def __init__(self) -> None:
        self._lock, self._jobs = threading.RLock(), 0  # A generator may be closed at any time.
        self._usual: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def on_one_thread(self) -> Iterator[None]:
        libraries = _blas_libraries("scipy.linalg" in sys.modules)
        with self._lock:
            self._jobs += 1
            for library in libraries:
                self._usual.setdefault(library.filepath, (library, library.num_threads))
                library.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._jobs -= 1
                while self._usual and not self._jobs:
                    library, count = self._usual.popitem()[1]
                    library.set_num_threads(count)


_blas = _Blas()


def _size(item: object) -> int:
    return getattr(item, "nbytes", 0)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _blas_libraries(with_scipy: bool) -> Any:
    """The search is slow, so it is repeated only once SciPy has loaded its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers
