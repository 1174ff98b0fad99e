"""The core in hard company: forks, many threads, little memory, and a great many calls."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import pvcore
from pvcore import transport

ROOT = Path(__file__).parents[1]

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, rlimit or /proc")


def calls(rows, n_jobs):
    """One call into each part of the core, on shared models."""
    rng = np.random.default_rng(0)
    X = rng.random((rows, 3))
    y = X.sum(axis=1) + rng.normal(0, 0.1, rows)
    network = pvcore.MLPRegressor(4, max_iter=10)
    models = [
        pvcore.GRNNRegressor(0.2, n_jobs=n_jobs).fit(X, y),
        pvcore.BootstrapRegressor(network, n_jobs=n_jobs).fit(X, y),
        pvcore.ForestRegressor(30, n_jobs=n_jobs).fit(X, y),
    ]
    cost, supplies, demands = rng.random((3, 4)), X, rng.random((rows, 4))
    solver = transport.Solver(cost)
    return [
        *(lambda model=model: model.predict(X) for model in models),
        lambda: transport.solve_many(cost, supplies, demands, n_jobs=n_jobs).cost,
        lambda: transport.solve(cost, supplies[0], demands[0], ties="even").cost,
        lambda: solver.solve(supplies[0], demands[0]).cost,
        lambda: transport.assign(cost)[1],
    ]


def python(script):
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=300, cwd=ROOT
    )


def test_one_model_serves_many_threads():
    work = calls(3000, n_jobs=2) * 6
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda call: call(), work))
    for result, call in zip(together, work, strict=True):
        np.testing.assert_allclose(result, call(), rtol=1e-14)


@linux_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_work_after_a_fork():
    work = calls(3000, n_jobs=2)
    before = [call() for call in work]
    if (child := os.fork()) == 0:
        same = False
        try:
            same = all(map(np.allclose, before, [call() for call in work]))
        finally:
            os._exit(0 if same else 1)
    assert os.waitpid(child, 0)[1] == 0


@linux_only
@pytest.mark.memory
def test_a_failed_allocation_raises_memory_error_and_spoils_nothing():
    outcome = python("""
import resource
import numpy as np
from pvcore import BootstrapRegressor, MLPRegressor, transport

X = np.random.default_rng(0).random((100, 3))
cost = np.zeros((2, 10_000_000))
demand = np.ones(10_000_000)
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 150 * 2**20, -1))
for call in (
    lambda: MLPRegressor(990).fit(X, X[:, 0]),
    lambda: BootstrapRegressor(MLPRegressor(990), 2, n_jobs=2).fit(X, X[:, 0]),
    lambda: transport.solve(cost, np.ones(2), demand),
):
    try:
        call()
    except MemoryError:
        print("refused")
print(MLPRegressor(2).fit(X, X[:, 0]).score(X, X[:, 0]) > 0.99)
""")
    assert outcome.stdout.split() == ["refused"] * 3 + ["True"], outcome.stderr


@linux_only
@pytest.mark.memory
def test_memory_does_not_grow_over_100_000_calls():
    """In a process of its own. The last call leaks on purpose, to show that a leak is seen."""
    outcome = python("""
import ctypes
import resource
from tests.test_stress import calls

def heap():  # unlike resident memory, the kernel's paging does not move it
    return int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()

malloc = ctypes.CDLL(None).malloc
for call in [*calls(4, n_jobs=1), lambda: malloc(16)]:
    for _ in range(1000):
        call()
    before = heap()
    for _ in range(100_000):
        call()
    print(heap() - before > 1_000_000)
""")
    assert outcome.stdout.split() == ["False"] * 7 + ["True"], outcome.stderr


def test_light_entry_points_load_no_heavy_library():
    outcome = python("""
import sys
import numpy as np
import pvcore
import pvcore.cli.app

pvcore.transport.solve(np.eye(2), np.ones(2), np.ones(2)).plan
print(sorted({"sklearn", "pandas", "pvlib", "scipy", "matplotlib"} & set(sys.modules)))
""")
    assert outcome.stdout.strip() == "[]", outcome.stderr


def test_the_environment_chooses_the_kernels(monkeypatch):
    script = "from pvcore import _core; print(_core.simd())"
    monkeypatch.setenv("PVCORE_SIMD", "baseline")
    assert python(script).stdout.strip() == "baseline"
    monkeypatch.setenv("PVCORE_SIMD", "avx1024")
    assert "PVCORE_SIMD is 'avx1024', but this CPU runs only: baseline" in python(script).stderr
