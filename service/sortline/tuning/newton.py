"""Newton's method, for the small convex fits of calibration."""

from collections.abc import Callable

import numpy as np

from sortline.arrays import Floats

Curved = Callable[[Floats], tuple[float, Floats, Floats]]
"""A function's value, gradient and positive definite Hessian."""

_STEPS = 60
_CLOSE_ENOUGH = 1e-3
"""In log-likelihood, where a difference of less than 1 is noise."""


def minimise(function: Curved, start: Floats) -> tuple[Floats, float]:
    """The lowest point and its value. A step that does not descend is cut short."""
    at = start
    value, gradient, hessian = function(at)
    step = np.linalg.solve(hessian, gradient)
    for _ in range(_STEPS):
        if not gradient @ step > _CLOSE_ENOUGH:
            break
        tried = function(at - step)
        if tried[0] < value:
            at, (value, gradient, hessian) = at - step, tried
            step = np.linalg.solve(hessian, gradient)
        else:
            step = step / 4
    return at, value
