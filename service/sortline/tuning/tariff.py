"""What each row costs at each leaf, in whole units.

The searches compare long sums of small differences. In integers those sums are exact, so a tie is
a tie, and the rules that break ties can ride in the low bits: TVF in the lowest billionth of an
ordinary cost, and wrong decisions far below that.
"""

from dataclasses import dataclass

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.compiled import inline, kernel
from sortline.tuning.cuts import Ranks
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows
from sortline.tuning.switches import WEIGHTED, Setting, Switches

_UNITS = 2.0**58
"""What all rows together cost at their dearest leaves. It leaves room to add several such sums."""
_TVF_SHARE = 2.0**-30
_WRONG_SHARE = 2.0**-42


@dataclass(frozen=True)
class Tariff:
    """A row costs `weights[row] * prices[label, leaf] + ties[label, leaf]`, and never below 0."""

    switches: Switches
    labels: Ints
    weights: Floats
    prices: Floats
    ties: Ints
    floor: float
    """The loss if every row ended at its cheapest leaf."""
    unit: float
    """The loss that one unit stands for."""

    @classmethod
    def of(cls, rows: TuningRows, objective: Objective) -> "Tariff":
        switches = Switches.of(rows, may_reject=objective.may_reject)
        outcomes, tvf = switches.leaves.T
        weights = objective.row_weights(rows.labels, rows.mass)
        priors = np.bincount(rows.labels, weights, minlength=len(objective.priors))
        costs = objective.costs.take(outcomes, axis=1)
        prices = costs + objective.tvf_price * tvf
        cheapest = prices.min(axis=1)
        prices = np.where(priors[:, None] > 0, prices - cheapest[:, None], 0.0)
        span = float(priors @ prices.max(axis=1)) or 1.0
        # A prohibitive cost must not let the tie rules outweigh the ordinary costs beside it.
        steps = costs - costs.min(axis=1, keepdims=True)
        ordinary = float(
            priors @ np.where(steps > 0, steps, steps.max(axis=1)[:, None]).min(axis=1)
        )
        a_row = min(ordinary / span or 1.0, 1.0) * _UNITS / len(rows)
        wrong = np.arange(len(priors))[:, None] != outcomes
        ties = wrong * max(1.0, a_row * _WRONG_SHARE // 1)
        ties += (tvf - tvf.min()) * max(2.0, a_row * _TVF_SHARE / tvf.max()) // 1
        return cls(
            switches,
            rows.labels,
            weights,
            prices / span * _UNITS,
            ties.astype(np.int64),
            float(priors @ cheapest),
            span / _UNITS,
        )

    def costs(self, setting: Setting, rows: Ints, exits: Ints) -> Ints:
        """(rows, exits): what each row would cost if it were sent through each exit."""
        wiring = setting.ranks, self.switches.columns, self.switches.exits, setting.cuts
        return _costs(*wiring, self.labels, self.weights, self.prices, self.ties, rows, exits)

    def total(self, setting: Setting) -> int:
        return int(self.costs(setting, np.arange(len(self.labels)), np.zeros(1, np.int64)).sum())

    def least_loss(self, total: int) -> float:
        """The lowest loss that a setting of this total or more can have."""
        slack = len(self.labels) * (int(self.ties.max()) + 1)
        return self.floor + max(0, total - slack) * self.unit


@inline
def leaf_cost(weight: float, label: int, leaf: int, prices: Floats, ties: Ints) -> int:
    cost: int = int(weight * prices[label, leaf]) + ties[label, leaf]
    return cost


@kernel(
    "i8[:, ::1](i4[:, ::1], i8[::1], i8[:, ::1], i8[::1], i8[::1], f8[::1], f8[:, ::1], "
    "i8[:, ::1], i8[::1], i8[::1])"
)
def _costs(
    ranks: Ranks,
    columns: Ints,
    exits: Ints,
    cuts: Ints,
    labels: Ints,
    weights: Floats,
    prices: Floats,
    ties: Ints,
    rows: Ints,
    entries: Ints,
) -> Ints:
    costs = np.empty((len(rows), len(entries)), np.int64)
    for way in range(len(entries)):
        for at in range(len(rows)):
            row, switch = rows[at], entries[way]
            while switch >= 0:
                rank, cut = ranks[row, columns[switch]], cuts[switch]
                switch = exits[switch, rank if cut == WEIGHTED else int(rank >= cut)]
            costs[at, way] = leaf_cost(weights[row], labels[row], ~switch, prices, ties)
    return costs
