"""The SIMD loops that scorers share: distances, the Gaussian kernel and dot products.

No BLAS, whose order of summing depends on the size of the batch: here a row's result has the same
bits alone and among others. Stored points are (features, points), so that SIMD runs over points.
"""

import math

import numpy as np

from sortline.arrays import Floats, Ints, require, require_indices
from sortline.compiled import kernel

BLOCK = 8
"""Rows that share one pass over the points. With `_TILE` points each, they fit the L1 cache."""
_TILE = 256

_LOWEST_EXPONENT = -900.0  # Of 2. Far enough above the subnormal numbers, which are slow.
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in a float's lowest bits.
_EXP2 = tuple(math.log(2) ** power / math.factorial(power) for power in reversed(range(11)))


def require_runs(starts: Ints, total: int) -> None:
    """Require that `starts[i]:starts[i + 1]` cut `range(total)` into runs, some maybe empty."""
    require_indices(starts, None, below=total + 1)
    require(len(starts) >= 2 and starts[0] == 0 and starts[-1] == total, "runs over every entry")
    require((np.diff(starts) >= 0).all(), "runs in order")


@kernel("f8(f8[::1], f8[::1])", fastmath={"contract", "reassoc"})
def dot(left: Floats, right: Floats) -> float:
    total = 0.0
    for at in range(len(left)):
        total += left[at] * right[at]
    return total


@kernel("f8[:, ::1](f8[:, ::1], f8[:, ::1])", fastmath={"contract"})
def squared_distances(values: Floats, points: Floats) -> Floats:
    """(rows, points) from `values` (rows, features). Pass `BLOCK` rows at a time."""
    features, count = points.shape
    sums = np.zeros((len(values), count))
    tile = _TILE * BLOCK // min(max(len(values), 1), BLOCK)
    in_fours = features - features % 4  # Four at once load and store each sum a quarter as often.
    for first in range(0, count, tile):
        # An unsigned index needs no test for counting from the end, which would stop SIMD.
        start, stop = np.uint64(first), np.uint64(min(first + tile, count))
        for at in range(0, in_fours, 4):
            for row in range(len(values)):
                a, b = values[row, at], values[row, at + 1]
                c, d = values[row, at + 2], values[row, at + 3]
                for point in range(start, stop):
                    sums[row, point] = (
                        sums[row, point]
                        + (points[at, point] - a) ** 2
                        + (points[at + 1, point] - b) ** 2
                        + (points[at + 2, point] - c) ** 2
                        + (points[at + 3, point] - d) ** 2
                    )
        for at in range(in_fours, features):
            for row in range(len(values)):
                a = values[row, at]
                for point in range(start, stop):
                    sums[row, point] += (points[at, point] - a) ** 2
    return sums


@kernel("void(f8[::1], f8)", fastmath={"contract"})
def decay(distances: Floats, gamma: float) -> None:
    """Replace each distance d, which must not be negative, by exp(-gamma * d).

    libm's exp is a call, which stops SIMD. This one writes the result as 2^(n + r), takes 2^r from
    its series and adds n straight to the bits of the float's exponent. It is good to 1e-12.
    """
    rate = -gamma / math.log(2)
    for at in range(len(distances)):
        exponent = max(rate * distances[at], _LOWEST_EXPONENT)
        rounded = np.float64(exponent + _ROUNDER)
        rest = exponent - (rounded - _ROUNDER)
        series = _EXP2[0]
        for coefficient in _EXP2[1:]:
            series = series * rest + coefficient
        bits = np.float64(series).view(np.int64) + (rounded.view(np.int64) << 52)
        distances[at] = np.int64(bits).view(np.float64)


@kernel("f8[:, ::1](f8[:, ::1])")
def as_outputs(by_branch: Floats) -> Floats:
    """Soft outputs from one score a branch: two branches give the second minus the first."""
    if by_branch.shape[1] != 2:
        return by_branch
    soft = np.empty((len(by_branch), 1))
    for row in range(len(by_branch)):
        soft[row, 0] = by_branch[row, 1] - by_branch[row, 0]
    return soft
