"""Soft outputs to branch probabilities."""

import msgspec
import numpy as np

from sortline.arrays import Floats, require, require_floats
from sortline.compiled import inline, kernel

LARGEST_MARGIN = 1e150
"""Margins are clipped to this size, so that no slope can make a logit overflow."""


class Calibration(msgspec.Struct, frozen=True, eq=False):
    """softmax(slopes * margins + intercepts), with one slope and one intercept a branch.

    A branch's margin is its soft output less the row's highest. With one soft output, the margins
    are 0 and that output less `centre`. A `knee` then replaces each by asinh(margin / knee), which
    is linear near 0 and logarithmic beyond, so the long tails of densities keep their order but
    lose their leverage.
    """

    slopes: Floats
    intercepts: Floats
    centre: float = 0.0
    knee: float = 0.0
    mix: tuple[float, ...] = ()
    """The branches' shares of the rows that it was fitted to, if it was."""

    def __post_init__(self) -> None:
        require_floats(self.intercepts, None)
        require_floats(self.slopes, len(self.intercepts))
        require(np.isfinite(self.centre) and 0 <= self.knee < np.inf, "a finite centre and knee")
        require(len(self.mix) in (0, len(self.slopes)), "a share for each branch")
        require(all(0 <= share <= 1 for share in self.mix), "shares between 0 and 1")
        require((np.abs([self.slopes, self.intercepts]) < LARGEST_MARGIN).all(), "moderate slopes")

    @classmethod
    def plain(cls, branches: int) -> "Calibration":
        """Takes soft outputs for log odds or log probabilities, as they stand."""
        return cls(np.ones(branches), np.zeros(branches))

    def fits(self, outputs: int, branches: int) -> bool:
        return len(self.slopes) == branches and outputs == (1 if branches == 2 else branches)

    def margins(self, soft: Floats) -> Floats:
        """(rows, branches)."""
        return _margins(soft, self.centre, self.knee)

    def probabilities(self, soft: Floats) -> Floats:
        """(rows, branches), given that the row's class lies under the node."""
        return _softmax(soft, self.centre, self.knee, self.slopes, self.intercepts)


@inline
def _bent(margin: float, knee: float) -> float:
    size = min(abs(margin) / knee if knee else abs(margin), LARGEST_MARGIN)
    # This is asinh, at half the time of the library's.
    bent: float = np.copysign(np.log(size + np.sqrt(size * size + 1)) if knee else size, margin)
    return bent


@kernel("f8[:, ::1](f8[:, ::1], f8, f8)")
def _margins(soft: Floats, centre: float, knee: float) -> Floats:
    outputs = soft.shape[1]
    margins = np.empty((len(soft), max(outputs, 2)))
    for row in range(len(soft)):
        if outputs == 1:
            margins[row, 0], margins[row, 1] = 0.0, _bent(soft[row, 0] - centre, knee)
            continue
        top = -np.inf
        for output in range(outputs):
            top = max(top, soft[row, output])
        for output in range(outputs):
            margins[row, output] = _bent(soft[row, output] - top, knee)
    return margins


@kernel("f8[:, ::1](f8[:, ::1], f8, f8, f8[::1], f8[::1])")
def _softmax(
    soft: Floats, centre: float, knee: float, slopes: Floats, intercepts: Floats
) -> Floats:
    shares = _margins(soft, centre, knee)
    for row in range(len(soft)):
        top, total = -np.inf, 0.0
        for branch in range(len(slopes)):
            shares[row, branch] = shares[row, branch] * slopes[branch] + intercepts[branch]
            top = max(top, shares[row, branch])
        for branch in range(len(slopes)):
            below = shares[row, branch] - top
            shares[row, branch] = np.exp(below) if below else 1.0
            total += shares[row, branch]
        for branch in range(len(slopes)):
            shares[row, branch] /= total
    return shares
