"""Minimisers for the small convex fits that tuning makes. SciPy's would slow the server's start."""

from collections.abc import Callable

import numpy as np

from sortline.arrays import Floats

Curved = Callable[[Floats], tuple[float, Floats, Floats]]
"""A function's value, gradient and positive definite Hessian."""
Sloped = Callable[[Floats], tuple[float, Floats]]
"""A function's value and gradient."""

_STEPS = 60
_REMEMBERED = 6
_CLOSE_ENOUGH = 1e-3
"""In log-likelihood, where a difference of less than 1 is noise."""


def newton(function: Curved, start: Floats) -> tuple[Floats, float]:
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


def lbfgs(function: Sloped, start: Floats, *, steps: int, close: float) -> tuple[Floats, float]:
    """The same without Hessians, for a function whose curvature is about 1 along every axis.

    It ends when a step promises less than `close`, or after `steps` evaluations.
    """
    at = start
    value, gradient = function(at)
    history: list[tuple[Floats, Floats, float]] = []
    step = gradient / 2
    for _ in range(steps):
        if not gradient @ step > close:
            break
        tried, slope = function(at - step)
        if not tried < value:
            step = step / 4
            continue
        if (bend := float(step @ (gradient - slope))) > 0:
            history.append((step, gradient - slope, bend))
        at, value, gradient = at - step, tried, slope
        step = _two_loops(gradient, history[-_REMEMBERED:])
    return at, value


def _two_loops(gradient: Floats, history: list[tuple[Floats, Floats, float]]) -> Floats:
    """Nocedal's recursion for the inverse Hessian times the gradient."""
    step, parts = gradient.copy(), []
    for moved, turned, bend in reversed(history):
        parts.append(moved @ step / bend)
        step -= parts[-1] * turned
    for _, turned, bend in history[-1:]:
        step *= bend / (turned @ turned)
    for moved, turned, bend in history:
        step += (parts.pop() - turned @ step / bend) * moved
    return step
