"""What one scorer is fitted on."""

from dataclasses import dataclass

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.scoring.scaling import Scaling
from sortline.training.spec import Fitted, Gaussian, Knn, Parzen, Svm

ABSENT = 8.0
"""How far, in log odds, a branch with no examples is put below the others."""


@dataclass(frozen=True, eq=False)
class Examples:
    """`values` (rows, features) are already scaled by `scaling`, and `labels` index `branches`.

    A detector has one branch. A branch may have no rows, as happens in a fold or a draw.
    """

    values: Floats
    labels: Ints
    branches: int
    groups: Ints
    scaling: Scaling

    @classmethod
    def scaled_for(
        cls, spec: Fitted, values: Floats, labels: Ints, branches: int, groups: Ints
    ) -> "Examples":
        values = np.ascontiguousarray(values)
        scaling = _scaling(spec, values)
        return cls(scaling.apply(values), labels, branches, groups, scaling)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def features(self) -> int:
        return len(self.scaling)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.labels, minlength=self.branches)

    @property
    def present(self) -> Ints:
        """The branches that have rows."""
        return np.flatnonzero(self.counts)

    def take(self, rows: Ints) -> "Examples":
        """Some rows, repeats allowed, under the same scaling."""
        values, labels, groups = self.values[rows], self.labels[rows], self.groups[rows]
        return Examples(values, labels, self.branches, groups, self.scaling)

    def only(self, columns: Ints) -> "Examples":
        """Some features, under the same scaling."""
        scaling = Scaling(self.scaling.offsets[columns], self.scaling.factors[columns])
        return Examples(
            self.values.take(columns, axis=1), self.labels, self.branches, self.groups, scaling
        )


def run_starts(lengths: Ints | list[int]) -> Ints:
    """Where each run of these lengths starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def _scaling(spec: Fitted, values: Floats) -> Scaling:
    """A classifier ignores a constant feature. To a detector, another value there is news."""
    span = np.ptp(values, axis=0)
    by_range = isinstance(spec, Svm | Knn) and spec.scaling == "range"
    offsets = values.min(axis=0) if by_range else values.mean(axis=0)
    spreads = span if by_range else values.std(axis=0)
    constant = (span <= 1e-14 * np.abs(offsets)) | (spreads < 1e-150)
    unit = np.maximum(np.abs(offsets), 1) if isinstance(spec, Parzen | Gaussian) else np.inf
    return Scaling(offsets, 1 / np.where(constant, unit, spreads))
