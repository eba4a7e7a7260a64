"""Rows on their way down a tree by expected cost.

Each row carries a *belief*: a probability for each class. It starts at the priors, each node that
scores the row revises it, and the provisional decision is the one that costs least under it.

A row waits at a *stage*. With N nodes, stage n is node n, stage N + n is node n for a row under
review, and stage 2N is the end of the review. Stages only rise, so one sweep serves a batch.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sortline.arrays import Floats, Ints
from sortline.compiled import inline, kernel
from sortline.routing.routes import Routes, Visit
from sortline.routing.tree import Tree

_TIE = 1e-12
"""Expected costs this close, as a share of the largest regret, are equal."""
_GUARDED = 0.05
"""A row that is this likely to reach a detector is shown to it, whatever the costs."""
_LEAST_LIKELY = 1e-30
_PARENT, _CHARGE, _COLUMN, _OTHERWISE, _GUARDS, _AFRESH = range(6)
_CUTOFF, _REVIEW_CUTOFF, _PRICE = range(3)


class Plan(NamedTuple):
    """A tree and a point as plain tables."""

    nodes: Ints
    right: Ints
    shares: Floats
    floors: Floats
    priors: Floats
    mix: Floats
    regrets: Floats
    """Each cost less the least of its true class, scaled so that the largest is 1."""
    terms: Floats
    """The cut-off, the review's cut-off and the price of TVF, on the same scale."""


def node_table(tree: Tree) -> Ints:
    table = np.zeros((len(tree.nodes), 6), dtype=np.int64)
    table[1:, _COLUMN] = np.cumsum([node.outputs for node in tree.nodes])[:-1]
    for index, node in reversed(list(enumerate(tree.nodes))):
        detector = node.role == "detector"
        table[node.children, _PARENT] = index
        table[index, _CHARGE] = node.tvf
        table[index, _OTHERWISE] = node.branches[0] if detector else -1
        table[index, _GUARDS] = detector or table[node.children, _GUARDS].any()
        table[index, _AFRESH] = index == 0 or node.role == "step"
    return table


def branch_shares(tree: Tree, mix: Floats) -> Floats:
    """(nodes, classes): the share of the node's rows that take the class's branch.

    It is 0 where the node says nothing: of other classes, or if all its rows took one branch.
    """
    shares = np.zeros(tree.right_branch.shape)
    for own, right in zip(shares, tree.right_branch, strict=True):
        under = right >= 0
        totals = np.bincount(right[under], mix[under])
        if np.count_nonzero(totals) > 1:
            own[under] = (totals / totals.sum())[right[under]]
    return shares


class Walk(Routes):
    """Routes with each row's `beliefs`, and the soft `outputs` of the nodes that `scored` it.

    A wide node's outputs are kept less their highest, since only their differences have meaning.
    """

    __slots__ = ("_state", "beliefs", "outputs")

    def __init__(self, rows: int, classes: int, nodes: int, outputs: int) -> None:
        super().__init__(rows)
        self.beliefs, self.outputs = np.empty((rows, classes)), np.empty((rows, outputs))
        scored = np.zeros((rows, nodes), dtype=np.bool_)
        settled = (self.outcomes, self.decided_by, self.tvf, self.confidences)
        self._state = (self.beliefs, self.outputs, scored, *settled)

    def advance(self, stage: int, visit: Visit, plan: Plan) -> int:
        """Take in one visit, and return the next stage at which a row waits, or -1."""
        return _advance(stage, visit.rows, visit.soft, visit.probabilities, *plan, *self._state)

    def settle(self, rows: Ints, plan: Plan) -> None:
        """Decide the rows whose review has ended."""
        nothing = self.beliefs[:0]
        _advance(2 * len(plan.nodes), rows, nothing, nothing, *plan, *self._state)


@inline
def _record(soft: Floats, outputs: Floats, column: int) -> None:
    top = soft[0] if len(soft) > 1 else 0.0
    for output in range(1, len(soft)):
        top = max(top, soft[output])
    for output in range(len(soft)):
        outputs[column + output] = soft[output] - top


@inline
def _revise(belief: Floats, before: Floats, likely: Floats, right: Ints, shares: Floats) -> None:
    """Bayes' rule: a calibrated probability over its branch's share is a likelihood."""
    total = 0.0
    for label in range(len(belief)):
        belief[label] = before[label]
        if shares[label] > 0:
            belief[label] *= max(likely[right[label]], _LEAST_LIKELY) / shares[label]
        total += belief[label]
    scale = 1 / total
    for label in range(len(belief)):
        belief[label] *= scale


@inline
def _turn_away(belief: Floats, right: Ints, otherwise: int) -> None:
    for label in range(len(belief)):
        if right[label] == 1:
            belief[otherwise] += belief[label]
            belief[label] = 0.0


@inline
def _cheapest(belief: Floats, regrets: Floats, risks: Floats) -> int:
    for decision in range(len(risks)):
        risks[decision] = 0.0
    for label in range(len(belief)):
        for decision in range(len(risks)):
            risks[decision] += belief[label] * regrets[label, decision]
    least = np.inf
    for decision in range(len(risks)):
        least = min(least, risks[decision])
    best, likeliest = len(risks) - 1, -1.0
    for label in range(len(belief)):
        if risks[label] <= least + _TIE and belief[label] > likeliest:
            best, likeliest = label, belief[label]
    return best


@inline
def _stake(
    belief: Floats, decision: int, right: Ints, mix: Floats, regrets: Floats, risks: Floats
) -> float:
    """What a flawless node would save: the value of perfect information on the classes under it.

    Such a node names each of its classes as often as the mix has it, for rows of other classes too.
    """
    rest, under = risks[1], 0.0
    for other in range(len(rest)):
        rest[other] = risks[0, other]
    for label in range(len(belief)):
        if right[label] >= 0:
            under += mix[label]
            for other in range(len(rest)):
                rest[other] -= belief[label] * regrets[label, other]
    stake = risks[0, decision]
    for label in range(len(belief)):
        if right[label] >= 0:
            often, least = mix[label] / under, np.inf
            for other in range(len(rest)):
                least = min(least, often * rest[other] + belief[label] * regrets[label, other])
            stake -= least
    return float(stake) if under > 0 else 0.0


@inline
def _names(decision: int, right: Ints, node: Ints) -> bool:
    """Whether the decision is one of the node's classes that no node has yet told apart."""
    return bool(decision < len(right) and right[decision] >= 0 and not node[_AFRESH])


@inline
def _reach(belief: Floats, right: Ints) -> float:
    reach = 0.0
    for label in range(len(belief)):
        reach += belief[label] if right[label] >= 0 else 0.0
    return reach


@inline
def _review_stage(scored: NDArray[np.bool_], nodes: Ints) -> tuple[int, int]:
    """Where a review goes on, and the TVF that it has yet to spend."""
    stage, charge = 2 * len(nodes), 0
    for node in range(len(nodes) - 1, 0, -1):
        if not scored[node]:
            stage, charge = len(nodes) + node, charge + nodes[node, _CHARGE]
    return stage, charge


@kernel(
    "i8(i8, i8[::1], f8[:, ::1], f8[:, ::1], i8[:, ::1], i8[:, ::1], f8[:, ::1], f8[::1], f8[::1],"
    "f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[:, ::1], b1[:, ::1], i8[::1], i8[::1], i8[::1],"
    "f8[::1])",
    nogil=False,
)
def _advance(
    stage: int,
    rows: Ints,
    soft: Floats,
    probabilities: Floats,
    nodes: Ints,
    right: Ints,
    shares: Floats,
    floors: Floats,
    priors: Floats,
    mix: Floats,
    regrets: Floats,
    terms: Floats,
    beliefs: Floats,
    outputs: Floats,
    scored: NDArray[np.bool_],
    outcomes: Ints,
    decided_by: Ints,
    tvf: Ints,
    confidences: Floats,
) -> int:
    count, classes = right.shape
    node, ended = stage % count, stage == 2 * count
    risks = np.empty((2, regrets.shape[1]))
    for at in range(len(rows)):
        row, belief = rows[at], beliefs[rows[at]]
        if not ended:
            scored[row, node] = True
            tvf[row] += nodes[node, _CHARGE]
            _record(soft[at], outputs[row], nodes[node, _COLUMN])
            before = priors if nodes[node, _AFRESH] else belief
            _revise(belief, before, probabilities[at], right[node], shares[node])
            if nodes[node, _OTHERWISE] >= 0 and soft[at, 0] < floors[node]:
                _turn_away(belief, right[node], nodes[node, _OTHERWISE])
        if count <= stage and not ended:
            outcomes[row] = ~_review_stage(scored[row], nodes)[0]
            continue
        outcomes[row] = decision = _cheapest(belief, regrets, risks[0])
        for other in range(stage + 1, count):
            if scored[row, nodes[other, _PARENT]] and (
                (not terms[_PRICE] and _names(decision, right[other], nodes[other]))
                or (nodes[other, _GUARDS] and _reach(belief, right[other]) >= _GUARDED)
                or _stake(belief, decision, right[other], mix, regrets, risks)
                > _TIE + terms[_CUTOFF] + terms[_PRICE] * nodes[other, _CHARGE]
            ):
                outcomes[row] = ~other
                break
        if outcomes[row] >= 0 and not ended and risks[0, decision] > terms[_REVIEW_CUTOFF]:
            review, charge = _review_stage(scored[row], nodes)
            if risks[0, decision] > terms[_REVIEW_CUTOFF] + terms[_PRICE] * charge:
                outcomes[row] = ~review
        if outcomes[row] >= 0:
            last = count - 1
            while not scored[row, last] or (decision < classes and right[last, decision] < 0):
                last -= 1
            decided_by[row] = last
            confidences[row] = belief[decision] if decision < classes else max(belief)
    first = 2 * count + 1
    for row in range(len(outcomes)):
        if outcomes[row] < 0:
            first = min(first, ~outcomes[row])
    return first if first <= 2 * count else -1
