"""What each row costs at each leaf, in whole units.

The searches compare long sums of small differences. In integers those sums are exact, so a tie is
a tie, and the rules that break ties can ride in the low bits: TVF in the lowest billionth of
the smallest cost, and wrong decisions far below that.
"""

from dataclasses import dataclass

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.compiled import kernel
from sortline.tuning.cuts import Ranks
from sortline.tuning.objective import Objective
from sortline.tuning.per_node.switches import WEIGHTED, Setting, Switches
from sortline.tuning.rows import TuningRows

_UNITS = 2.0**58
"""What all rows together cost at their dearest leaves. It leaves room to add several such sums."""
_TVF_SHARE = 2.0**-30
_WRONG_SHARE = 2.0**-42
_COARSE = 1e-5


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
    coarse: bool
    """Whether the dearest costs leave few units for the ordinary ones."""

    @classmethod
    def of(cls, rows: TuningRows, objective: Objective, *, ceiling: float = np.inf) -> "Tariff":
        """A price may be lowered, but only so far that one row alone still adds `ceiling`."""
        switches = Switches.of(rows, may_reject=objective.may_reject)
        outcomes, tvf = switches.leaves.T
        weights = objective.row_weights(rows.labels, rows.mass)
        priors = np.bincount(rows.labels, weights, minlength=len(objective.priors))
        costs = objective.costs.take(outcomes, axis=1) * (priors[:, None] > 0)
        prices = costs + objective.tvf_price * tvf
        cheapest = prices.min(axis=1)
        prices = (prices - cheapest[:, None]) * (priors[:, None] > 0)
        if ceiling < np.inf:
            lightest = float(weights.min(where=weights > 0, initial=1.0))
            prices = np.minimum(prices, ceiling / lightest)
        span = float(max(priors @ prices.max(axis=1), prices.max() * 1e-200)) or 1.0
        steps = costs - costs.min(axis=1, keepdims=True)
        ordinary = min(float(steps.min(where=steps > 0, initial=np.inf)) / span, 1.0)
        a_row = ordinary * _UNITS / len(rows)
        wrong = np.arange(len(priors))[:, None] != outcomes
        ties = wrong * max(1.0, a_row * _WRONG_SHARE // 1)
        ties += (tvf - tvf.min()) / max(np.ptp(tvf), 1) * max(2.0, a_row * _TVF_SHARE)
        return cls(
            switches,
            rows.labels,
            weights,
            prices / span * _UNITS,
            ties.astype(np.int64),
            floor=float(priors @ cheapest),
            unit=span / _UNITS,
            coarse=ordinary < _COARSE,
        )

    @property
    def slack(self) -> int:
        """The most units by which rounding and tie rules set a total apart from its loss."""
        return len(self.labels) * (int(self.ties.max()) + 1)

    def costs(self, setting: Setting, rows: Ints, exits: Ints) -> Ints:
        """(exits, rows): what each row would cost if it were sent through each exit."""
        wiring = setting.ranks, self.switches.columns, self.switches.exits, setting.cuts
        return _costs(*wiring, self.labels, self.weights, self.prices, self.ties, rows, exits)

    def total(self, setting: Setting) -> int:
        return int(self.costs(setting, np.arange(len(self.labels)), np.zeros(1, np.int64)).sum())

    def best(self, settings: list[Setting]) -> Setting:
        return min(settings, key=self.total) if len(settings) > 1 else settings[0]

    def least_loss(self, total: int) -> float:
        """The lowest loss that a setting of this total or more can have."""
        return self.floor + max(0, total - self.slack) * self.unit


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
    costs = np.empty((len(entries), len(rows)), np.int64)
    for way in range(len(entries)):
        for at in range(len(rows)):
            row, switch = rows[at], entries[way]
            while switch >= 0:
                rank, cut = ranks[row, columns[switch]], cuts[switch]
                switch = exits[switch, rank if cut == WEIGHTED else int(rank >= cut)]
            label = labels[row]
            costs[way, at] = int(weights[row] * prices[label, ~switch]) + ties[label, ~switch]
    return costs
