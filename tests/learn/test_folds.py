import numpy as np
import pytest

from pvcore.learn.tables.folds import held_out_rows, leading_folds, refit_factor


@pytest.mark.parametrize(
    ("rows", "fits", "judged"),
    [(1, 0, 0), (3, 3, 3), (4000, 5, 4000), (5000, 3, 3000), (10**5, 1, 4096)],
)
def test_a_long_table_takes_fewer_folds_which_hold_out_its_first_rows(rows, fits, judged):
    folds = leading_folds(rows, 5)
    assert len(folds) == fits
    assert held_out_rows(folds).tolist() == list(range(judged))
    for train, test in folds:
        assert np.array_equal(np.sort(np.append(train, test)), np.arange(rows))


@pytest.mark.parametrize(("slope", "low", "high"), [(-0.5, 1, 1), (0, 1, 1), (1, 0.8, 0.95)])
def test_errors_shrink_for_the_refit_only_if_more_rows_have_helped(slope, low, high):
    factor = refit_factor(np.full(100, 80.0**-slope), 5, lambda: np.full(100, 50.0**-slope))
    assert low <= factor <= high
