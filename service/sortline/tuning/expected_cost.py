"""Fit an expected-cost point: the costs and priors as given, and the rest from the rows."""

from typing import cast

import msgspec
import numpy as np

from sortline.arrays import Floats
from sortline.routing.beliefs import Walk
from sortline.routing.expected_cost import ExpectedCostPoint
from sortline.routing.per_node import ALL
from sortline.tuning.cuts import held_threshold, lowest_threshold
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows
from sortline.tuning.thinning import class_mix, sample
from sortline.tuning.search import Budget, Meter
from sortline.tuning.stacking import stack_for

_CUTOFF = 0.03
_REVIEW_CUTOFF = 0.3
_GAUGE_ROWS = 1000
_MARKUPS = (4, 16, 1, 64, 2, 8, 32, 256)
_MOST_ROWS = 10_000


def expected_cost(
    rows: TuningRows, objective: Objective, *, budget: Budget, stacked: bool = True
) -> ExpectedCostPoint:
    """The point for these costs."""
    point = _unpriced(rows, objective)
    if stacked:
        point = msgspec.structs.replace(point, stack=stack_for(rows))
    if not objective.tvf_price:
        return point
    meter, judges = Meter(budget), sample(rows, _MOST_ROWS)
    best, least = point, np.inf
    for markup in _MARKUPS:
        priced = msgspec.structs.replace(point, tvf_price=markup * objective.tvf_price)
        loss = objective.loss(judges.labels, judges.mass, judges.route(priced))
        if loss < least:
            best, least = priced, loss
        meter.work += len(judges) * len(rows.tree.nodes)
        if meter.spent:
            break
    return best


def _unpriced(rows: TuningRows, objective: Objective) -> ExpectedCostPoint:
    mix = class_mix(rows)
    priors = np.where(mix > 0, objective.priors, 0.0)
    costs = np.ascontiguousarray(objective.costs[:, : len(mix) + objective.may_reject])
    point = ExpectedCostPoint(
        costs=costs, priors=priors if priors.any() else mix, mix=mix, floors=_floors(rows)
    )
    gauge = sample(rows, _GAUGE_ROWS)
    beliefs = cast(Walk, gauge.route(point)).beliefs
    risks = (beliefs @ (costs - costs.min(axis=1, keepdims=True))).min(axis=1)
    risk = float(objective.row_weights(gauge.labels, gauge.mass) @ risks)
    return msgspec.structs.replace(
        point, cutoff=_CUTOFF * risk, review_cutoff=_REVIEW_CUTOFF * risk
    )


def _floors(rows: TuningRows) -> Floats:
    floors = np.full(len(rows.tree.nodes), ALL)
    for index, node in enumerate(rows.tree.nodes):
        if node.role == "detector":
            held = held_threshold(rows, index)
            floors[index] = lowest_threshold(rows, index) if held is None else held
    return floors
