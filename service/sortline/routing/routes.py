"""Where a batch of rows went, and what that cost."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.compiled import kernel


class Visit(NamedTuple):
    """The rows that one node scored, with their soft outputs and branch probabilities."""

    node: int
    rows: Ints
    soft: Floats
    probabilities: Floats

    @classmethod
    def joined(cls, parts: Sequence["Visit"]) -> "Visit":
        """One visit from several to the same node."""
        if len(parts) == 1:
            return parts[0]
        nodes, *columns = zip(*parts, strict=True)
        return cls(nodes[0], *map(np.concatenate, columns))


class Ended(Protocol):
    """All that a row's cost depends on, beside its class."""

    @property
    def outcomes(self) -> Ints: ...
    @property
    def tvf(self) -> Ints: ...


class Routes:
    """One entry a row, filled in as the rows move down the tree.

    `outcomes` holds a negative target while a row is under way. `confidences` is the calibrated
    probability of the decision (of the likeliest one for an unsure row), and NaN for a failed row.
    """

    __slots__ = ("confidences", "decided_by", "failed", "outcomes", "tvf", "visits")

    def __init__(self, rows: int) -> None:
        self.outcomes, self.decided_by, self.tvf, self.confidences = _at_root(rows)
        self.visits: list[Visit] = []
        self.failed = False
        """Whether any row has."""

    def fail(self, rows: Ints, node: int, outcome: int) -> None:
        self.failed = True
        self.outcomes[rows] = outcome
        self.decided_by[rows] = node
        self.confidences[rows] = np.nan


Source = Callable[[int, Ints, Routes], Visit]
"""Gives a node's soft outputs for some rows: from its scorer when serving, and from the stored
tuning rows when tuning. It fails the rows that it cannot score and leaves them out of the visit."""


def reduction_percent(tvf: float, baseline_tvf: float) -> float:
    """The cascade paper's Eq. 8. It is negative when routing costs more than the baseline."""
    return 100 * (1 - tvf / baseline_tvf) if baseline_tvf else 0.0


@kernel("Tuple((i8[::1], i8[::1], i8[::1], f8[::1]))(i8)")
def _at_root(rows: int) -> tuple[Ints, Ints, Ints, Floats]:
    outcomes = np.empty(rows, np.int64)
    decided_by = np.empty(rows, np.int64)
    tvf = np.empty(rows, np.int64)
    confidences = np.empty(rows, np.float64)
    for row in range(rows):
        outcomes[row], decided_by[row], tvf[row], confidences[row] = ~0, 0, 0, 1.0
    return outcomes, decided_by, tvf, confidences


@kernel("i8[::1](i8[::1], i8)")
def rows_at(outcomes: Ints, node: int) -> Ints:
    """The rows that wait at a node."""
    rows = np.empty(len(outcomes), np.int64)
    count = 0
    for row in range(len(outcomes)):
        rows[count] = row
        count += outcomes[row] == ~node
    return rows[:count]
