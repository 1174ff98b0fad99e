"""How many threads a call may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import Any


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: -1 is every core, -2 all but one, and None every core that is ours.

    joblib and Dask set OMP_NUM_THREADS in their workers, which keeps None from oversubscribing.
    """
    if n_jobs is not None:
        if not isinstance(n_jobs, Integral) or n_jobs == 0:
            raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}")
        return int(n_jobs) if n_jobs > 0 else max(_cores() + 1 + int(n_jobs), 1)
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return min(_cores(), int(cap)) if cap.isdecimal() and int(cap) > 0 else _cores()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For SciPy's optimisers: tiny solves wake BLAS's threads, which then spin on our cores."""
    # A pool that is at 1 is left alone, so that overlapping calls cannot restore each other's 1.
    pools = [(pool, size) for pool in _blas_pools() if (size := pool.num_threads) > 1]
    try:
        for pool, _ in pools:
            pool.set_num_threads(1)
        yield
    finally:
        for pool, size in pools:
            pool.set_num_threads(size)


@cache
def _blas_pools() -> list[Any]:
    import scipy.linalg  # noqa: F401  # it brings a BLAS of its own
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
