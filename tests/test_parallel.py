"""Threads change no result or order, and BLAS gets its own back."""

import threading

import numpy as np
import pytest
import scipy.linalg  # noqa: F401 (so that its BLAS is among those watched)
from threadpoolctl import threadpool_info, threadpool_limits

import seqdiscrim as sd
from seqdiscrim.parallel import Workers


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_the_last_of_overlapping_jobs_restores_blas():
    with threadpool_limits(2, "blas"):
        first, second = Workers().__enter__(), Workers().__enter__()
        first.close()
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == {2}


@pytest.mark.parametrize("method", ["linear", "quadratic", "prototype"])
def test_a_large_evaluation_is_the_same_on_any_threads(method, tmp_path):
    labels = np.arange(30_000) % 3
    rows = np.random.default_rng(0).normal(5, size=(len(labels), 80)) + labels[:, None] / 9
    results = set()
    for threads in (1, 3):
        with threadpool_limits(threads, "blas"):
            result = sd.evaluate(rows, labels, method=method, cv="holdout:0.5", threads=threads)
        result.models[method].save(tmp_path / "model.npz")
        results.add(((tmp_path / "model.npz").read_bytes(), result.estimate().best.tobytes()))
    assert len(results) == 1


@pytest.mark.parametrize("is_quick", [False, True])
@pytest.mark.parametrize("threads", [1, 3])
def test_only_quick_calls_leave_the_thread_and_all_keep_their_order(threads, is_quick):
    calls = []
    Workers(threads).hand_over(
        lambda item: calls.append((item, threading.current_thread())), range(99), is_quick=is_quick
    )
    stays = threads == 1 or not is_quick
    assert [(item, thread is threading.current_thread()) for item, thread in calls] == [
        (item, stays) for item in range(99)
    ]


@pytest.mark.parametrize("failing", [0, 4, 9])
def test_a_call_that_fails_on_another_thread_is_the_last_and_is_heard(failing):
    calls = []

    def write(item):
        calls.append(item)
        if item == failing:
            raise OSError("full")

    with pytest.raises(OSError, match="full"):
        Workers(2).hand_over(write, range(10), is_quick=True)
    assert calls == list(range(failing + 1))
