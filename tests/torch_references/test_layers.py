"""The NumPy definitions of layers, against loops and adjoint identities. These need no torch."""

import numpy as np
import pytest

from judging import normal, passes
from opconform.definitions import convolution, indexing, normalization, pooling, resizing
from opconform.definitions.padding import pad, pad_from_itself
from opconform.definitions.windows import Window

WINDOW = Window(shape=(2, 3), strides=(2, 1), dilations=(1, 2), pads=[(1, 0), (2, 1)])
X, WEIGHT = normal((2, 4, 7, 6), (6, 2, 2, 3), dtype="float64")


def seen_at(x, row, column, fill=0):
    padded = np.pad(x, [(0, 0), (0, 0), *WINDOW.pads], constant_values=fill)
    return padded[:, :, 2 * row : 2 * row + 2, column : column + 5 : 2]


def test_a_convolution_is_its_sum_over_each_window():
    result = convolution.convolution(X, WEIGHT, WINDOW, groups=2)
    assert result.shape == (2, 6, 4, 5)
    for sample, channel, row, column in np.ndindex(result.shape):
        own = seen_at(X, row, column)[sample, channel // 3 * 2 :][:2]
        assert result[sample, channel, row, column] == pytest.approx((own * WEIGHT[channel]).sum())


def test_the_two_gradients_of_a_convolution_are_its_adjoints():
    result = convolution.convolution(X, WEIGHT, WINDOW, 2)
    (gradient,) = normal(result.shape, dtype="float64", seed=1)
    wanted = pytest.approx((result * gradient).sum())
    assert (convolution.transposed_convolution(gradient, WEIGHT, WINDOW, 2) * X).sum() == wanted
    assert (convolution.convolution_weight_gradient(X, gradient, WINDOW, 2) * WEIGHT).sum() == wanted


def test_a_convolution_gets_a_bound_that_refuses_a_lost_tap():
    def reference(x, weight):
        return convolution.convolution(x, weight, WINDOW, 2)

    x, weight = X.astype("f"), WEIGHT.astype("f")
    assert passes(reference, [x, weight], reference(x, weight))
    assert not passes(reference, [x, weight], reference(x, weight * np.float32([1, 1, 0.999])))


def test_pools_take_the_maximum_and_the_sum_of_each_window():
    largest, positions = pooling.max_pool(X, WINDOW), pooling.max_pool_positions(X, WINDOW)
    totals, counts = pooling.sum_pool(X, WINDOW), pooling.window_counts(X.shape[2:], WINDOW)
    for row, column in np.ndindex(counts.shape):
        assert (largest[..., row, column] == seen_at(X, row, column, -np.inf).max((2, 3))).all()
        assert totals[..., row, column] == pytest.approx(seen_at(X, row, column).sum((2, 3)))
        assert counts[row, column] == np.count_nonzero(seen_at(X, row, column)[0, 0])
    assert (
        np.take_along_axis(X.reshape(2, 4, -1), positions.reshape(2, 4, -1), 2).flat == largest.flat
    ).all()
    assert (pooling.sum_pool_adjoint(totals, WINDOW, X.shape[2:]) * X).sum() == pytest.approx(
        (totals**2).sum()
    )


def test_adaptive_windows_overlap_where_the_lengths_do_not_divide():
    x = np.array([1.0, 2, 6, 4, 5])
    assert pooling.adaptive_average_pool(x, [3]).tolist() == [1.5, 4, 4.5]
    assert pooling.adaptive_max_pool_positions(x, [3]).tolist() == [1, 2, 4]


def test_padding_adds_and_cuts():
    x = np.arange(1, 5)
    assert pad(x, [(2, -1)], 9).tolist() == [9, 9, 1, 2, 3]
    assert pad_from_itself(x, [(-1, 2)], "reflect").tolist() == [2, 3, 4, 3, 2]


def test_resizing_reproduces_a_line():
    cells, fractions = np.array([1, 2]), np.array([0.25, 0.5])
    for taps in (resizing.linear_taps(cells, fractions), resizing.cubic_taps(cells, fractions, a=-0.5)):
        assert resizing.resize(3.0 * np.arange(5), 0, taps) == pytest.approx([3.75, 7.5])


def test_scattering_combines_repeated_positions():
    x, key, updates = np.ones(4), np.array([2, 0, 2, 2, 2, 2]), np.array([2.0, 3, 4, 0.5, 5, 1])
    assert indexing.scatter_add(x, key, updates).tolist() == [4, 1, 13.5, 1]
    assert indexing.scatter_reduce(x, key, updates, np.multiply).tolist() == [3, 1, 20, 1]


def test_group_norm_standardizes_each_group():
    groups = normalization.group_norm(X, 2, None, None, 0)[0].reshape(4, -1)
    assert groups.mean(1) == pytest.approx(np.zeros(4))
    assert groups.var(1) == pytest.approx(np.ones(4))
