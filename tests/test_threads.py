import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pvcore._threads import one_blas_thread, thread_count


def test_default_is_capped_by_omp_num_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert thread_count(None) == 1
    assert thread_count(3) == 3


def test_negative_counts_back_from_every_core(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert thread_count(-1) == thread_count(None)
    assert thread_count(-10_000) == 1


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_nonsense_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        thread_count(n_jobs)


def test_blas_gets_its_threads_back_after_overlapping_calls():
    def sizes():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = sizes(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        assert min(sizes(), default=1) == 1
        second.__enter__()
        first.__exit__(None, None, None)
        second.__exit__(None, None, None)
        assert sizes() == before
