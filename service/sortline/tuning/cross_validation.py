"""What a method's points cost on rows that they were not tuned to."""

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.tuning.methods import Search, fit
from sortline.tuning.objective import Objective
from sortline.tuning.rows import TuningRows
from sortline.tuning.search import Budget

FOLDS = 5


class Folds:
    """Up to about `most` of the rows, dealt into folds class by class. Equal rows share a fold."""

    def __init__(self, rows: TuningRows, *, most: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.rows = rows if len(rows) <= most else rows.take(_sample(rows.labels, most, rng))
        folds = _deal(self.rows, rng)
        held_out = (np.flatnonzero(folds == fold) for fold in np.unique(folds))
        self._splits = [
            (self.rows.take(np.flatnonzero(folds != folds[held[0]])), self.rows.take(held), held)
            for held in held_out
            if len(held) < len(folds)
        ]

    def __len__(self) -> int:
        """0 when all the rows are one row over again."""
        return len(self._splits)

    def costs(self, method: Search, objective: Objective, *, budget: Budget, seed: int) -> Floats:
        """Each row's cost under the point that the method fits to the other folds."""
        costs = np.zeros(len(self.rows))
        for at, (seen, unseen, held) in enumerate(self._splits):
            share = Budget(budget.share(1 / (len(self) - at)).deadline, budget.work / len(self))
            found = fit(method, seen, objective, budget=share, seed=seed, prove=False)
            costs[held] = objective.row_costs(unseen.labels, unseen.route(found.point))
        return costs


def _sample(labels: Ints, most: int, rng: np.random.Generator) -> Ints:
    """Half of the sample follows the mix and half is even, so that a rare class keeps its rows."""
    counts = np.bincount(labels)
    wanted = most / 2 * (counts / len(labels) + 1 / np.count_nonzero(counts))
    return np.flatnonzero(rng.random(len(labels)) < (wanted / np.maximum(counts, 1))[labels])


def _deal(rows: TuningRows, rng: np.random.Generator) -> Ints:
    groups = np.arange(len(rows)) if rows.groups is None else rows.groups
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    order = rng.permutation(len(first))
    order = order[np.argsort(rows.labels[first[order]], kind="stable")]
    folds = np.empty(len(first), dtype=np.int64)
    folds[order] = np.arange(len(first)) % FOLDS
    return folds[group_of]
