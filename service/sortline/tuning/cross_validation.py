"""What a method's points cost on rows that they were not tuned to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.routing.points import Point
from sortline.tuning.budget import Budget
from sortline.tuning.estimate import Difference, Estimate, estimate, paired
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows

FOLDS = 5
_KEPT_OUTPUTS = 100_000


@dataclass(frozen=True)
class Fold:
    seen: TuningRows
    unseen: TuningRows
    kept: dict[str, Any]
    """For what does not depend on the costs: it comes back with the same fold of the same rows."""


Fitter = Callable[[Fold, Budget], Point]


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
    for done, (unseen, fold) in enumerate(_split(rows, seed)):
        each = budget.seconds_left / (FOLDS - done) / len(fitters)
        points = [fit(fold, Budget(perf_counter() + each, budget.work)) for fit in fitters]
        routes = [fold.unseen.route(point) for point in points]
        costs.append([objective.row_costs(fold.unseen.labels, own) for own in routes])
        held.append(unseen)
        if budget.seconds_left < 0.8 * (perf_counter() - began) / (done + 1):
            break
    return HeldOut(rows, np.concatenate(held), objective, np.hstack(costs)) if held else None


def _split(rows: TuningRows, seed: int) -> Iterator[tuple[Ints, Fold]]:
    """Small folds are kept whole, since sorting them again would take longer than their search."""
    empty: list[dict[str, Any]] = [{} for _ in range(FOLDS)]
    known = vars(rows).get("folds", {}).get(seed)
    folds, kept = known or (_deal(rows, np.random.default_rng(seed)), empty)
    vars(rows)["folds"] = {seed: (folds, kept)}
    small = sum(soft.size for soft in rows.soft) <= _KEPT_OUTPUTS
    for fold, own in enumerate(kept):
        unseen, seen = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        if len(unseen) and len(seen):
            sides = own.get("sides") or (rows.take(seen), rows.take(unseen))
            own["sides"] = sides if small else None
            yield unseen, Fold(sides[0], sides[1], own)


def _deal(rows: TuningRows, rng: np.random.Generator) -> Ints:
    """Each row's fold, dealt class by class. Rows with the same features share one."""
    groups = np.arange(len(rows)) if rows.groups is None else rows.groups
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    order = rng.permutation(len(first))
    order = order[np.argsort(rows.labels[first[order]], kind="stable")]
    folds = np.empty(len(first), dtype=np.int64)
    folds[order] = np.arange(len(first)) % FOLDS
    return folds[group_of]
