"""What a method's points cost on rows that they were not tuned to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.folds import FOLDS
from sortline.routing.points import Point
from sortline.tuning.budget import Budget
from sortline.tuning.estimate import Difference, Estimate, estimate, paired
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows
from sortline.tuning.subsets import folds

Fitter = Callable[[TuningRows, Budget], Point]


@dataclass(frozen=True)
class HeldOut:
    """`costs[fitter]` is what the rows `at` cost, each under a point that was fitted without it."""

    rows: TuningRows
    at: Ints
    objective: Objective
    costs: Floats

    def loss(self, fitter: int) -> float:
        return float(self.objective.row_weights(*self._labels_and_mass) @ self.costs[fitter])

    def estimate(self, fitter: int, point: Point) -> Estimate:
        """For the `point` that the same method fitted to all the rows."""
        final = self.objective.row_costs(self.rows.labels, self.rows.route(point))[self.at]
        return estimate(*self._labels_and_mass, self.objective, self.costs[fitter], final=final)

    def difference(self, first: int, second: int) -> Difference:
        gaps = self.costs[first] - self.costs[second]
        return paired(*self._labels_and_mass, self.objective, gaps)

    @property
    def _labels_and_mass(self) -> tuple[Ints, Floats | None]:
        mass = self.rows.mass
        return self.rows.labels[self.at], None if mass is None else mass[self.at]


def cross_validate(
    rows: TuningRows, objective: Objective, fitters: Sequence[Fitter], *, budget: Budget, seed: int
) -> HeldOut | None:
    """As many folds as the time allows, and at least one; fewer rows give a wider interval.

    The budget's work is for each fit. `None` if the rows are all copies of one.
    """
    held, costs, began = [], [], perf_counter()
    for done, fold in enumerate(folds(rows, FOLDS, seed=seed)):
        each = budget.seconds_left / (FOLDS - done) / len(fitters)
        points = [fit(fold.seen, Budget(perf_counter() + each, budget.work)) for fit in fitters]
        routes = [fold.unseen.route(point) for point in points]
        costs.append([objective.row_costs(fold.unseen.labels, own) for own in routes])
        held.append(fold.at)
        if budget.seconds_left < 0.8 * (perf_counter() - began) / (done + 1):
            break
    return HeldOut(rows, np.concatenate(held), objective, np.hstack(costs)) if held else None
