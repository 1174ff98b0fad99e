import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from pvcore.transport import Distances, InfeasibleError, assign


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize(
    "shape", [(0, 0), (0, 2), (1, 1), (3, 3), (7, 30), (30, 7), (61, 61), (350, 350), (200, 420)]
)
def test_scipy_finds_the_same(shape, maximize, simd):
    cost = np.random.default_rng(shape).normal(size=shape)
    assert_array_equal(assign(cost, maximize), linear_sum_assignment(cost, maximize))
    products = np.outer(np.arange(shape[0]), np.arange(shape[1]))
    for tied in (cost.round(), np.ones(shape), products):
        rows, columns = assign(tied, maximize)
        assert len(set(rows)) == len(set(columns)) == min(shape)
        assert tied[rows, columns].sum() == tied[linear_sum_assignment(tied, maximize)].sum()


def test_mistakes_are_named():
    with pytest.raises(InfeasibleError, match="column 1"):
        assign([[1, np.inf], [2, np.inf]])
    with pytest.raises(ValueError, match="nan at row 1, column 0"):
        assign([[1, 2], [np.nan, 3]])
    with pytest.raises(ValueError, match="matrix"):
        assign(np.ones(3))


def total(cost, pairs):
    assert len(set(pairs[0])) == len(set(pairs[1])) == min(cost.shape)
    assert (np.diff(pairs[0]) > 0).all()
    return cost[pairs].sum()


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("size", [6, 31, 130])
def test_costs_that_look_like_one_product(size, maximize, simd):
    rng = np.random.default_rng(size)
    line = (rng.integers(99, size=(size, 1)) - rng.integers(99, size=size)) ** 2.0
    dented = line + (rng.random(line.shape) < 0.05) * rng.integers(-999, 999, line.shape)
    holed = np.where(rng.random(line.shape) < 0.03, -np.inf if maximize else np.inf, line)
    for cost in (line, dented, holed):
        best = total(cost, linear_sum_assignment(cost, maximize))
        assert total(cost, assign(cost, maximize)) == best


@pytest.mark.parametrize("shape", [(9, 9), (5, 70), (70, 5), (130, 129), (250, 300), (300, 250)])
def test_any_layout_and_type(shape, simd):
    cost = np.random.default_rng(shape).integers(0, 200, shape)
    best = total(cost, linear_sum_assignment(cost))
    strided = np.repeat(cost, 2, axis=1).astype(float)[:, ::2]
    for form in (cost.astype(np.uint8), np.asfortranarray(cost, float), strided, cost.tolist()):
        assert total(cost, assign(form)) == best


def test_a_tall_matrix_whose_columns_all_want_the_same_rows():
    rng = np.random.default_rng(0)
    cost = rng.integers(0, 50, (9000, 130)) + 3.0 * np.arange(9000)[:, None]
    assert total(cost, assign(cost)) == total(cost, linear_sum_assignment(cost))


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("shape", [(6, 5), (41, 40), (150, 131), (700, 66)])
def test_a_tall_matrix_whose_cheapest_cells_do_not_suffice(shape, maximize, simd):
    rng = np.random.default_rng(shape)
    even, place = rng.integers(0, 1000, shape), np.arange(shape[0])[:, None]
    barred = -np.inf if maximize else np.inf
    for cost in (
        even + 10**4 * (place % 8 == 3),
        even + 300 * rng.permutation(place),
        np.minimum(even, 1000 // shape[0]),
        np.where((place + np.arange(shape[1])) % 8 == 3, barred, even),
    ):
        best = total(cost, linear_sum_assignment(cost, maximize))
        assert total(cost, assign(cost, maximize)) == best


@pytest.mark.parametrize("shape", [(7, 7), (3, 11), (11, 3)])
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_a_bad_cell_is_found_wherever_it_lies(shape, bad, simd):
    for row, column in np.ndindex(shape):
        cost = np.outer(np.arange(shape[0]), np.arange(shape[1], dtype=float))
        cost[row, column] = bad
        with pytest.raises(ValueError, match=f"row {row}, column {column}"):
            assign(cost)


def test_a_column_major_matrix_is_blamed_on_its_own_columns():
    with pytest.raises(InfeasibleError, match="column 1") as refusal:
        assign(np.asfortranarray([[1, np.inf], [2, np.inf], [3, np.inf]]))
    assert refusal.value.columns == [1]
    with pytest.raises(ValueError, match="real numbers"):
        assign(np.ones((2, 2), complex))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shape", [(4, 4), (130, 130), (60, 90), (90, 60)])
def test_a_limit_is_the_cost_of_staying_alone(shape, sign):
    rng = np.random.default_rng(shape)
    points = Distances(*(rng.random((size, 2)) for size in shape), "euclidean")
    cost, limit = points.toarray(), 0.05 if sign > 0 else 0.9
    saving = np.maximum(sign * (limit - cost), 0)
    best = saving[linear_sum_assignment(saving, maximize=True)].sum()
    for form in (cost, np.where(saving > 0, cost, np.inf), sparse.csr_array(cost), points):
        pairs = assign(form, sign < 0, limit=limit)
        assert len(set(pairs[1])) == len(pairs[0]) == np.count_nonzero(saving[pairs])
        assert saving[pairs].sum() == pytest.approx(best)


def test_a_pair_at_the_limit_is_matched():
    assert_array_equal(assign([[9, 5], [9, 9]], limit=5), [[0], [1]])
    with pytest.raises(ValueError, match="limit must be a finite number"):
        assign([[1]], limit=np.nan)


def test_a_penalty_that_must_be_paid_does_not_blur_the_rest():
    rng = np.random.default_rng(1)
    cost = np.where(rng.random((200, 200)) < 0.01, rng.random((200, 200)), np.inf)
    pairs = linear_sum_assignment(np.minimum(cost, 1e3))
    for penalty in (1e5, 1e13, 1e30):
        found = cost[assign(np.minimum(cost, penalty))]
        assert_allclose(np.sort(found), np.sort(cost[pairs]))
