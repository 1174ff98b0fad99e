import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pvcore.learn.tables.rows import DistinctRows


@given(
    arrays(
        float, st.tuples(st.integers(1, 60), st.just(3)), elements=st.sampled_from([-0.0, 0, 1, 2])
    )
)
def test_repeats_merge_as_in_numpy_whatever_their_order(table):
    rows = DistinctRows.of(table[:, :2], table[:, 2], None, 1)
    merged = np.column_stack([rows.X, rows.y])
    np.testing.assert_array_equal(merged[rows.position], table)
    assert sorted(rows.weights) == sorted(np.unique(table + 0.0, axis=0, return_counts=True)[1])
    np.testing.assert_array_equal(
        DistinctRows.of(table[::-1, :2], table[::-1, 2], None, 1).X, rows.X
    )


def test_a_row_without_weight_is_dropped():
    rows = DistinctRows.of(np.array([[1.0], [2], [1]]), np.zeros(3), [1, 0, 2], 1)
    assert (rows.X.tolist(), rows.weights.tolist(), rows.position.tolist()) == (
        [[1]],
        [3],
        [0, -1, 0],
    )


@pytest.mark.parametrize("weights", [[1, -1], [0, 0], [1, np.nan], [1, 1, 1]])
def test_impossible_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        DistinctRows.of(np.eye(2), np.zeros(2), weights, 1)
