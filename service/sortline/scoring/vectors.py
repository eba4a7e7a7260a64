"""The SIMD loops that scorers share: distances, the Gaussian kernel and dot products.

No BLAS, whose order of summing depends on the size of the batch: here a row's result has the same
bits alone and among others. Stored points are (features, points), so that SIMD runs over points.
"""

import math

import numpy as np

from sortline.arrays import Floats, Ints, require, require_indices
from sortline.compiled import inline, kernel

BLOCK = 8
"""Rows that share one pass over the points. With `_TILE` points each, they fit the L1 cache."""
_TILE = 256

_LOWEST_EXPONENT = -600.0  # Far enough above the subnormal numbers, which are slow.
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in a float's lowest bits.
_LOG2_E = math.log2(math.e)
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32
_LN2_LOW = 1.9082149292705877e-10  # ln 2 - _LN2_HIGH, beyond a float's precision of ln 2.
_TAYLOR = tuple(1 / math.factorial(power) for power in reversed(range(12)))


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


@inline
def _add_one_feature(row: Floats, points: Floats, at: int, start: int, sums: Floats) -> None:
    value, column = row[at], points[at, start:]
    for point in range(len(sums)):
        sums[point] += (column[point] - value) ** 2


@inline
def _add_four_features(row: Floats, points: Floats, at: int, start: int, sums: Floats) -> None:
    a, b, c, d = row[at], row[at + 1], row[at + 2], row[at + 3]
    first, second = points[at, start:], points[at + 1, start:]
    third, fourth = points[at + 2, start:], points[at + 3, start:]
    for point in range(len(sums)):
        sums[point] = (
            sums[point]
            + (first[point] - a) ** 2
            + (second[point] - b) ** 2
            + (third[point] - c) ** 2
            + (fourth[point] - d) ** 2
        )


@kernel("f8[:, ::1](f8[:, ::1], f8[:, ::1])", fastmath={"contract"})
def squared_distances(values: Floats, points: Floats) -> Floats:
    """(rows, points) from `values` (rows, features). Pass `BLOCK` rows at a time."""
    features, count = points.shape
    distances = np.zeros((len(values), count))
    tile = _TILE * BLOCK // min(max(len(values), 1), BLOCK)
    in_fours = features - features % 4  # Four at once load and store each sum a quarter as often.
    for start in range(0, count, tile):
        for at in range(0, in_fours, 4):
            for row in range(len(values)):
                sums = distances[row, start : start + tile]
                _add_four_features(values[row], points, at, start, sums)
        for at in range(in_fours, features):
            for row in range(len(values)):
                sums = distances[row, start : start + tile]
                _add_one_feature(values[row], points, at, start, sums)
    return distances


@kernel("void(f8[::1], f8)", fastmath={"contract"})
def decay(distances: Floats, gamma: float) -> None:
    """Replace each distance d, which must not be negative, by exp(-gamma * d).

    libm's exp is a call, which stops SIMD. This one splits the exponent into n ln 2 + r, takes
    exp(r) from its series and writes 2^n straight into a float's bits. It is good to 1e-14.
    """
    for at in range(len(distances)):
        exponent = max(-gamma * distances[at], _LOWEST_EXPONENT)
        rounded = np.float64(exponent * _LOG2_E + _ROUNDER)
        twos = rounded - _ROUNDER
        rest = exponent - twos * _LN2_HIGH - twos * _LN2_LOW
        series = 0.0
        for coefficient in _TAYLOR:
            series = series * rest + coefficient
        distances[at] = series * np.int64((rounded.view(np.int64) + 1023) << 52).view(np.float64)


@kernel("f8[:, ::1](f8[:, ::1])")
def as_outputs(by_branch: Floats) -> Floats:
    """Soft outputs from one score a branch: two branches give the second minus the first."""
    if by_branch.shape[1] != 2:
        return by_branch
    soft = np.empty((len(by_branch), 1))
    for row in range(len(by_branch)):
        soft[row, 0] = by_branch[row, 1] - by_branch[row, 0]
    return soft
