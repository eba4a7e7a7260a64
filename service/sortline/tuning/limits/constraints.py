"""Limits in one form: the mean *harm* of the rows that count may be at most `allowed`.

Harm lies between 0 and 1. Under a purity limit the rows sent to the lane count, and those of other
classes do harm 1. Under a TVF limit every row counts, and its harm is its TVF on that scale.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sortline.arrays import Floats, Mask
from sortline.routing.points import Point
from sortline.tuning.goal import Goal
from sortline.tuning.measures import Rate, mean_tvf, rate, tabulate
from sortline.tuning.objective import Objective
from sortline.tuning.request import Limit
from sortline.tuning.rows import TuningRows


@dataclass(frozen=True, eq=False)
class Trial:
    """A point, and all that limits ask about its routes on some rows."""

    point: Point
    table: Floats
    """The feed's shares by (true class, outcome)."""
    tvf: float
    loss: float

    @classmethod
    def of(cls, point: Point, rows: TuningRows, objective: Objective, weights: Floats) -> "Trial":
        routes = rows.route(point)
        table = tabulate(rows.labels, routes.outcomes, weights, len(objective.priors))
        trial = cls(point, table, mean_tvf(weights, routes.tvf), 0.0)
        return replace(trial, loss=trial.loss_under(objective))

    def loss_under(self, objective: Objective) -> float:
        return float((self.table * objective.costs).sum()) + objective.tvf_price * self.tvf


@dataclass(frozen=True, eq=False)
class Constraint:
    """`rate` is `None` for TVF. The measure runs from `low` to `low + span`."""

    limit: Limit
    position: int
    rate: Rate | None
    counted: Mask
    """The (true class, outcome) cells whose rows count."""
    low: float = 0.0
    span: float = 1.0

    @property
    def is_upper(self) -> bool:
        return self.limit.max is not None

    @cached_property
    def allowed(self) -> float:
        return round(float(self.harm(np.array(self.limit.bound))), 30)

    @cached_property
    def harmful(self) -> Mask:
        """The counted cells whose rows can do harm."""
        if self.rate is None:
            return self.counted
        harmful: Mask = self.counted & (self.rate.hits == self.is_upper)
        return harmful

    @cached_property
    def harmless(self) -> Mask:
        return self.counted if self.rate is None else self.counted & ~self.harmful

    @property
    def is_conditional(self) -> bool:
        """Whether the point decides which rows count, so that it can make none count."""
        return self.limit.measure in ("purity", "reliability")

    def harm(self, measure: Floats) -> Floats:
        share = (measure - self.low) / self.span
        return share if self.is_upper else 1 - share

    def measure(self, harm: float) -> float:
        return self.low + self.span * (harm if self.is_upper else 1 - harm)

    def moved_to(self, bound: float) -> "Constraint":
        side = "max" if self.is_upper else "min"
        return replace(self, limit=self.limit.model_copy(update={side: bound}))

    def value(self, trial: Trial) -> float | None:
        """The measure as `Report.feed` has it."""
        return trial.tvf if self.rate is None else self.rate.of(trial.table)

    def is_met(self, trial: Trial) -> bool:
        """A share of nothing meets no limit."""
        if (value := self.value(trial)) is None:
            return False
        return value <= self.limit.bound if self.is_upper else value >= self.limit.bound

    @cached_property
    def charges(self) -> tuple[Floats, float]:
        """A row's harm beyond what is allowed: a part for its cell and one for each unit of TVF."""
        if self.rate is not None:
            return self.harmful - self.allowed * self.counted, 0.0
        at_zero = float(self.harm(np.array(0.0))) - self.allowed
        return np.where(self.counted, at_zero, 0.0), (1 if self.is_upper else -1) / self.span

    def excess(self, trial: Trial) -> float:
        """The feed's mean charge, which is positive when the limit is broken."""
        by_cell, by_tvf = self.charges
        return float(np.vdot(by_cell, trial.table)) + by_tvf * trial.tvf

    def __str__(self) -> str:
        limit = self.limit
        subject = "".join(
            f" {word} {name!r}" for word, name in (("of", limit.of), ("as", limit.as_)) if name
        )
        return f"{limit.measure}{subject} at {'most' if self.is_upper else 'least'} {limit.bound:g}"


def constraints(goal: Goal, rows: TuningRows) -> tuple[Constraint, ...]:
    possible = np.ones(goal.objective.costs.shape, dtype=bool)
    possible[:, -1] = goal.objective.may_reject
    least, most = rows.tree.tvf_range
    resolved = []
    for at, limit in enumerate(goal.limits):
        if limit.measure == "tvf":
            resolved.append(Constraint(limit, at, None, possible, least, most - least or 1))
        else:
            share = rate(limit.measure, goal.names, limit.of, limit.as_)
            resolved.append(Constraint(limit, at, share, share.among & possible))
    return tuple(resolved)
