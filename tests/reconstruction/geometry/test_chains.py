from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reconstruction.geometry import chains

BOUNDS = np.array([0, 5, 9], np.int32)


def test_smoothing_keeps_straight_chains_and_never_joins_two():
    values = np.r_[np.arange(5.0), 100 - 3 * np.arange(4.0)]
    assert_allclose(chains.smooth(values, np.ones(9), BOUNDS, 1000), values, atol=1e-6)


def test_stretches_cut_at_each_change_and_drop_the_short_and_the_unwanted():
    kept, bounds = chains.stretches(np.array([1, 1, 0, 2, 2, 2, 1, 1, 1]), BOUNDS, 2)
    assert (kept.tolist(), bounds.tolist()) == ([0, 1, 3, 4, 6, 7, 8], [0, 2, 4, 7])


@pytest.mark.parametrize("seed", range(5))
def test_the_cheapest_path_is_the_cheapest_of_all(seed):
    costs = np.random.default_rng(seed).random((5, 4))

    def price(path):
        return costs[range(5), path].sum() + 0.2 * np.abs(np.diff(path)).sum()

    found = chains.cheapest_path(costs, BOUNDS[:2], 0.2)
    assert price(found) == pytest.approx(min(map(price, product(range(4), repeat=5))))
