"""Limits that hold on the tuning rows themselves."""

from collections.abc import Sequence

import numpy as np

from sortline.routing.per_node import PerNodePoint
from sortline.routing.points import Point
from sortline.tuning.budget import Budget
from sortline.tuning.limits.blend import blend
from sortline.tuning.limits.constraints import Constraint, Trial
from sortline.tuning.limits.evidence import Evidence
from sortline.tuning.limits.frontier import Frontier
from sortline.tuning.limits.polish import polish
from sortline.tuning.limits.task import Task
from sortline.tuning.methods import SearchMethod
from sortline.tuning.rows import TuningRows

_SEARCH_TIME = 0.7
_ROUNDS = 8
_HALVINGS = 8
_LEAST_MARGIN = 0.02
_SAMPLE_BLUR = 1.5
"""The standard errors by which a sample may misjudge all the rows, which are slow to route."""


class OnRows:
    """Points come from a frontier, perhaps over a sample, and are judged on all the rows."""

    def __init__(self, frontier: Frontier, rows: TuningRows) -> None:
        self.frontier, self.rows = frontier, rows
        self._weights = frontier.objective.row_weights(rows.labels, rows.mass)
        self.trials = frontier.trials if rows is frontier.rows else []
        """Every point that has been judged."""
        self._blur = 0.0 if rows is frontier.rows else _SAMPLE_BLUR

    @classmethod
    def of(cls, task: Task, method: SearchMethod) -> "OnRows":
        evidence = Evidence(task.rows, task.objective, reweigh=True)
        budget = task.budget.share(_SEARCH_TIME)
        return cls(task.frontier(method, task.rows, evidence, budget), task.all_rows)

    def judge(self, point: Point) -> Trial:
        for trial in self.trials:
            if trial.point == point:
                return trial
        self.trials.append(Trial.of(point, self.rows, self.frontier.objective, self._weights))
        return self.trials[-1]

    def best(self, constraints: Sequence[Constraint]) -> Trial | None:
        """The cheapest point so far that meets the limits; at equal loss, that of the least TVF."""
        met = [trial for trial in self.trials if all(each.is_met(trial) for each in constraints)]
        return min(met, key=lambda trial: (round(trial.loss, 13), trial.tvf), default=None)

    def reach(self, constraints: Sequence[Constraint]) -> Trial | None:
        """Widen the margin of each limit that is broken, until none is. Returns the last miss."""
        frontier = self.frontier.under(constraints)
        margins, missed = np.full(len(constraints), self._blur), None
        for attempt in range(_ROUNDS):
            trial = self.judge(frontier.at(margins))
            broken = np.array([not each.is_met(trial) for each in constraints])
            if not broken.any():
                return missed
            missed = trial
            margins += broken * (
                np.maximum(frontier.excesses(trial), 0) + _LEAST_MARGIN * 3**attempt
            )
        if self.best(constraints) is None:
            for point in (frontier.wary(1 / 16), frontier.wariest()):
                self.judge(point)
        return missed

    def meet(self, budget: Budget, starts: Sequence[Point] = ()) -> Trial | None:
        """The cheapest point that can be found to meet the frontier's limits, or failing that
        the cheapest of the `starts` that are of its kind and do."""
        frontier = self.frontier
        constraints, free = frontier.constraints, frontier.trials[0]
        might_hold = not self._blur or frontier.excesses(free).max() < 3 * self._blur
        if might_hold and all(each.is_met(self.judge(free.point)) for each in constraints):
            return self.judge(free.point)
        missed = self.reach(constraints) or self._nearest_miss()
        missed = missed or (frontier.trial(frontier.at(-self._blur)) if self._blur else free)
        if met := self.best(constraints):
            self._halve(met.point, missed.point, budget)
        if frontier.method == "thresholds" and not self._blur:
            for start in (self.best(constraints), missed, free):
                if start and isinstance(start.point, PerNodePoint):
                    self.judge(
                        polish(start.point, self.rows, frontier.objective, constraints, budget)
                    )
        for point in () if self.best(constraints) else starts:
            if type(point) is type(free.point):
                self._admit(point)
        return self.best(constraints)

    def _admit(self, start: Point) -> None:
        """Judge a point from another request, unless it rejects where this one may not."""
        trial = Trial.of(start, self.rows, self.frontier.objective, self._weights)
        if self.frontier.objective.may_reject or not trial.table[:, -1].any():
            self.trials.append(trial)

    def _nearest_miss(self) -> Trial | None:
        """Of the points that cost less than the best, the one that breaks the limits least."""
        met = self.best(self.frontier.constraints)
        cheaper = [trial for trial in self.trials if met and trial.loss < met.loss]
        return min(cheaper, key=lambda trial: self.frontier.excesses(trial).max(), default=None)

    def _halve(self, met: Point, missed: Point, budget: Budget) -> None:
        low, high = 0.0, 1.0
        for _ in range(_HALVINGS):
            if budget.stops():
                return
            share = (low + high) / 2
            trial = self.judge(blend([met, missed], [1 - share, share], self.frontier.rows))
            holds = all(each.is_met(trial) for each in self.frontier.constraints)
            low, high = (share, high) if holds else (low, share)
