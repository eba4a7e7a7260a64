"""The lowest loss that leaves a given margin under each limit.

Every limit is linear in the (true class, outcome) table or in TVF, so a price on it is only a
change of costs, which any tuning method can take. The prices come by column generation: a linear
programme mixes the points found so far, and its multipliers are the prices of the next search.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import msgspec
import numpy as np

from sortline.arrays import Floats
from sortline.routing.points import Point
from sortline.routing.stack import Stack
from sortline.tuning.budget import Budget
from sortline.tuning.limits.blend import blend
from sortline.tuning.limits.constraints import Constraint, Trial
from sortline.tuning.limits.evidence import Evidence
from sortline.tuning.limits.simplex import Mixture, cheapest_mixture
from sortline.tuning.methods import SearchMethod, quick_point
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows

_PENALTY = 10.0
"""For a standard error of overrun, in units of the widest gap between a row's costs."""
_CLOSE = 0.1
"""A search that gains less than this many standard errors of margin are worth ends the pricing."""
_GAP = 1.5
_FIRST_CEILING = 2.0
_RISE = 4.0
_SEARCHES_A_LIMIT = 12
_FEWEST_SEARCHES = 6
"""These run however late it is: with fewer, the only point that is safe may reject every row."""
_MARKUPS = (1.25, 3.5)
"""What an expected-cost point must have at stake to pay for TVF. Left to itself it may take a
markup of hundreds, where a smaller one does the same, and such a point blends badly."""
_SHARE_OF_WORK = 1 / 32


class Frontier:
    """Searches `rows`. Margins are in standard errors of a check on the rows of `evidence`, of
    which it reads only how many each class has and what they weigh."""

    def __init__(
        self,
        method: SearchMethod,
        rows: TuningRows,
        evidence: Evidence,
        constraints: Sequence[Constraint],
        budget: Budget,
        *,
        seed: int,
        stack: Stack | None = None,
    ) -> None:
        self.method, self.rows, self.evidence = method, rows, evidence
        self.objective = objective = evidence.objective
        self.budget, self._seed, self._stack = budget, seed, stack
        self._weights = objective.row_weights(rows.labels, rows.mass)
        dearest_route = objective.tvf_price * rows.tree.tvf_range[1]
        self._span = (float(np.ptp(objective.costs, axis=1).max()) + dearest_route) or 1.0
        self._ceiling = _FIRST_CEILING
        self._aim(constraints)
        self._known: dict[Point, Trial] = {}
        self.trials: list[Trial] = []
        """Every point that was searched for, the one without limits first."""
        self._search(objective, patient=True)

    def under(self, constraints: Sequence[Constraint]) -> "Frontier":
        """The frontier for other limits. The two share the points that either finds."""
        other = copy(self)
        other._aim(constraints)
        return other

    def trial(self, point: Point) -> Trial:
        if point not in self._known:
            self._known[point] = Trial.of(point, self.rows, self.objective, self._weights)
        return self._known[point]

    def excesses(self, trial: Trial) -> Floats:
        """How many standard errors the trial lies beyond each limit."""
        excesses: Floats = np.array([each.excess(trial) for each in self.constraints])
        return excesses / self._errors

    def at(self, margins: Floats | float) -> Point:
        """The cheapest point with these margins, or else the one that falls least short of them."""
        mixture = self._mix(margins)
        for _ in range(_SEARCHES_A_LIMIT * len(self.constraints)):
            patient = len(self.trials) < _FEWEST_SEARCHES
            if not mixture.prices.any() or (not patient and self.budget.stops()):
                break
            # Prices rise by steps. After a leap, a descent stops at sending a lane nothing.
            steepest = float((mixture.prices / self._errors).max())
            prices = mixture.prices * min(1.0, self._ceiling / steepest)
            found = self._search(self._priced(prices), patient=patient)
            value = found.loss / self._span + prices @ (self.excesses(found) + margins)
            gain, mixture = mixture.value - value, self._mix(margins)
            if steepest > self._ceiling:
                self._ceiling *= _RISE
            elif gain <= _CLOSE * prices[prices > 0].min():
                break
        used = np.flatnonzero(mixture.shares > 1e-9)
        shares = mixture.shares[used] / mixture.shares[used].sum()
        return blend([self.trials[at].point for at in used], shares.tolist(), self.rows)

    def safely_at(self, margins: Floats | float) -> Point:
        """As `at`, unless that blend falls into a gap between two quite different points. It then
        gives way to the cheapest point found that has the margins, if there is one."""
        blended = self.trial(self.at(margins))
        near = [
            trial
            for trial in (blended, *self.trials)
            if (self.excesses(trial) + margins).max() <= (_GAP if trial is blended else 0.0)
        ]
        return min(near, key=lambda each: (each is not blended, each.loss), default=blended).point

    def priced_at(self, margins: float) -> Objective:
        """The loss with each limit at the price that these margins put on it."""
        self.at(margins)
        return self._priced(self._mix(margins).prices)

    def wary(self, tightening: float) -> Point:
        """The point that clears the limits best if they allow only this share of the harm."""
        tight = [
            each.moved_to(each.measure(each.allowed * tightening)) for each in self.constraints
        ]
        return self._at_any_price([each.charges for each in tight])

    def wariest(self) -> Point:
        """The point that would do least harm even if every row's class were the worst for it."""
        charges = [each.charges for each in self.constraints]
        return self._at_any_price([(cells.max(axis=0), tvf) for cells, tvf in charges])

    def _aim(self, constraints: Sequence[Constraint]) -> None:
        self.constraints = constraints
        self._errors: Floats = np.array(
            [self.evidence.standard_error(each) for each in constraints]
        )
        self._excesses: list[Floats] = []

    def _at_any_price(self, charges: list[tuple[Floats, float]]) -> Point:
        priced = self._priced(np.full(len(charges), _PENALTY), charges)
        return self._search(priced, patient=True).point

    def _mix(self, margins: Floats | float) -> Mixture:
        self._excesses += [self.excesses(each) for each in self.trials[len(self._excesses) :]]
        losses = np.array([each.loss for each in self.trials]) / self._span
        return cheapest_mixture(losses, (np.array(self._excesses) + margins).T, _PENALTY)

    def _priced(self, prices: Floats, charges: Sequence[tuple[Floats, float]] = ()) -> Objective:
        """Scaled back to about the size of the costs, so that two points' costs can be averaged."""
        charges = charges or [each.charges for each in self.constraints]
        multipliers = prices / self._errors
        costs, tvf_price = self.objective.costs, self.objective.tvf_price
        for multiplier, (by_cell, by_tvf) in zip(multipliers * self._span, charges, strict=True):
            costs, tvf_price = costs + multiplier * by_cell, tvf_price + multiplier * by_tvf
        scale = 1 + multipliers.sum()
        return msgspec.structs.replace(
            self.objective, costs=costs / scale, tvf_price=float(tvf_price / scale)
        )

    def _search(self, objective: Objective, *, patient: bool) -> Trial:
        known = sorted(self.trials, key=lambda trial: trial.loss_under(objective))
        deadline = np.inf if patient else self.budget.deadline
        budget = replace(self.budget, deadline=deadline, work=self.budget.work * _SHARE_OF_WORK)
        starts, price = [trial.point for trial in known[:1]], objective.tvf_price
        marks_up = bool(known and price) and self.method == "expected_cost"
        plain = msgspec.structs.replace(objective, tvf_price=0.0) if marks_up else objective
        point = quick_point(
            self.method,
            self.rows,
            plain,
            budget=budget,
            seed=self._seed,
            stack=self._stack,
            starts=starts,
        )
        budget.stops()
        points = [point]
        if marks_up:
            points = [msgspec.structs.replace(point, tvf_price=price * each) for each in _MARKUPS]
        self.trials.append(
            min(map(self.trial, points), key=lambda each: each.loss_under(objective))
        )
        return self.trials[-1]
