"""What some rows show about a point's limits."""

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.routing.routes import Routes
from sortline.tuning.bounds import Sample
from sortline.tuning.constraints import Constraint
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows

_MOST_COPIES = 10
"""More identical rows than this are objects that coarse features cannot tell apart, not copies."""


def originals(rows: TuningRows) -> Ints:
    """For each row, the first row that it may be a copy of, which is itself if there is none."""
    own = np.arange(len(rows))
    if rows.groups is None:
        return own
    _, first, group, sizes = np.unique(
        rows.groups, return_index=True, return_inverse=True, return_counts=True
    )
    return np.where(sizes[group] <= _MOST_COPIES, first[group], own)


def keeps_mix(rows: TuningRows, objective: Objective) -> bool:
    """Whether the priors are the rows' own mix, so that the rows are a plain sample of the feed."""
    mix = np.bincount(rows.labels, rows.mass, len(objective.priors))
    return bool(np.allclose(mix / mix.sum(), objective.priors, rtol=1e-9, atol=0))


class Evidence:
    """Rows weighted as the feed. Copies of a row count as one row of their joint weight."""

    def __init__(self, rows: TuningRows, objective: Objective, *, reweigh: bool) -> None:
        self.rows = rows
        self._mass = np.ones(len(rows)) if rows.mass is None else rows.mass
        self.weights: Floats = (
            objective.row_weights(rows.labels, rows.mass)
            if reweigh
            else self._mass / self._mass.sum()
        )
        classes = len(objective.priors)
        _, unit = np.unique(originals(rows) * classes + rows.labels, return_inverse=True)
        self._squares = self.weights * np.bincount(unit, self.weights)[unit]
        self.copies = float(np.bincount(unit)[unit].mean())
        self._per_mass = np.zeros(classes)
        self._per_mass[rows.labels] = self.weights / self._mass

    def sample(self, constraint: Constraint, routes: Routes) -> Sample:
        cells = self.rows.labels * constraint.counted.shape[1] + routes.outcomes
        if constraint.rate is None:
            levels, kinds = np.unique(routes.tvf, return_inverse=True)
            return self._pooled(constraint, constraint.harm(levels.astype(np.float64)), kinds + 1)
        kinds = (constraint.counted.astype(np.int64) + constraint.harmful).take(cells)
        return self._pooled(constraint, np.array([0.0, 1.0]), kinds)

    def flawless(self, constraint: Constraint) -> Sample:
        """The most that the rows could show: every one that can counts, and none does harm."""
        kinds = constraint.harmless.any(axis=1)[self.rows.labels].astype(np.int64)
        return self._pooled(constraint, np.zeros(1), kinds)

    def is_even(self, constraint: Constraint) -> bool:
        """Whether all the rows that can count weigh the same, those of no weight aside."""
        weights = self.weights[constraint.counted.any(axis=1)[self.rows.labels]]
        return bool(np.allclose(weights[weights > 0], weights.max(), rtol=1e-9, atol=0))

    def _pooled(self, constraint: Constraint, values: Floats, kinds: Ints) -> Sample:
        """`kinds` is 0 for a row that does not count, and else 1 more than its value's index."""
        heaviest = 1.0 if self.rows.mass is None else self._mass[kinds > 0].max(initial=0.0)
        unseen = self._per_mass[constraint.harmful.any(axis=1)].max(initial=0.0) * heaviest
        if constraint.rate is None and len(self.rows.tree.nodes) == 1:
            unseen = 0.0
        weights, squares = (
            np.bincount(kinds, each, len(values) + 1)[1:].astype(np.float64)
            for each in (self.weights, self._squares)
        )
        return Sample(values, weights, squares, float(unseen) * self.copies)
