"""The weight vectors that stand for the ROC of a node with three or more branches."""

import numpy as np

from sortline.arrays import Floats

_SAMPLE = 4096


def weight_vectors(soft: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(count, branches) log weights: equal ones first, then random ones of growing size.

    The sizes follow the rows' margins between their two best branches, so that whatever the scale
    of the soft outputs, the first vectors move a few rows and the last move most.
    """
    best = np.sort(soft[:: 1 + len(soft) // _SAMPLE], axis=1)
    sizes = np.quantile(best[:, -1] - best[:, -2], np.linspace(0, 1, count) ** 2)
    weights: Floats = rng.normal(size=(count, soft.shape[1])) * sizes[:, None]
    weights[0] = 0.0
    return weights
