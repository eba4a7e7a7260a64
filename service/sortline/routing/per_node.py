"""Per-node operating points, as in the hierarchy paper: each row follows one path."""

import sys
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import NDArray

from sortline.arrays import Floats, Ints, require
from sortline.compiled import inline, kernel
from sortline.routing.routes import Routes, Source, rows_at
from sortline.routing.tree import Tree

ALL = -sys.float_info.max
NONE = sys.float_info.max
"""The thresholds that all scores pass and that none does. They are finite, to survive JSON."""


class NodePoint(msgspec.Struct, frozen=True, dict=True, kw_only=True):
    """One node's decision rule. A score that equals a threshold passes it.

    A two-way node takes its second branch when the score passes `threshold`. Below that, a row is
    unsure if its score passes `gate`, and takes the first branch otherwise.

    A wider node takes the branch with the highest soft output plus `log_weights`, the first such
    branch on a tie. A row is unsure unless its sureness passes `gate`; sureness is the calibrated
    probability of the branch with the highest soft output, so it does not move with the weights.

    Without a `gate`, no row is unsure.
    """

    threshold: float = 0.0
    log_weights: tuple[float, ...] = ()
    gate: float | None = None

    def __post_init__(self) -> None:
        numbers = [self.threshold, *self.log_weights, self.gate or 0.0]
        require(np.isfinite(numbers).all(), "finite thresholds and weights")

    @cached_property
    def _log_weights(self) -> Floats:
        return np.array(self.log_weights, dtype=np.float64)

    def choose(self, soft: Floats, probabilities: Floats) -> Ints:
        """Each row's branch, or the number of branches when it is unsure."""
        if not self.log_weights:
            return _choose_of_two(soft, self.threshold, NONE if self.gate is None else self.gate)
        gate = ALL if self.gate is None else self.gate
        return _choose_of_many(soft, sureness(soft, probabilities), self._log_weights, gate)


class PerNodePoint(msgspec.Struct, frozen=True, tag="per_node", tag_field="kind"):
    """One rule for each node, in the tree's order."""

    nodes: tuple[NodePoint, ...]

    @classmethod
    def untuned(cls, tree: Tree) -> "PerNodePoint":
        """Every node's own decision: thresholds at 0, equal weights and no rejects."""
        weights = [() if node.two_way else (0.0,) * node.outputs for node in tree.nodes]
        return cls(tuple(NodePoint(log_weights=each) for each in weights))

    def check(self, tree: Tree) -> None:
        shapes = [
            [len(rule.log_weights) for rule in point.nodes] for point in (self, self.untuned(tree))
        ]
        require(shapes[0] == shapes[1], "an operating point of the model's shape")

    def route(self, tree: Tree, count: int, source: Source) -> Routes:
        routes = Routes(count)
        waiting = [0]
        while waiting:
            index = waiting.pop()
            rows = rows_at(routes.outcomes, index)
            if not len(rows):
                continue
            node = tree.nodes[index]
            visit = source(index, rows, routes)
            routes.visits.append(visit)
            _advance(
                index,
                node.tvf,
                tree.exits[index],
                visit.rows,
                self.nodes[index].choose(visit.soft, visit.probabilities),
                visit.probabilities,
                routes.outcomes,
                routes.decided_by,
                routes.tvf,
                routes.confidences,
            )
            waiting += reversed(node.children)
        return routes


@inline
def _heaviest(soft: Floats, log_weights: Floats) -> int:
    best, top = 0, -np.inf
    for branch in range(len(log_weights)):
        weighted = soft[branch] + log_weights[branch]
        best = branch if weighted > top else best
        top = max(top, weighted)
    return best


@kernel("i4[::1](f8[:, ::1], f8[::1])")
def pick(soft: Floats, log_weights: Floats) -> NDArray[np.int32]:
    """The branch of a wide node that each row takes, unless it is unsure."""
    picks = np.empty(len(soft), np.int32)
    for row in range(len(soft)):
        picks[row] = _heaviest(soft[row], log_weights)
    return picks


@kernel("f8[::1](f8[:, ::1], f8[:, ::1])")
def sureness(soft: Floats, probabilities: Floats) -> Floats:
    """What the gate of a node with three or more branches is compared with."""
    sure, equal = np.empty(len(soft)), np.zeros(soft.shape[1])
    for row in range(len(soft)):
        sure[row] = probabilities[row, _heaviest(soft[row], equal)]
    return sure


@kernel("i8[::1](f8[:, ::1], f8, f8)")
def _choose_of_two(soft: Floats, threshold: float, gate: float) -> Ints:
    chosen = np.empty(len(soft), np.int64)
    for row in range(len(soft)):
        score = soft[row, 0]
        chosen[row] = 1 if score >= threshold else 2 if score >= gate else 0
    return chosen


@kernel("i8[::1](f8[:, ::1], f8[::1], f8[::1], f8)")
def _choose_of_many(soft: Floats, sure: Floats, log_weights: Floats, gate: float) -> Ints:
    chosen = np.empty(len(soft), np.int64)
    for row in range(len(soft)):
        chosen[row] = _heaviest(soft[row], log_weights) if sure[row] >= gate else len(log_weights)
    return chosen


@kernel(
    "void(i8, i8, i8[::1], i8[::1], i8[::1], f8[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1])",
)
def _advance(
    node: int,
    charge: int,
    exits: Ints,
    rows: Ints,
    chosen: Ints,
    probabilities: Floats,
    outcomes: Ints,
    decided_by: Ints,
    tvf: Ints,
    confidences: Floats,
) -> None:
    branches = len(exits) - 1
    for at in range(len(rows)):
        row, branch = rows[at], chosen[at]
        outcomes[row] = exits[branch]
        decided_by[row] = node
        tvf[row] += charge
        if branch < branches:
            confidences[row] *= probabilities[at, branch]
        elif exits[branch] >= 0:
            # Rejected. A row that goes on to a fallback is judged afresh there instead.
            likeliest = 0.0
            for other in range(branches):
                likeliest = max(likeliest, probabilities[at, other])
            confidences[row] *= likeliest
