import signal
import threading
import time

import numpy as np
import pytest

from pvcore.transport import Solver, solve, solve_many

RNG = np.random.default_rng(0)
COST = RNG.lognormal(0, 15, (1000, 1000))
SUPPLIES = RNG.random((300, 1000))


def interrupt(call):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    timer = threading.Timer(0.02, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        call()
    timer.join()
    signal.signal(signal.SIGINT, before)


def test_a_solver_is_sound_after_ctrl_c():
    solver = Solver(COST)
    interrupt(lambda: [solver.solve(supply, SUPPLIES[0]) for supply in SUPPLIES])
    assert solver.solve().cost == pytest.approx(solve(COST).cost)


def test_ctrl_c_stops_a_batch_before_its_end():
    start = time.process_time()
    interrupt(lambda: solve_many(COST, SUPPLIES, SUPPLIES[::-1], n_jobs=2))
    assert time.process_time() - start < 3  # The whole takes over ten seconds.


def test_progress_rises_to_its_end():
    calls = []
    solve_many(COST, SUPPLIES[:12], SUPPLIES[0], progress=lambda *call: calls.append(call))
    assert len(calls) > 1 and calls == sorted(calls) and calls[-1] == (12, 12)
    solve([[1]], progress=lambda *call: calls.append(call))
    assert calls[-1] == (1000, 1000)


def test_what_a_progress_callback_raises_stops_the_solve():
    calls = []

    def give_up(done, total):
        calls.append(done)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        solve_many(COST, SUPPLIES, SUPPLIES[::-1], progress=give_up)
    assert len(calls) == 1 and calls[0] < len(SUPPLIES)
