"""Limits that hold on new rows, by Learn then Test (Angelopoulos et al.).

A path of points is laid without the labels that check it, from the point most likely to pass to the
one without limits. The points are tested in that order until one fails. A point that breaks a limit
is then reached only by passing the first such point, so however long the path and however many the
limits, the chance of it is that of one test.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from scipy.special import log_ndtr, ndtri

from sortline.routing.points import Point
from sortline.tuning.blend import blend
from sortline.tuning.bounds import Sample
from sortline.tuning.constraints import Constraint
from sortline.tuning.evidence import Evidence
from sortline.tuning.frontier import Frontier
from sortline.tuning.search import Budget

_SAFE_MARGINS = (1e3, 16.0, 6.0, 3.0, 1.3, 0.0)
_BOLD_MARGINS = (-1.5, -4.0, -10.0, -25.0, -60.0)
"""In standard errors beyond the margin that the confidence calls for."""
_TIGHTENINGS = (1 / 16, 1 / 4, 1 / 2)
_STEPS = 6
"""From one anchor of the path to the next."""


@dataclass(frozen=True)
class Checked:
    """A point with its loss on the checking rows, and what those show of each limit."""

    point: Point
    loss: float
    samples: tuple[Sample, ...]
    p_values: tuple[float, ...]


def certify(
    frontier: Frontier, guide: Evidence, evidence: Evidence, *, confidence: float, budget: Budget
) -> tuple[Checked, bool]:
    """The last point that passes and `True`, or else the first point and `False`.

    `guide` holds the frontier's rows, and `evidence` the checking rows.
    """
    anchors = _anchors(frontier, guide, confidence)
    first = next(anchors)
    started = time.perf_counter()
    best = _check(first, frontier, evidence)
    seconds = time.perf_counter() - started
    if max(best.p_values) > 1 - confidence:
        return best, False
    for before, after in pairwise(chain([first], anchors)):
        # Short of time, stride. The clock knows no label, so the order stays a fixed one.
        steps = _STEPS if budget.seconds_left > 4 * _STEPS * seconds else 2
        for point in _between(before, after, steps if budget.seconds_left else 1, frontier):
            checked = _check(point, frontier, evidence)
            if max(checked.p_values) > 1 - confidence:
                return best, True
            best = checked
    return best, True


def foreseen_z(frontier: Frontier, guide: Evidence, point: Point) -> list[float]:
    """By how many standard errors the check would clear each limit, going by the guide's rows."""
    routes, times = guide.rows.route(point), frontier.checked / len(guide.rows)
    return [
        -float(ndtri(guide.sample(each, routes).repeated(times).p_value(each.allowed)))
        for each in frontier.constraints
    ]


def _anchors(frontier: Frontier, guide: Evidence, confidence: float) -> Iterator[Point]:
    """The corners of the path. Those past the likely end are searched for only if it gets there."""
    needed = float(ndtri(confidence))
    # The margins that matter most come first, in case time runs out.
    safe = [frontier.at(needed + margin) for margin in reversed(_SAFE_MARGINS)][::-1]
    if any(each.is_conditional for each in frontier.constraints):
        safe = [frontier.wary(share) for share in _TIGHTENINGS] + safe
    wariest = frontier.wariest()
    safe = [
        wariest,
        *(blend([wariest, safe[0]], [s, 1 - s], frontier.rows) for s in (0.4, 0.15)),
        *safe,
    ]
    safe = list(_distinct(safe))
    foreseen = np.array([foreseen_z(frontier, guide, point) for point in safe])
    chances = log_ndtr((np.clip(foreseen, -40, 40) - needed) / 2).sum(axis=1)
    bold = (frontier.at(needed + margin) for margin in _BOLD_MARGINS)
    # Of points that look equally safe, the stricter one is.
    start = int(np.flatnonzero(chances >= chances.max() * 1.001)[0])
    return _distinct(chain(safe[start:], bold, [frontier.trials[0].point]))


def _distinct(points: Sequence[Point] | Iterator[Point]) -> Iterator[Point]:
    last = None
    for point in points:
        if point != last:
            yield (last := point)


def _between(before: Point, after: Point, steps: int, frontier: Frontier) -> Iterator[Point]:
    for step in range(1, steps):
        yield blend([before, after], [1 - step / steps, step / steps], frontier.rows)
    yield after


def _check(point: Point, frontier: Frontier, evidence: Evidence) -> Checked:
    routes = evidence.rows.route(point)
    constraints: Sequence[Constraint] = frontier.constraints
    samples = tuple(evidence.sample(each, routes) for each in constraints)
    loss = float(evidence.weights @ frontier.objective.row_costs(evidence.rows.labels, routes))
    p_values = (
        sample.p_value(each.allowed) for sample, each in zip(samples, constraints, strict=True)
    )
    return Checked(point, loss, samples, tuple(p_values))
