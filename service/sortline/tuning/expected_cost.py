"""Fit an expected-cost point: the costs and priors as given, and cut-offs from the rows."""

from collections.abc import Sequence

import msgspec
import numpy as np

from sortline.arrays import Floats
from sortline.routing.expected_cost import ExpectedCostPoint
from sortline.routing.per_node import ALL
from sortline.routing.points import Point
from sortline.tuning.cuts import held_threshold, lowest_threshold
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows
from sortline.tuning.search import Budget, Found

_NEGLIGIBLE = 0.002
_LEVELS = 2.0 ** np.arange(10)


def expected_cost(
    rows: TuningRows, objective: Objective, *, budget: Budget, starts: Sequence[Point] = ()
) -> Found:
    """The point for these costs, with the cut-offs that lose least on the rows."""
    plain = _plain(rows, objective)
    best, least, tried = plain, (np.inf, np.inf), 0
    for level in _LEVELS if objective.tvf_price or rows.tree.is_cascade else _LEVELS[:1]:
        point = msgspec.structs.replace(plain, cutoffs=plain.cutoffs * level)
        routes = rows.route(point)
        tried += 1
        if (cost := (objective.loss(rows.labels, rows.mass, routes), routes.tvf.mean())) < least:
            best, least = point, cost
        if not budget.seconds_left or tried * len(rows) > budget.work:
            break
    return Found(best, least[0], evaluations=tried)


def _plain(rows: TuningRows, objective: Objective) -> ExpectedCostPoint:
    classes = len(rows.tree.classes)
    mix = np.bincount(rows.labels, minlength=classes) / len(rows)
    priors = np.where(mix > 0, objective.priors, 0.0)
    priors = priors if priors.any() else mix
    costs = np.ascontiguousarray(objective.costs[:, : classes + objective.may_reject])
    regrets = costs - costs.min(axis=1, keepdims=True)
    typical = float(np.median(regrets[regrets > 0])) if regrets.any() else 1.0
    charges = objective.tvf_price * np.array([node.tvf for node in rows.tree.nodes])
    return ExpectedCostPoint(
        costs=costs,
        priors=priors,
        mix=mix,
        cutoffs=charges + _NEGLIGIBLE * typical,
        floors=_floors(rows),
        misnaming=0.0 if objective.tvf_price else 0.05 * typical,
    )


def _floors(rows: TuningRows) -> Floats:
    floors = np.full(len(rows.tree.nodes), ALL)
    for index, node in enumerate(rows.tree.nodes):
        if node.role == "detector":
            held = held_threshold(rows, index)
            floors[index] = lowest_threshold(rows, index) if held is None else held
    return floors
