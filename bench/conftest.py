"""The `race` and `figure` fixtures: measure, hold to the recorded level, and record."""

import time

import pytest
from threadpoolctl import threadpool_limits

from bench import records
from pvcore import _core
from pvcore._threads import thread_count

GATE = 0.8  # of the recorded ratio
SHORTEST_ROUND = 0.005  # seconds; quicker calls are repeated within a round
SETTLING = 0.03  # seconds for a thread pool to stop spinning, and leave the next turn both cores
RESULTS = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="store the results as the new levels")


def pytest_terminal_summary(terminalreporter, config):
    for line in config.stash.get(RESULTS, []):
        terminalreporter.write_line(line)


@pytest.fixture
def ledger(request):
    """Reports a case's result, and returns the level to hold it to, if there is one."""
    topic = request.path.stem.removeprefix("test_")

    def enter(case, result, summary):
        request.config.stash.setdefault(RESULTS, []).append(f"{case}: {summary}")
        cases = records.read(topic)
        if request.config.getoption("--record"):
            cases[case] = cases.get(case, {}) | result
            records.write(topic, cases)
        return cases.get(case)

    return enter


class Contestant:
    def __init__(self, call):
        self.call = call
        self.repeats = 1
        self.best = float("inf")
        self.answer = self.round()
        self.repeats = max(1, int(SHORTEST_ROUND / self.best))

    def round(self):
        start = time.perf_counter()
        for _ in range(self.repeats):
            answer = self.call()
        self.best = min(self.best, (time.perf_counter() - start) / self.repeats)
        return answer


@pytest.fixture(params=[1, pytest.param(2, marks=pytest.mark.slow)], ids="threads{}".format)
def threads(request, monkeypatch):
    """Runs a race on one thread and on two. It is what `n_jobs=None` gets, in subprocesses too."""
    if thread_count(-1) < request.param:
        pytest.skip("needs two cores")
    monkeypatch.setenv("OMP_NUM_THREADS", str(request.param))
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)  # or each joblib worker takes as many
    return request.param


@pytest.fixture
def race(benchmark, ledger, request):
    """Times `ours()` against the fastest of `peers`, a dict of name to call, interleaved.

    `agree(our_answer, peer_answer)` asserts that both did the same job.
    """

    threads = request.getfixturevalue("threads") if "threads" in request.fixturenames else 1
    level = records.setting(_core.simd(), threads)

    def run(case, ours, peers, *, agree, target=records.USUAL_TARGET, rounds=5):
        with threadpool_limits(threads):
            us = Contestant(ours)
            rivals = {name: Contestant(call) for name, call in peers.items()}
            for rival in rivals.values():
                agree(us.answer, rival.answer)
            if benchmark.disabled:
                benchmark(lambda: None)
                return
            # A peer that starts out three times slower than another will not catch up.
            quickest = min(rival.best for rival in rivals.values())
            close = [rival for rival in rivals.values() if rival.best < 3 * quickest]

            def peers_turn():
                for rival in close:
                    time.sleep(SETTLING * (threads > 1))
                    rival.round()
                time.sleep(SETTLING * (threads > 1))

            benchmark.pedantic(us.round, setup=peers_turn, rounds=rounds)
        peer = min(rivals, key=lambda name: rivals[name].best)
        ratio = rivals[peer].best / us.best
        result = {level: round(ratio, 2), "target": target}
        if level == "ratio":
            result |= {"peer": peer, "seconds": float(f"{us.best:.3g}")}
        benchmark.extra_info.update(result)
        target = records.target_in(level, target)
        summary = f"{ratio:.2f}× {peer} (target {target}×; pvcore {us.best * 1e3:.4g} ms)"
        summary += ", on two threads" * (threads == 2)
        recorded = ledger(case, result, summary) or {}
        gate = GATE * recorded[level] if level in recorded else target
        assert ratio >= gate, f"{case}: {summary} is under its gate of {gate:.2f}×"

    return run


@pytest.fixture
def figure(ledger, request):
    """Holds a measured value to its target. One on record as a miss must get no worse.

    A value that depends on the clock passes `timed=True`, and is not judged in an untimed run.
    """

    def hold(case, value, *, at_least=None, at_most=None, unit="", timed=False):
        if timed and request.config.getoption("--benchmark-disable"):
            return
        bounds = {"at_least": at_least, "at_most": at_most}
        result = {"value": float(f"{value:.4g}"), "unit": unit, **bounds}
        summary = f"{value:.4g} {unit} ({records.target_in_words(**bounds) or 'no target'})"
        recorded = ledger(case, result, summary)
        allowed = records.miss(recorded["value"], **bounds) if recorded else 0
        if allowed:
            allowed += abs(recorded["value"]) * (1 - GATE if timed else 0.01)
        assert records.miss(value, **bounds) <= allowed, f"{case}: {summary}"

    return hold
