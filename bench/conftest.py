"""The fixtures `race`, `family` and `figure`: measure, hold to the target, and record.

A case that is known to miss its target says `short=True`. It is reported, and does not fail.
"""

import time
from statistics import geometric_mean

import pytest
from threadpoolctl import threadpool_limits

from bench import records
from pvcore._threads import thread_count

SHORTEST_ROUND = 0.005  # seconds; quicker calls are repeated within a round
SETTLING = 0.03  # seconds for a thread pool to stop spinning, and leave the next turn both cores
RESULTS = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption("--record", action="store_true", help="store the results for the manual")
    parser.addoption("--untimed", action="store_true", help="only check that the answers agree")


def pytest_terminal_summary(terminalreporter, config):
    for line in config.stash.get(RESULTS, []):
        terminalreporter.write_line(line)


@pytest.fixture
def judge(request):
    """Reports and records a case. A miss fails the test at its end, after its other cases."""
    topic, missed = request.path.stem.removeprefix("test_"), []

    def enter(case, result, short):
        line = f"{case}: {' | '.join(records.cells(result))}"
        request.config.stash.setdefault(RESULTS, []).append(line)
        if request.config.getoption("--record"):
            records.write(topic, records.read(topic) | {case: result})
        if records.is_short(result) and not short:
            missed.append(line)

    yield enter
    assert not missed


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


def heat(ours, peers, agree, rounds, threads):
    """The fastest peer's time over ours, that peer's name, and our seconds."""
    with threadpool_limits(threads):
        us, rivals = Contestant(ours), {name: Contestant(call) for name, call in peers.items()}
        for rival in rivals.values():
            agree(us.answer, rival.answer)
        # A peer that starts out three times slower than another will not catch up.
        quickest = min(rival.best for rival in rivals.values())
        close = [rival for rival in rivals.values() if rival.best < 3 * quickest]
        for contestant in [us, *close] * (rounds - 1):
            time.sleep(SETTLING * (threads > 1))
            contestant.round()
    peer = min(rivals, key=lambda name: rivals[name].best)
    return rivals[peer].best / us.best, peer, us.best


@pytest.fixture
def family(judge, request, monkeypatch):
    """Races each member, a tuple of (name, ours, peers, agree), as `race` does.

    The ratios' geometric mean is held to `target`, and the worst of them to `floor`.
    """
    untimed = request.config.getoption("--untimed")

    def run(case, members, *, target=2, floor=1, rounds=3, threads=1, short=False):
        if thread_count(-1) < threads:
            pytest.skip(f"needs {threads} cores")
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))  # for `n_jobs=None` and subprocesses
        heats = {name: heat(*rest, 1 if untimed else rounds, threads) for name, *rest in members}
        if untimed:
            return
        ratios, peers, seconds = zip(*heats.values(), strict=True)
        result = {
            "ratio": round(geometric_mean(ratios), 2),
            "target": target,
            "peers": sorted(set(peers)),
            "seconds": float(f"{geometric_mean(seconds):.3g}"),
        }
        if len(heats) > 1:
            each = {name: round(ratio, 2) for name, (ratio, *_) in heats.items()}
            result |= {"floor": floor, "members": each}
        judge(case, result, short)

    return run


@pytest.fixture
def race(family):
    """Times `ours()` against the fastest of `peers`, a dict of name to call, interleaved.

    `agree(our_answer, peer_answer)` asserts that both did the same job.
    """

    def run(case, ours, peers, *, agree, rounds=5, **terms):
        family(case, [(case, ours, peers, agree)], rounds=rounds, **terms)

    return run


@pytest.fixture
def figure(judge, request):
    """Holds a measured value to its target. One that depends on the clock says `timed=True`."""

    def hold(case, value, *, at_least=None, at_most=None, unit="", timed=False, short=False):
        if not (timed and request.config.getoption("--untimed")):
            bounds = {"at_least": at_least, "at_most": at_most}
            judge(case, {"value": float(f"{value:.4g}"), "unit": unit, **bounds}, short)

    return hold
