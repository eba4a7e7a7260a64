"""The cheapest operating point that keeps to a request's limits."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from sortline.arrays import Floats, Ints
from sortline.routing.per_node import PerNodePoint
from sortline.routing.points import Point
from sortline.tuning.certify import Checked, certify, foreseen_z
from sortline.tuning.constraints import Constraint, constraints
from sortline.tuning.evidence import Evidence, keeps_mix
from sortline.tuning.frontier import Frontier
from sortline.tuning.goal import Goal
from sortline.tuning.guarantee import CheckedLimit, Guarantee
from sortline.tuning.methods import Search
from sortline.tuning.objective import Objective
from sortline.tuning.on_rows import OnRows
from sortline.tuning.refusal import require_rows, uncertified, unreachable
from sortline.tuning.request import Method
from sortline.tuning.rows import TuningRows
from sortline.tuning.search import Budget, Found
from sortline.tuning.split import part, positions, stand_ins

_MOST_SEARCHED = 20_000
_MOST_CHECKED = 50_000


@dataclass(frozen=True)
class Limited:
    found: Found
    method: Search
    reason: str
    guarantee: Guarantee
    held_out: Ints | None
    """The rows that the limits were certified on, whose labels the search did not see."""


def meet_limits(
    rows: TuningRows,
    goal: Goal,
    *,
    method: Method,
    confidence: float | None,
    budget: Budget,
    starts: Sequence[Point] = (),
    seed: int = 0,
) -> Limited:
    limits = constraints(goal, rows)
    require_rows(limits, rows, goal.objective, certify=confidence is not None)
    kind: Search = "expected_cost" if method == "auto" else method
    reason = "Asked for."
    objective = goal.objective
    rng = np.random.default_rng(seed)
    places = positions(rows, rng)

    def on_rows() -> OnRows:
        sample = part(rows, np.flatnonzero(places > 1 - _MOST_SEARCHED / len(rows)))
        return OnRows(
            Frontier(
                kind,
                sample,
                objective,
                limits,
                checked=len(rows),
                budget=budget.share(0.7),
                seed=seed,
            ),
            rows,
        )

    if confidence is None:
        search = on_rows()
        met = search.meet(budget)
        if met is None:
            raise unreachable(search)
        guarantee = Guarantee(
            claim="none",
            reason="",
            confidence=None,
            rows=len(rows),
            limits=[
                CheckedLimit(**each.limit.model_dump(), measured=each.value(met), bound=None)
                for each in limits
            ],
        )
        return Limited(Found(met.point, met.loss), kind, reason, guarantee, None)
    reweigh = not keeps_mix(rows, objective)
    mode = os.environ.get("MODE", "sim" if kind == "expected_cost" and len(limits) == 1 else "0.3")
    if mode == "sim":
        guide, held = stand_ins(rows, rng), np.arange(len(rows))
    else:
        guide, held = (
            rows.take(np.flatnonzero(places <= float(mode))),
            np.flatnonzero(places > float(mode)),
        )
    frontier = Frontier(
        kind, guide, objective, limits, checked=len(held), budget=budget.share(0.7), seed=seed
    )
    evidence = Evidence(part(rows, held), objective, reweigh=reweigh)
    checked, passed = certify(
        frontier,
        Evidence(guide, objective, reweigh=reweigh),
        evidence,
        confidence=confidence,
        budget=budget,
    )
    if not passed:
        at = int(np.argmax(checked.p_values))
        raise uncertified(
            limits[at],
            checked.samples[at],
            evidence.flawless(limits[at]),
            confidence=confidence,
            rows=len(rows),
        )
    guarantee = Guarantee(
        claim="approximate",
        reason="",
        confidence=confidence,
        rows=len(held),
        limits=[
            CheckedLimit(
                **each.limit.model_dump(),
                measured=each.measure(s.mean),
                bound=each.measure(s.upper_bound(confidence)),
            )
            for each, s in zip(limits, checked.samples)
        ],
    )
    loss = objective.loss(rows.labels, rows.mass, rows.route(checked.point))
    return Limited(Found(checked.point, loss), kind, reason, guarantee, held)
