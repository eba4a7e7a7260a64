"""Route tuning rows so that no point is checked on a label that shaped it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sortline.arrays import Ints
from sortline.routing.points import Point, stack_of
from sortline.routing.stack import Stack
from sortline.tuning.expected_cost.stacking import stack_for
from sortline.tuning.rows import TuningRows
from sortline.tuning.subsets import folds

_FOLDS = 3


class Routed(NamedTuple):
    outcomes: Ints
    tvf: Ints


def checkable_stack(rows: TuningRows) -> Stack | None:
    """The rows' stack, if each fold's other rows give one too, to be checked in its place."""
    parts = list(folds(rows, _FOLDS)) if stack_for(rows) else []
    return stack_for(rows) if parts and all(stack_for(each.seen) for each in parts) else None


def route_unseen(rows: TuningRows, point: Point) -> Routed:
    """A stack has learnt these labels, so each row meets the stack of the other folds instead."""
    if stack_of(point):
        return route_folds(rows, lambda seen: replace(point, stack=stack_for(seen)))
    routes = rows.route(point)
    return Routed(routes.outcomes, routes.tvf)


def route_folds(rows: TuningRows, fit: Callable[[TuningRows], Point]) -> Routed:
    """Route each fold by the point that is fitted to the others. Without folds, all are rejects."""
    routed = Routed(np.full(len(rows), rows.tree.reject), np.zeros(len(rows), np.int64))
    for seen, unseen, at in folds(rows, _FOLDS):
        routes = unseen.route(fit(seen))
        routed.outcomes[at], routed.tvf[at] = routes.outcomes, routes.tvf
    return routed
