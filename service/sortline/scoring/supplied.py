"""`scores` nodes, whose soft outputs the line computes itself."""

import numpy as np

from sortline.arrays import Floats, require
from sortline.scoring.base import Scorer, outputs_for

_TINY = np.finfo(np.float64).tiny


class Supplied(Scorer, frozen=True, tag="supplied"):
    """Hands its columns on. One column is the soft output as it stands.

    With `proportional`, the columns are probabilities or densities, so their logarithms are taken
    and a branch's weight multiplies its column. Zero counts as the smallest positive number.
    """

    columns: int
    proportional: bool = False

    def __post_init__(self) -> None:
        require(self.columns >= 1, "at least one column of scores")

    @property
    def inputs(self) -> int:
        return self.columns

    @property
    def outputs(self) -> int:
        return outputs_for(self.columns)

    def score(self, values: Floats) -> Floats:
        if self.proportional:
            values = log_of(values)
        return values[:, 1:] - values[:, :1] if self.columns == 2 else values


def log_of(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, _TINY))
