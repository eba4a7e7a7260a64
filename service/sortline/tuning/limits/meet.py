"""The cheapest operating point that keeps to a request's limits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import cast

import numpy as np

from sortline.arrays import Ints
from sortline.routing.points import Point
from sortline.tuning.budget import Budget, Found
from sortline.tuning.clock import Clock
from sortline.tuning.goal import Goal
from sortline.tuning.limits.certify import Certifier, Tested
from sortline.tuning.limits.choice import Choice
from sortline.tuning.limits.constraints import Constraint, Tentative, Trial, constraints
from sortline.tuning.limits.evidence import Evidence, keeps_mix
from sortline.tuning.limits.frontier import Frontier
from sortline.tuning.limits.guarantee import CheckedLimit, Guarantee
from sortline.tuning.limits.nearest import Nearest, nearest
from sortline.tuning.limits.on_rows import OnRows
from sortline.tuning.limits.refusal import (
    Refusal,
    require_rows,
    uncertified,
    unreachable,
    with_rows_needed,
)
from sortline.tuning.limits.unseen import sampled
from sortline.tuning.methods import Search
from sortline.tuning.objective import Objective
from sortline.tuning.request import Method
from sortline.tuning.rows import TuningRows

_MOST_ROWS = 30_000
_AMPLE_HARMS = 400
"""With room for this many harmful rows, a limit's margin is under a tenth of it."""
_REFUSAL_BUDGET = 1.2
"""A refusal has no point to report on, so it may also spend the time that is kept for that."""


@dataclass(frozen=True)
class Limited:
    found: Found
    method: Search
    reason: str
    guarantee: Guarantee
    held_out: Ints | None
    """The rows that the limits were certified on, if the point has learnt none of their labels."""


_Attempt = Limited | Callable[[], Limited | Refusal]
"""A point, or else the slower look into why there is none, which may yet find one."""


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
    whole = Budget.of_seconds(_REFUSAL_BUDGET * seconds)
    limits, certified = constraints(goal, rows), confidence is not None
    require_rows(limits, rows, goal.objective, certify=certified)

    def attempt(some: Sequence[Constraint]) -> _Attempt:
        clock = Clock(min(Budget.of_seconds(seconds).deadline, whole.deadline), budget.work)
        return _attempt(
            rows, goal.objective, some, method, confidence, clock, seconds, starts, seed
        )

    def grants(some: Sequence[Constraint]) -> dict[int, float] | None:
        if not isinstance(granted := attempt(some), Limited):
            return None
        return {
            each.position: cast(float, checked.bound if certified else checked.measured)
            for each, checked in zip(some, granted.guarantee.limits, strict=True)
        }

    result = attempt(limits)
    outcome = result if isinstance(result, Limited) else result()
    if isinstance(outcome, Limited):
        return outcome
    likely = None if certified else outcome.on_rows
    if any(isinstance(each, Tentative) for each in goal.limits):
        raise outcome.error(None if likely is None else Nearest(likely), certified=certified)
    best = nearest(
        outcome.blamed,
        limits,
        grants,
        floor=outcome.floor,
        likely=likely,
        reached=outcome.certifiable if certified else likely,
        budget=whole,
    )
    raise outcome.error(best, certified=certified)


def _attempt(
    rows: TuningRows,
    objective: Objective,
    limits: Sequence[Constraint],
    method: Method,
    confidence: float | None,
    budget: Clock,
    seconds: float,
    starts: Sequence[Point],
    seed: int,
) -> _Attempt:
    some, indices = sampled(rows, _rows_enough(rows, objective, limits))
    reweigh = not keeps_mix(rows, objective)
    certifier = Certifier(
        some, objective, limits, reweigh, confidence or 0.5, budget, seconds, seed
    )
    if confidence is None:
        return _on_rows(rows, certifier, method, starts)
    tested = certifier.test(method)
    if not tested.step.passed:
        return partial(_refusal, rows, certifier, tested)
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


def _on_rows(
    rows: TuningRows, task: Certifier, method: Method, starts: Sequence[Point]
) -> _Attempt:
    choice = task.evident(method) or task.on_stand_ins(None)[0]
    search = _search(rows, task, choice.method)
    met = search.meet(task.budget, starts)
    if met is not None:
        return _met(rows, task, choice, met)
    if method == "auto" and len(rows.tree.nodes) > 1:
        other: Search = "thresholds" if choice.method == "expected_cost" else "expected_cost"
        if met := _search(rows, task, other).meet(task.budget, starts):
            reason = f"No {choice.method} point was found that meets the limits."
            return _met(rows, task, Choice(other, reason), met)

    def look_closer() -> Limited | Refusal:
        return unreachable(search) or _met(
            rows, task, choice, cast(Trial, search.best(task.limits))
        )

    return look_closer


def _met(rows: TuningRows, task: Certifier, choice: Choice, met: Trial) -> Limited:
    guarantee = Guarantee(
        claim="none",
        reason="With confidence null, the limits are checked only on the rows that set the point.",
        confidence=None,
        rows=len(rows),
        limits=[_checked_limit(each, each.value(met), None) for each in task.limits],
    )
    return Limited(Found(met.point, met.loss), *task.explained(choice), guarantee, None)


def _refusal(rows: TuningRows, task: Certifier, tested: Tested) -> Refusal:
    """Too few rows are one cause. A limit that the rows themselves break is another."""
    samples, limits, refusal = tested.step.checked.samples, task.limits, None
    means = [1.0 if sample.mean is None else sample.mean for sample in samples]
    broken = any(mean > each.allowed for mean, each in zip(means, limits, strict=True))
    if broken and not any(isinstance(each.limit, Tentative) for each in limits):
        search = _search(rows, task, tested.choice.method)
        refusal = None if search.meet(task.budget) else unreachable(search)
    if refusal is None:
        worst = int(np.argmax(tested.step.checked.p_values))
        refusal = uncertified(
            limits[worst],
            samples[worst],
            tested.evidence.flawless(limits[worst]),
            confidence=task.confidence,
            rows=len(task.rows),
            method=tested.choice.method if len(rows.tree.nodes) > 1 else None,
        )
        if sum(each > tested.step.risk for each in tested.step.checked.p_values) == 1:
            bound = limits[worst].measure(samples[worst].upper_bound(1 - tested.step.risk))
            refusal = replace(refusal, certifiable=bound)
    elif refusal.on_rows is not None:
        refusal = replace(
            refusal, cause=f"{refusal.cause} The best on those rows is {refusal.on_rows:.6g}."
        )
    return with_rows_needed(
        refusal,
        samples[refusal.blamed.position],
        tested.evidence.flawless(refusal.blamed),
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
