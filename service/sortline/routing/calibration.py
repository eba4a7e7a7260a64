"""Soft outputs to branch probabilities."""

import msgspec
import numpy as np

from sortline.arrays import Floats, require_floats
from sortline.compiled import kernel


class Calibration(msgspec.Struct, frozen=True, eq=False):
    """softmax(soft @ slopes + intercepts), with `slopes` of shape (outputs, branches)."""

    slopes: Floats
    intercepts: Floats

    def __post_init__(self) -> None:
        require_floats(self.intercepts, None)
        require_floats(self.slopes, None, len(self.intercepts))

    @classmethod
    def plain(cls, branches: int) -> "Calibration":
        """Takes soft outputs for log odds or log probabilities, as they stand."""
        slopes = np.array([[0.0, 1.0]]) if branches == 2 else np.eye(branches)
        return cls(slopes, np.zeros(branches))

    def fits(self, outputs: int, branches: int) -> bool:
        return self.slopes.shape == (outputs, branches)

    def probabilities(self, soft: Floats) -> Floats:
        """(rows, branches), given that the row's class lies under the node."""
        return _softmax(soft, self.slopes, self.intercepts)


@kernel("f8[:, ::1](f8[:, ::1], f8[:, ::1], f8[::1])", nogil=False)
def _softmax(soft: Floats, slopes: Floats, intercepts: Floats) -> Floats:
    outputs, branches = slopes.shape
    shares = np.empty((len(soft), branches))
    for row in range(len(soft)):
        top = -np.inf
        for branch in range(branches):
            logit = intercepts[branch]
            for output in range(outputs):
                logit += soft[row, output] * slopes[output, branch]
            shares[row, branch] = logit
            top = max(top, logit)
        total = 0.0
        for branch in range(branches):
            shares[row, branch] = np.exp(shares[row, branch] - top)
            total += shares[row, branch]
        for branch in range(branches):
            shares[row, branch] /= total
    return shares
