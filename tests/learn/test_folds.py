import numpy as np
import pytest

from pvcore.learn.tables.folds import held_out_rows, refit_factor, shuffled_folds

X = np.arange(200.0).reshape(100, 2)
Y = np.arange(100.0)


def test_folds_hold_out_each_row_once_with_its_repeats_and_out_of_order():
    folds = shuffled_folds(np.tile(X, (2, 1)), np.tile(Y, 2), 5, 1)
    assert sorted(held_out_rows(folds)) == list(range(200))
    for train, test in folds:
        assert len(test) == 40
        assert not set(train % 100) & set(test % 100)
        assert np.ptp(test % 100) > 50


@pytest.mark.parametrize(("slope", "low", "high"), [(-0.5, 1, 1), (0, 1, 1), (1, 0.8, 0.95)])
def test_errors_shrink_for_the_refit_only_if_more_rows_have_helped(slope, low, high):
    factor = refit_factor(np.full(100, 80.0**-slope), 5, lambda: np.full(100, 50.0**-slope))
    assert low <= factor <= high
