"""The core's scenario loops, against plain Python."""

import numpy as np
import pytest

from pvcore._core import plant as core

RNG = np.random.default_rng(0)


def test_paths_follow_their_recurrence():
    kept, gains = RNG.uniform(0.1, 1, (2, 3, 20)).astype(np.float32)
    kept[1, 5:9], gains[1, 5:9] = 1, 0
    shocks = RNG.normal(size=(np.count_nonzero(gains) * 4)).astype(np.float32)
    expected, remaining = np.zeros((20, 4)), iter(shocks)
    for part, path in np.ndindex(3, 4):
        value = 0
        for time, gain in enumerate(gains[part]):
            value = kept[part, time] * value + (gain and gain * next(remaining))
            expected[time, path] += value
    np.testing.assert_allclose(core.fade(kept, gains, shocks, 4), expected, atol=1e-5)
    with pytest.raises(ValueError, match="shocks"):
        core.fade(kept, gains, shocks[1:], 4)


def test_scenarios_are_interpolated_mirrored_and_added():
    table, scores = np.sort(RNG.normal(size=(2, 9))), RNG.normal(0, 2, (2, 6))
    totals = np.ones((2, 14))
    core.add_scenarios(table, 2, scores, [1, 1], [0, 1], [0.5, 3], totals, 2, 13)
    mirrored = np.hstack([scores, -scores])[:, :11]
    first, second = map(np.interp, mirrored, [np.linspace(-2, 2, 9)] * 2, table)
    expected = np.ones((2, 14))
    expected[1, 2:13] += 0.5 * first + 3 * second
    np.testing.assert_allclose(totals, expected, atol=1e-4)
    for target, source, stop in [(2, 0, 13), (0, -1, 13), (0, 0, 15), (0, 0, 5)]:
        with pytest.raises(ValueError, match="must"):
            core.add_scenarios(table, 2, scores, [target], [source], [1], totals, 2, stop)
