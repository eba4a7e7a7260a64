"""Confidence bounds on a weighted mean of values between 0 and 1.

One test serves every limit. Give each row an exponential weight, and add one row of the worst kind
to stand for what the sample has not shown; the p-value is the chance that the mean then passes the
limit. The parts above and below the limit are taken for gamma variables of the same mean and
variance, which makes that chance an incomplete beta function. For rows of equal weight and values
of 0 or 1 nothing is approximated, and it is the binomial tail (Clopper and Pearson's bound).
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincc

from sortline.arrays import Floats

_HALVINGS = 40


@dataclass(frozen=True)
class Sample:
    """Rows pooled by value: `weights[k]` sums the weights of those whose value is `values[k]`, and
    `squares[k]` their squares. `unseen` is the weight of the added row, whose value is 1."""

    values: Floats
    weights: Floats
    squares: Floats
    unseen: float

    @property
    def mean(self) -> float | None:
        total = self.weights.sum()
        return float(self.values @ self.weights / total) if total > 0 else None

    def p_value(self, limit: float) -> float:
        """Small when the rows show that the true mean is below `limit`."""
        gaps = self.values - limit
        over, under = np.maximum(gaps, 0.0), np.maximum(-gaps, 0.0)
        added = self.unseen * (1 - limit)
        excess, slack = over @ self.weights + added, under @ self.weights
        if excess <= 0 or slack <= 0:
            return float(excess > 0 or not self.weights.any())
        excess_scale = (over**2 @ self.squares + added**2) / excess
        slack_scale = under**2 @ self.squares / slack
        balance = slack_scale / (slack_scale + excess_scale)
        return float(betaincc(excess / excess_scale, slack / slack_scale, balance))

    def upper_bound(self, confidence: float) -> float:
        """The lowest limit that the rows certify."""
        low, high = 0.0, float(self.p_value(0.0) > 0)
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (low, middle) if self.p_value(middle) <= 1 - confidence else (middle, high)
        return high

    def repeated(self, times: float) -> "Sample":
        """What `times` as many rows like these would show."""
        return Sample(self.values, self.weights * times, self.squares * times, self.unseen)

    def growth_needed(self, limit: float, confidence: float) -> float | None:
        """How many times as many rows like these would certify `limit`; `None` if none would."""
        low, high = -20.0, 20.0
        if self.repeated(math.exp(high)).p_value(limit) > 1 - confidence:
            return None
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            enough = self.repeated(math.exp(middle)).p_value(limit) <= 1 - confidence
            low, high = (low, middle) if enough else (middle, high)
        return math.exp(high)
