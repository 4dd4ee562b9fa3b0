"""Operations on values laid along chains that are packed end to end, as in `Curves`."""

import numba
import numpy as np
from scipy.linalg import solveh_banded

from carsite.vision.arrays import Array


def chain_numbers(bounds: Array) -> Array:
    """(N,): the chain of each point."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def stretches(kinds: Array, bounds: Array, shortest: int) -> tuple[Array, Array]:
    """Cut chains where `kinds` changes, and drop the pieces that are short or of kind 0.

    Returns the indices of the points that remain, and their bounds.
    """
    cuts = np.union1d(bounds, np.flatnonzero(np.diff(kinds.astype(int))) + 1)
    lengths = np.diff(cuts)
    kept = (lengths >= shortest) & (kinds[cuts[:-1]] != 0)
    return np.flatnonzero(np.repeat(kept, lengths)), np.cumsum(
        np.r_[0, lengths[kept]], dtype=np.int32
    )


def running_mean(values: Array, bounds: Array, radius: int) -> Array:
    start, stop = window(bounds, radius)
    sums = np.r_[0, np.cumsum(values)]
    return (sums[stop + 1] - sums[start]) / (stop + 1 - start)


def differences(points: Array, bounds: Array, radius: int) -> Array:
    """The step from `radius` points before each point to as many after it."""
    start, stop = window(bounds, radius)
    return points[stop] - points[start]


def smooth(values: Array, weights: Array, bounds: Array, stiffness: float) -> Array:
    """The values nearest to `values`, by `weights`, that bend little along each chain."""
    if len(values) < 3:
        return values
    chain = chain_numbers(bounds)
    bend = stiffness * (chain[:-2] == chain[2:])
    bands = np.zeros((3, len(values)))
    bands[0] = weights + np.convolve(bend, [1, 4, 1])
    bands[1, :-1] = np.convolve(bend, [-2, -2])
    bands[2, :-2] = bend
    return np.asarray(solveh_banded(bands, weights * values, lower=True))


@numba.njit(cache=True, nogil=True, fastmath=True)
def cheapest_path(costs: Array, bounds: Array, step_cost: float) -> Array:
    """One column of `costs` (N, K) for each point, paying for each column moved along a chain."""
    totals, path = costs.copy(), np.empty(len(costs), np.int64)
    columns = np.arange(costs.shape[1])
    for chain in range(len(bounds) - 1):
        first, last = bounds[chain], bounds[chain + 1] - 1
        for n in range(first, last):
            reach = totals[n].copy()
            for k in range(1, len(reach)):
                reach[k] = min(reach[k], reach[k - 1] + step_cost)
            for k in range(len(reach) - 2, -1, -1):
                reach[k] = min(reach[k], reach[k + 1] + step_cost)
            totals[n + 1] += reach
        path[last] = totals[last].argmin()
        for n in range(last - 1, first - 1, -1):
            path[n] = (totals[n] + step_cost * np.abs(columns - path[n + 1])).argmin()
    return path


def window(bounds: Array, radius: int) -> tuple[Array, Array]:
    """(N,) twice: the points `radius` before and after each, or the ends of its chain."""
    chain = chain_numbers(bounds)
    index = np.arange(len(chain))
    return np.maximum(index - radius, bounds[chain]), np.minimum(
        index + radius, bounds[chain + 1] - 1
    )
