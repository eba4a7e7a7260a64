"""The tuning methods, behind one call."""

from collections.abc import Sequence
from typing import Literal

from sortline.routing.per_node import PerNodePoint
from sortline.routing.points import Point
from sortline.tuning.budget import Budget, Found
from sortline.tuning.expected_cost.point import expected_cost
from sortline.tuning.expected_cost.stacking import stack_for
from sortline.tuning.objective import Objective
from sortline.tuning.per_node.greedy import greedy
from sortline.tuning.per_node.thresholds import best_thresholds
from sortline.tuning.rows import TuningRows

Search = Literal["greedy", "thresholds", "expected_cost"]
"""A method that finds a point itself, where `auto` picks one of these."""


def fit(
    method: Search,
    rows: TuningRows,
    objective: Objective,
    *,
    budget: Budget,
    starts: Sequence[Point] = (),
    seed: int = 0,
    prove: bool = True,
) -> Found:
    """The method's point for these rows. Without `prove`, no time goes on showing it is best.

    Only `thresholds` sets out from `starts`: the paper's search draws its own, and an expected-cost
    point follows from the costs.
    """
    if method == "greedy":
        return greedy(rows, objective, budget=budget, seed=seed)
    if method == "thresholds":
        own = [start for start in starts if isinstance(start, PerNodePoint)]
        return best_thresholds(rows, objective, budget=budget, starts=own, seed=seed, prove=prove)
    point = expected_cost(rows, objective, stack_for(rows), budget=budget)
    return Found(point, objective.loss(rows.labels, rows.mass, rows.route(point)))
