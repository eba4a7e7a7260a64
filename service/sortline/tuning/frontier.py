"""The lowest loss that leaves a given margin under each limit.

Every limit is linear in the (true class, outcome) table or in TVF, so a price on it is only a change
of costs, which any tuning method can take. The prices come by column generation: a linear programme
mixes the points found so far, and its multipliers are the prices of the next search.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from sortline.arrays import Floats
from sortline.routing.points import Point
from sortline.tuning.blend import blend
from sortline.tuning.constraints import Constraint, Trial
from sortline.tuning.methods import Search, fit
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows
from sortline.tuning.search import Budget
from sortline.tuning.simplex import Mixture, cheapest_mixture

_PENALTY = 100.0
"""For a standard error of overrun, in units of the widest gap between a row's costs."""
_CLOSE = 0.1
"""A search that gains less than this many standard errors of margin are worth ends the pricing."""
_SEARCHES_A_LIMIT = 10
_SHARE_OF_WORK = 1 / 32


class Frontier:
    """Margins are in standard errors of a check on `checked` rows like these."""

    def __init__(
        self,
        method: Search,
        rows: TuningRows,
        objective: Objective,
        constraints: Sequence[Constraint],
        *,
        checked: int,
        budget: Budget,
        seed: int,
        trials: list[Trial] | None = None,
    ) -> None:
        self.method, self.rows, self.objective = method, rows, objective
        self.constraints, self.checked = constraints, checked
        self.budget, self.seed = budget, seed
        self.weights = objective.row_weights(rows.labels, rows.mass)
        self.errors = np.array([self._standard_error(each) for each in constraints])
        tvf = sum(node.tvf for node in rows.tree.nodes)
        self._span = float(np.ptp(objective.costs, axis=1).max()) + objective.tvf_price * tvf or 1.0
        self.trials = trials or [self._search(objective, (), patient=True)]
        """Every point that was searched for, the one without limits first."""
        self._excesses: list[Floats] = []

    def under(self, constraints: Sequence[Constraint]) -> "Frontier":
        """The frontier for other limits. The two share the points that either finds."""
        return Frontier(
            self.method,
            self.rows,
            self.objective,
            constraints,
            checked=self.checked,
            budget=self.budget,
            seed=self.seed,
            trials=self.trials,
        )

    def trial(self, point: Point) -> Trial:
        return Trial.of(point, self.rows, self.objective, self.weights)

    def excesses(self, trial: Trial) -> Floats:
        """How many standard errors the trial lies beyond each limit."""
        return np.array([each.excess(trial) for each in self.constraints]) / self.errors

    def at(self, margins: Floats | float) -> Point:
        """The cheapest point with these margins, or else the one that falls least short of them."""
        mixture = self._mix(margins)
        for _ in range(_SEARCHES_A_LIMIT * len(self.constraints)):
            # However late it is, one priced search is needed to have anything to mix.
            patient = len(self.trials) == 1
            if not mixture.prices.any() or not (patient or self.budget.seconds_left):
                break
            starts = [self.trials[int(mixture.shares.argmax())].point]
            priced = self._priced(mixture.prices, [each.charges for each in self.constraints])
            self.trials.append(found := self._search(priced, starts, patient=patient))
            value = found.loss / self._span + mixture.prices @ (self.excesses(found) + margins)
            gain, worth = mixture.value - value, mixture.prices[mixture.prices > 0].min()
            mixture = self._mix(margins)
            if gain <= _CLOSE * worth:
                break
        used = np.flatnonzero(mixture.shares > 1e-9)
        shares = mixture.shares[used] / mixture.shares[used].sum()
        return blend([self.trials[at].point for at in used], shares.tolist(), self.rows)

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

    def _at_any_price(self, charges: list[tuple[Floats, float]]) -> Point:
        priced = self._priced(np.full(len(charges), _PENALTY), charges)
        self.trials.append(self._search(priced, (), patient=True))
        return self.trials[-1].point

    def _mix(self, margins: Floats | float) -> Mixture:
        self._excesses += [self.excesses(each) for each in self.trials[len(self._excesses) :]]
        losses = np.array([each.loss for each in self.trials]) / self._span
        return cheapest_mixture(losses, (np.array(self._excesses) + margins).T, _PENALTY)

    def _priced(self, prices: Floats, charges: list[tuple[Floats, float]]) -> Objective:
        """The loss with the limits priced in, scaled back to about the size of the costs, so that
        the costs of two points can be averaged."""
        multipliers = prices / self.errors
        costs, tvf_price = self.objective.costs, self.objective.tvf_price
        for multiplier, (by_cell, by_tvf) in zip(multipliers * self._span, charges, strict=True):
            costs, tvf_price = costs + multiplier * by_cell, tvf_price + multiplier * by_tvf
        scale = 1 + multipliers.sum()
        return msgspec.structs.replace(
            self.objective, costs=costs / scale, tvf_price=float(tvf_price / scale)
        )

    def _search(self, objective: Objective, starts: Sequence[Point], *, patient: bool) -> Trial:
        deadline = np.inf if patient else self.budget.deadline
        found = fit(
            self.method,
            self.rows,
            objective,
            budget=Budget(deadline, self.budget.work * _SHARE_OF_WORK),
            starts=starts,
            seed=self.seed,
            prove=False,
        )
        return self.trial(found.point)

    def _standard_error(self, constraint: Constraint) -> float:
        """Of the excess, when it is about 0 and the rows that can count without harm all do."""
        own = self.weights[constraint.harmless.any(axis=1)[self.rows.labels]]
        own = own if own.any() else self.weights
        share = min(max(constraint.allowed, 0.0), 1.0)
        thinning = len(self.rows) / self.checked
        one_row = own @ own / own.sum() * thinning
        return float(np.sqrt(share * (1 - share) * own.sum() * one_row + one_row**2))
