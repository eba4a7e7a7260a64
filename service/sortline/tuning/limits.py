"""The cheapest operating point that keeps to a request's limits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sortline.arrays import Ints
from sortline.errors import UnmetLimit
from sortline.routing.points import Point
from sortline.tuning.certify import Certifier, Tested
from sortline.tuning.choice import Choice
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
from sortline.tuning.split import sampled

_MOST_ROWS = 30_000
_AMPLE_HARMS = 400
"""With room for this many harmful rows, a limit's margin is under a tenth of it."""


@dataclass(frozen=True)
class Limited:
    found: Found
    method: Search
    reason: str
    guarantee: Guarantee
    held_out: Ints | None
    """The rows that the limits were certified on, if the point has learnt none of their labels."""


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
    """Raises `UnmetLimit` if the limits cannot be met, or certified at this confidence.

    `starts` are only a last resort, and only without a confidence, since they have seen every
    label. So the same request gives the same point, whichever point is active.
    """
    seconds = budget.seconds_left
    objective, limits = goal.objective, constraints(goal, rows)
    require_rows(limits, rows, objective, certify=confidence is not None)
    some, indices = sampled(rows, _rows_enough(rows, objective, limits))
    reweigh = not keeps_mix(rows, objective)
    certifier = Certifier(
        some, objective, limits, reweigh, confidence or 0.5, budget, seconds, seed
    )
    if confidence is None:
        return _on_rows(rows, certifier, method, starts)
    tested = certifier.test(method)
    if not tested.step.passed:
        raise _refusal(rows, certifier, tested)
    loss = objective.loss(some.labels, some.mass, some.route(tested.step.point))
    return Limited(
        Found(tested.step.point, loss),
        *certifier.explained(tested.choice),
        _guarantee(tested, limits, confidence),
        None if tested.held_out is None else indices[tested.held_out],
    )


def _rows_enough(rows: TuningRows, objective: Objective, limits: Sequence[Constraint]) -> float:
    """How many rows to search and check. Past that, more buy next to nothing."""
    if len(rows) <= _MOST_ROWS:
        return len(rows)
    alone = TuningRows(rows.tree, rows.labels, rows.soft, rows.provenance, rows.mass)
    evidence = Evidence(alone, objective, reweigh=True)
    harms = min(evidence.harms_allowed(each) for each in limits)
    return max(_MOST_ROWS, len(rows) * _AMPLE_HARMS / max(harms, 1.0))


def _search(rows: TuningRows, task: Certifier, method: Search) -> OnRows:
    some = task.rows
    evidence = Evidence(some, task.objective, reweigh=True)
    stack = task.stack if method == "expected_cost" else None
    budget = task.budget.share(0.7)
    frontier = Frontier(method, some, evidence, task.limits, budget, seed=task.seed, stack=stack)
    return OnRows(frontier, rows)


def _on_rows(rows: TuningRows, task: Certifier, method: Method, starts: Sequence[Point]) -> Limited:
    choice = task.evident(method) or task.on_stand_ins(None)[0]
    search = _search(rows, task, choice.method)
    met = search.meet(task.budget, starts)
    if met is None and method == "auto" and len(rows.tree.nodes) > 1:
        other: Search = "thresholds" if choice.method == "expected_cost" else "expected_cost"
        rival = _search(rows, task, other)
        choice = Choice(other, f"No {choice.method} point was found that meets the limits.")
        met = rival.meet(task.budget, starts)
    if met is None:
        raise unreachable(search)
    guarantee = Guarantee(
        claim="none",
        reason="With confidence null, the limits are checked only on the rows that set the point.",
        confidence=None,
        rows=len(rows),
        limits=[_checked_limit(each, each.value(met), None) for each in task.limits],
    )
    return Limited(Found(met.point, met.loss), *task.explained(choice), guarantee, None)


def _refusal(rows: TuningRows, task: Certifier, tested: Tested) -> UnmetLimit:
    """Too few rows are one cause. A limit that the rows themselves break is another."""
    samples, limits = tested.step.checked.samples, task.limits
    means = [1.0 if sample.mean is None else sample.mean for sample in samples]
    if any(mean > each.allowed for mean, each in zip(means, limits, strict=True)):
        search = _search(rows, task, tested.choice.method)
        if search.meet(task.budget) is None:
            return unreachable(search)
    worst = int(np.argmax(tested.step.checked.p_values))
    flawless = tested.evidence.flawless(limits[worst])
    return uncertified(
        limits[worst],
        samples[worst],
        flawless,
        confidence=task.confidence,
        risk=tested.step.risk,
        rows=len(task.rows),
    )


def _guarantee(tested: Tested, limits: Sequence[Constraint], confidence: float) -> Guarantee:
    count = len(tested.evidence.rows)
    reason = f"Exact binomial tests on {count} rows that neither the nodes nor the search saw."
    if tested.doubts:
        reason = f"Tested on {count} rows. Not exact, because {'; '.join(tested.doubts)}."
    return Guarantee(
        claim="approximate" if tested.doubts else "exact",
        reason=reason,
        confidence=confidence,
        rows=count,
        limits=[
            _checked_limit(
                each, each.measure(sample.mean or 0.0), each.measure(sample.upper_bound(confidence))
            )
            for each, sample in zip(limits, tested.step.checked.samples, strict=True)
        ],
    )


def _checked_limit(limit: Constraint, measured: float | None, bound: float | None) -> CheckedLimit:
    return CheckedLimit(**limit.limit.model_dump(), measured=measured, bound=bound)
