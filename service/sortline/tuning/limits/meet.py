"""The cheapest operating point that keeps to a request's limits, or the reason that none does."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from sortline.routing.points import Point
from sortline.tuning.budget import Budget
from sortline.tuning.goal import Goal
from sortline.tuning.limits.certify import certify
from sortline.tuning.limits.choice import Choice, evident, on_stand_ins
from sortline.tuning.limits.constraints import Constraint, Trial, constraints
from sortline.tuning.limits.guarantee import CheckedLimit, Guarantee
from sortline.tuning.limits.nearest import Nearest, nearest
from sortline.tuning.limits.on_rows import OnRows
from sortline.tuning.limits.refusal import Refusal, failed_check, require_rows, unreachable
from sortline.tuning.limits.task import Limited, Task
from sortline.tuning.methods import other_kind
from sortline.tuning.request import Method
from sortline.tuning.rows import TuningRows

_REFUSAL_BUDGET = 1.2
"""A refusal has no point to report on, so it may also spend the time that is kept for that."""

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
    advise: bool = True,
) -> Limited:
    """Raises `UnmetLimit` if the limits cannot be met, or certified at this confidence.

    `starts` are only a last resort, and only without a confidence, since they have seen every
    label. So the same request gives the same point, whichever point is active.

    Without `advise`, a refusal spends no time on a bound that would be granted. Its
    `best_reachable` is then just the best value that the search met on the tuning rows, if any.
    """
    limits, certified = constraints(goal, rows), confidence is not None
    require_rows(limits, rows, goal.objective, certify=certified)
    task = Task(
        all_rows=rows,
        objective=goal.objective,
        limits=limits,
        method=method,
        confidence=confidence or 0.5,
        budget=Budget(budget.deadline, budget.work),
        seconds=budget.seconds_left,
        seed=seed,
    )
    whole = Budget.of_seconds(_REFUSAL_BUDGET * task.seconds)
    attempt = partial(_certified, advise=advise) if certified else partial(_on_rows, starts=starts)

    def grants(some: Sequence[Constraint]) -> dict[int, float] | None:
        if not isinstance(granted := attempt(task.again(some, deadline=whole.deadline)), Limited):
            return None
        return {
            each.position: checked.measured if checked.bound is None else checked.bound
            for each, checked in zip(some, granted.guarantee.limits, strict=True)
        }

    result = attempt(task)
    outcome = result if isinstance(result, Limited) else result()
    if isinstance(outcome, Limited):
        return outcome
    likely = None if certified else outcome.on_rows
    if not advise:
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


def _certified(task: Task, *, advise: bool) -> _Attempt:
    tested = certify(task)
    if tested.step.passed:
        return tested.granted(task)
    return partial(failed_check, task, tested, look_on_rows=advise)


def _on_rows(task: Task, *, starts: Sequence[Point]) -> _Attempt:
    choice = evident(task) or on_stand_ins(task, None)[0]
    search = OnRows.of(task, choice.method)
    if met := search.meet(task.budget, starts):
        return _met(task, choice, met)
    if task.method == "auto" and len(task.rows.tree.nodes) > 1:
        other = other_kind(choice.method)
        if met := OnRows.of(task, other).meet(task.budget, starts):
            reason = f"No {choice.method} point was found that meets the limits."
            return _met(task, Choice(other, reason), met)
    return lambda: unreachable(search) or _met(task, choice, cast(Trial, search.best(task.limits)))


def _met(task: Task, choice: Choice, met: Trial) -> Limited:
    guarantee = Guarantee(
        claim="none",
        reason="With confidence null, the limits are checked only on the rows that set the point.",
        confidence=None,
        rows=len(task.all_rows),
        limits=[
            CheckedLimit(**each.limit.model_dump(), measured=each.value(met), bound=None)
            for each in task.limits
        ],
    )
    return Limited(met.point, *choice.explained(task), guarantee, None)
