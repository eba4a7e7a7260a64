"""Learn then Test (Angelopoulos et al.): a fixed order of points, tested until one fails.

The path is laid without the labels that check it, from the point most likely to pass to the one
without limits. A point that breaks a limit is then reached only by passing the first such point, so
however long the path and however many the limits, the chance of that is the chance of one test.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
from scipy.special import log_ndtr, ndtri

from sortline.arrays import Floats
from sortline.routing.points import Point
from sortline.tuning.blend import blend
from sortline.tuning.evidence import Checked
from sortline.tuning.frontier import Frontier
from sortline.tuning.search import Budget
from sortline.tuning.split import route_unseen

_SAFE_MARGINS = (0.0, 1.3, 3.0, 6.0, 16.0, 50.0)
_BOLD_MARGINS = (-1.5, -4.0, -10.0, -25.0, -60.0)
"""In standard errors beyond the margin that the confidence calls for."""
_TIGHTENINGS = (1 / 2, 1 / 4)
_MISJUDGED = 2.0
"""How far, in standard errors, the search's rows are apt to misjudge the check."""
_STEPS = 6
"""From one anchor of the path to the next."""
_FINE_ANCHORS = 3
"""Further than this from its likely end, the path takes half as many steps."""


def walk(
    frontier: Frontier, *, confidence: float, budget: Budget, shifts: Floats | float = 0.0
) -> tuple[Point, Checked]:
    """The last point that passes its check, or the first point if that fails.

    `shifts` are the standard errors by which the frontier is known to flatter each limit.
    """
    evidence = frontier.evidence

    def check(point: Point) -> Checked:
        return evidence.check(route_unseen(evidence.rows, point), frontier.constraints)

    safe, bold = _anchors(frontier, float(ndtri(confidence)) + shifts)
    started = time.perf_counter()
    best, passed = safe[0], check(safe[0])
    seconds = time.perf_counter() - started
    if passed.p_value > 1 - confidence:
        return best, passed
    for at, anchor in enumerate(chain(safe[1:], bold), start=1):
        # Short of time, stride. The clock knows no label, so the order is still a fixed one.
        checks, ahead = budget.seconds_left / seconds, len(safe) - at
        if anchor == best:
            continue
        most = _STEPS if ahead <= _FINE_ANCHORS else _STEPS // 2
        steps = int(max(1, min(most, checks / (max(ahead, 0) + 2))))
        for point in _between(best, anchor, steps, frontier):
            checked = check(point)
            if checked.p_value > 1 - confidence:
                return best, passed
            best, passed = point, checked
    return best, passed


def flattery(frontier: Frontier, point: Point, checked: Checked) -> Floats:
    """By how many standard errors the frontier's rows overrate the point under each limit."""
    actual = -ndtri(np.clip(checked.p_values, 1e-300, 1 - 1e-15))
    shifts: Floats = _foreseen(frontier, point) - actual
    return shifts


def _foreseen(frontier: Frontier, point: Point) -> Floats:
    trial = frontier.trial(point)
    return np.array([frontier.evidence.foresee(each, trial) for each in frontier.constraints])


def _anchors(frontier: Frontier, needed: Floats | float) -> tuple[list[Point], Iterator[Point]]:
    """The corners of the path up to its likely end, and those past it, which are searched for only
    if it gets there."""
    # From the boldest to the safest, so that those that matter most are found if time runs out.
    safe = [frontier.at(needed + margin) for margin in _SAFE_MARGINS]
    safe += _safest(frontier, safe[-1]) if frontier.budget.seconds_left else []
    safe = list(_distinct(reversed(safe)))
    foreseen = np.array([_foreseen(frontier, point) for point in safe])
    chances = log_ndtr((foreseen - needed) / _MISJUDGED).sum(axis=1)
    # Of points that look equally safe, the stricter one is.
    start = int(np.argmax(chances >= chances.max() * (1 + 1e-6)))
    bold = (frontier.at(needed + margin) for margin in _BOLD_MARGINS)
    return safe[start:], chain(bold, [frontier.trials[0].point])


def _safest(frontier: Frontier, last: Point) -> list[Point]:
    """Points past all that the frontier's rows call for, in case those rows flatter the model."""
    if any(each.is_conditional for each in frontier.constraints):
        return [frontier.wary(share) for share in _TIGHTENINGS]
    wariest = frontier.wariest()
    return [blend([last, wariest], [0.75, 0.25], frontier.rows), wariest]


def _distinct(points: Iterable[Point]) -> Iterator[Point]:
    last = None
    for point in points:
        if point != last:
            yield (last := point)


def _between(before: Point, after: Point, steps: int, frontier: Frontier) -> Iterator[Point]:
    for step in range(1, steps):
        yield blend([before, after], [1 - step / steps, step / steps], frontier.rows)
    yield after
