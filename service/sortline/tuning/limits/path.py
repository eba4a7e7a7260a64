"""Learn then Test (Angelopoulos et al.): a fixed order of points, tested until one fails.

The path is laid without the labels that check it, from the point most likely to pass to the one
without limits. A point that breaks a limit is then reached only by passing the first such point, so
however long the path and however many the limits, the chance of that is the chance of one test.

A purity can be surest to pass well short of its strictest point, so a model that flatters itself
would start too boldly. A part of the risk therefore goes to a *lead-in* from a stricter point, and
joins the rest again if the whole lead-in passes.
"""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, compress, pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri

from sortline.arrays import Floats
from sortline.routing.points import Point
from sortline.tuning.budget import Budget
from sortline.tuning.limits.blend import blend
from sortline.tuning.limits.evidence import Checked
from sortline.tuning.limits.frontier import Frontier
from sortline.tuning.limits.unseen import route_unseen

_SAFE_MARGINS = (0.0, 1.3, 3.0, 6.0, 16.0, 50.0)
_BOLD_MARGINS = (-1.5, -4.0, -10.0, -25.0, -60.0)
"""In standard errors beyond the margin that the confidence calls for."""
_TIGHTENINGS = (1 / 2, 1 / 4)
_MISJUDGED = 2.0
"""How far, in standard errors, the frontier's rows are apt to misjudge the check."""
_ROOM = 2.0
"""The spare margin that a limit is given beyond that of the hardest limit."""
_LEAD_IN_RISK = 0.3
_LEAD_IN_MARGIN = 0.6
_DIP = 0.5
_STEPS = 6
"""From one anchor of the path to the next."""
_FINE_ANCHORS = 3
"""Further than this from its likely end, the path takes half as many steps."""


class Step(NamedTuple):
    """A point, its check, and the p-value that it had to reach."""

    point: Point
    checked: Checked
    risk: float

    @property
    def passed(self) -> bool:
        return self.checked.p_value <= self.risk


def walk(frontier: Frontier, *, risk: float, budget: Budget, shifts: Floats | float = 0.0) -> Step:
    """The last point that passes its check, or the likeliest one if none does.

    `shifts` are the standard errors by which the frontier is known to flatter each limit.
    """
    needed = shifts - ndtri(risk)
    lead_in, safe = _safe_anchors(frontier, needed)
    # The anchors past the likely end are searched for only if the path gets there.
    bold = chain((frontier.at(needed + each) for each in _BOLD_MARGINS), [frontier.trials[0].point])
    backup = None
    if lead_in:
        backup = _follow(frontier, [*lead_in, safe[0]], (), risk * _LEAD_IN_RISK, budget.share(0.2))
        if not (backup.passed and backup.point is safe[0]):
            risk *= 1 - _LEAD_IN_RISK
    last = _follow(frontier, safe, bold, risk, budget)
    return backup if backup and backup.passed and not last.passed else last


def flattery(frontier: Frontier, step: Step) -> Floats:
    """By how many standard errors the frontier's rows overrate the point under each limit."""
    actual = -ndtri(np.clip(step.checked.p_values, 1e-300, 1 - 1e-15))
    shifts: Floats = _foreseen(frontier, step.point) - actual
    return shifts


def _follow(
    frontier: Frontier, safe: list[Point], bold: Iterable[Point], risk: float, budget: Budget
) -> Step:
    evidence = frontier.evidence

    def check(point: Point) -> Step:
        routed = route_unseen(evidence.rows, point)
        return Step(point, evidence.check(routed, frontier.constraints), risk)

    def dips(step: Step, anchor: Point) -> bool:
        """Whether the frontier's rows alone show the point to be less safe than its next anchor.
        Such a point is no part of the path. To save time, that is asked only where it matters."""
        here, there = (_foreseen(frontier, point).min() for point in (step.point, anchor))
        return bool(here < there - _DIP)

    def last_passed() -> Step:
        return next(step for step, anchor in reversed(passed) if not dips(step, anchor))

    started = time.perf_counter()
    passed = [(first := check(safe[0]), safe[0])]
    seconds = time.perf_counter() - started
    if not first.passed:
        return first
    for at, (before, anchor) in enumerate(pairwise(chain(safe, bold)), start=1):
        # Short of time, stride. The clock knows no label, so the order is still a fixed one.
        checks, ahead = budget.seconds_left / seconds, len(safe) - at
        most = _STEPS if ahead <= _FINE_ANCHORS else _STEPS // 2
        steps = int(max(1, min(most, checks / (max(ahead, 0) + 2))))
        if steps < most:
            budget.skimped.add("search")
        for step in map(check, _between(before, anchor, steps, frontier)):
            if step.passed:
                passed.append((step, anchor))
            elif not dips(step, anchor):
                return last_passed()
    return last_passed()


def _between(before: Point, after: Point, steps: int, frontier: Frontier) -> Iterator[Point]:
    if before != after:
        for step in range(1, steps):
            yield blend([before, after], [1 - step / steps, step / steps], frontier.rows)
        yield after


def _safe_anchors(frontier: Frontier, needed: Floats | float) -> tuple[list[Point], list[Point]]:
    """The corners of the lead-in, and those of the path up to its likely end."""
    points, spare = _corners(frontier, needed, np.full(len(frontier.constraints), np.inf))
    # The path ends where its hardest limit fails, perhaps at once. Room under the other limits far
    # beyond what that one can have adds little to the chance of passing, and much to the loss.
    surest = spare[spare.min(axis=1).argmax()]
    enough = max(surest.min(), 0.0) + _ROOM
    if (roomy := spare.max(axis=0) > enough + _DIP).any() and not roomy[surest.argmin()]:
        points, spare = _corners(frontier, needed, np.where(roomy, enough, np.inf))
    chances = log_ndtr(spare / _MISJUDGED).sum(axis=1)
    # A margin that cannot be had gives up one limit for another, and must not end the path there.
    # Of points that look equally safe, the stricter one is.
    kept = np.flatnonzero(chances >= np.maximum.accumulate(chances[::-1])[::-1] * (1 + 1e-6))
    stricter = np.flatnonzero(spare[: kept[0]].min(axis=1) >= _LEAD_IN_MARGIN)
    return [points[at] for at in stricter[:1]], [points[at] for at in kept]


def _corners(
    frontier: Frontier, needed: Floats | float, most: Floats
) -> tuple[list[Point], Floats]:
    """Points from the safest to the boldest, and their spare margins by (point, limit). No limit
    is asked for more spare margin than its entry in `most`."""
    # From the boldest to the safest, so that those that matter most are found if time runs out.
    points = [frontier.safely_at(needed + np.minimum(margin, most)) for margin in _SAFE_MARGINS]
    if not frontier.budget.stops():
        hard = list(compress(frontier.constraints, np.isinf(most)))
        points += _safest(frontier.under(hard), points[-1])
    points = list(dict.fromkeys(reversed(points)))
    return points, np.array([_foreseen(frontier, point) - needed for point in points])


def _safest(frontier: Frontier, last: Point) -> list[Point]:
    """Points past all that the frontier's rows call for, in case those rows flatter the model."""
    if any(each.is_conditional for each in frontier.constraints):
        return [frontier.wary(share) for share in _TIGHTENINGS]
    wariest = frontier.wariest()
    return [blend([last, wariest], [0.75, 0.25], frontier.rows), wariest]


def _foreseen(frontier: Frontier, point: Point) -> Floats:
    trial = frontier.trial(point)
    return np.array([frontier.evidence.foresee(each, trial) for each in frontier.constraints])
