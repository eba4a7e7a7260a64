"""The one way in to tuning: a request and tuning rows give a point and what to expect of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sortline.routing.points import Point
from sortline.schema import Answer
from sortline.tuning.cross_validation import Folds
from sortline.tuning.estimate import Estimate, estimate
from sortline.tuning.goal import Goal, resolve
from sortline.tuning.guarantee import Guarantee
from sortline.tuning.methods import Search, fit
from sortline.tuning.report import Report, report
from sortline.tuning.request import TuningRequest
from sortline.tuning.rows import TuningRows
from sortline.tuning.search import Budget, Found


class Summary(Answer):
    """How an operating point was found, and how good it is."""

    method: Search
    """The method that was used."""
    reason: str
    """Why that method."""
    proven_optimal: bool
    """Whether no per-node point loses less on the tuning rows."""
    lower_bound: float | None
    """No per-node point loses less than this on the tuning rows."""
    evaluations: int | None
    """How many points the search tried, where it counts them."""
    tuning: Report
    """Measured on the tuning rows, and so optimistic."""
    estimate: Estimate | None
    """What to expect on new rows; `null` when a fitted node has seen the tuning rows."""
    guarantee: Guarantee | None
    """How far the limits can be trusted; `null` without limits."""
    notes: list[str]


@dataclass(frozen=True)
class Tuned:
    point: Point
    goal: Goal
    summary: Summary


def tune(
    rows: TuningRows, request: TuningRequest, *, starts: Sequence[Point] = (), seed: int = 0
) -> Tuned:
    budget = Budget.of_seconds(request.time_limit)
    goal = resolve(request, rows)
    objective = goal.objective
    if goal.limits:
        from sortline.tuning.limits import meet_limits

        limited = meet_limits(
            rows,
            goal,
            method=request.method,
            confidence=request.confidence,
            budget=budget.share(0.9),
            starts=starts,
            seed=seed,
        )
        return _tuned(
            rows, goal, limited.found, limited.method, limited.reason, None, limited.guarantee
        )
    folds = Folds(rows, most=20_000, seed=seed)
    methods = ("thresholds", "expected_cost") if request.method == "auto" else (request.method,)
    estimates = {
        method: estimate(
            folds.rows.labels,
            folds.rows.mass,
            objective,
            folds.costs(method, objective, budget=budget.share(0.3), seed=seed),
        )
        for method in methods
    }
    method = min(estimates, key=lambda each: estimates[each].loss)
    found = fit(method, rows, objective, budget=budget.share(0.9), starts=starts, seed=seed)
    reason = ", ".join(f"{name}: {each.loss:.4g}" for name, each in estimates.items())
    return _tuned(
        rows,
        goal,
        found,
        method,
        reason,
        None if rows.provenance == "reused" else estimates[method],
    )


def first(rows: TuningRows, *, validation_error: float | None, seed: int) -> Tuned:
    from sortline.tuning.first_point import first_point

    found = first_point(rows, validation_error=validation_error, seed=seed)
    return _tuned(
        rows, resolve(TuningRequest(), rows), found, "thresholds", "The first point.", None
    )


def _tuned(
    rows: TuningRows,
    goal: Goal,
    found: Found,
    method: Search,
    reason: str,
    expected: Estimate | None,
    guarantee: Guarantee | None = None,
) -> Tuned:
    routes = rows.route(found.point)
    summary = Summary(
        method=method,
        reason=reason,
        proven_optimal=found.proven_optimal,
        lower_bound=found.lower_bound,
        evaluations=found.evaluations,
        tuning=report(rows.tree, goal.objective, goal.names, rows.labels, rows.mass, routes),
        estimate=expected,
        guarantee=guarantee,
        notes=[],
    )
    return Tuned(found.point, goal, summary)
