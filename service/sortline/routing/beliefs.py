"""Rows on their way down a tree by expected cost.

Each row carries a *belief*: a probability for each class. It starts at the priors, each node that
scores the row revises it, and the provisional decision is the one that costs least under it.

A row waits at a *stage*. With N nodes, stage n is node n, stage N + n is node n for a row under
review, and stage 2N is the end of the review. Stages only rise, so one sweep serves a batch.
"""

from typing import NamedTuple

import numpy as np

from sortline.arrays import Floats, Ints, Mask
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
_PRIORS, _MIX = -2, -1


class Plan(NamedTuple):
    """A tree and a point as plain tables."""

    nodes: Ints
    right: Ints
    shares: Floats
    """A row for each node, as `_branch_factors` has it, and then the priors and the mix."""
    floors: Floats
    regrets: Floats
    """(decisions, classes): each cost less the least of its true class, with the largest as 1."""
    terms: Floats
    """The cut-off, the review's cut-off and the price of TVF, on the same scale."""

    @classmethod
    def of(
        cls, tree: Tree, priors: Floats, mix: Floats, floors: Floats, costs: Floats, terms: Floats
    ) -> "Plan":
        regrets = np.ascontiguousarray(costs.T - costs.min(axis=1))
        unit = float(regrets.max()) or 1.0
        shares = np.vstack([_branch_factors(tree, mix), priors, mix])
        return cls(
            _node_table(tree), tree.right_branch, shares, floors, regrets / unit, terms / unit
        )


def _node_table(tree: Tree) -> Ints:
    table = [[0, node.tvf, 0, -1, 0, index == 0] for index, node in enumerate(tree.nodes)]
    column = tree.outputs
    for index, node in reversed(list(enumerate(tree.nodes))):
        row, column = table[index], column - node.outputs
        row[_COLUMN] = column
        row[_AFRESH] |= node.role == "step"
        if node.role == "detector":
            row[_OTHERWISE], row[_GUARDS] = node.branches[0], True
        for child in node.children:
            table[child][_PARENT] = index
            row[_GUARDS] |= table[child][_GUARDS]
    return np.array(table, dtype=np.int64)


def _branch_factors(tree: Tree, mix: Floats) -> Floats:
    """(nodes, classes): 1 over the share of the node's rows that take the class's branch.

    It is 0 where the node says nothing: of other classes, or if all its rows took one branch.
    """
    right = tree.right_branch
    widest = int(right.max()) + 2
    cells = right + 1 + widest * np.arange(len(right))[:, None]
    totals = np.bincount(cells.ravel(), (mix * (right >= 0)).ravel(), widest * len(right))
    own, under = totals[cells], totals.reshape(-1, widest).sum(axis=1, keepdims=True)
    factors: Floats = np.where((own > 0) & (own < under), under / np.maximum(own, _TIE), 0.0)
    return factors


class Walk(Routes):
    """Routes with each row's `beliefs`, and the soft `outputs` of the nodes that scored it.

    A wide node's outputs are kept less their highest, since only their differences have meaning.
    """

    __slots__ = ("_tables", "beliefs", "outputs")

    def __init__(self, rows: int, plan: Plan, outputs: int) -> None:
        super().__init__(rows)
        nodes, classes = plan.right.shape
        self.beliefs, self.outputs = np.empty((rows, classes)), np.empty((rows, outputs))
        scored = np.zeros((rows, nodes), dtype=np.bool_)
        settled = (self.outcomes, self.decided_by, self.tvf, self.confidences)
        self._tables = (*plan, self.beliefs, self.outputs, scored, *settled)

    def advance(self, stage: int, visit: Visit) -> int:
        """Take in one visit, and return the next stage at which a row waits, or -1."""
        return _advance(stage, visit.rows, visit.soft, visit.probabilities, *self._tables)

    def settle(self, stage: int, rows: Ints) -> None:
        """Decide the rows whose review has ended."""
        _advance(stage, rows, self.beliefs, self.beliefs, *self._tables)


@inline
def _record(soft: Floats, outputs: Floats, column: int) -> None:
    top = soft[0] if len(soft) > 1 else 0.0
    for output in range(1, len(soft)):
        top = max(top, soft[output])
    for output in range(len(soft)):
        outputs[column + output] = soft[output] - top


@inline
def _revise(belief: Floats, likely: Floats, right: Ints, factors: Floats) -> None:
    """Bayes' rule: a calibrated probability over its branch's share is a likelihood."""
    total = 0.0
    for label in range(len(belief)):
        if factors[label] > 0:
            belief[label] *= max(likely[right[label]], _LEAST_LIKELY) * factors[label]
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
    """The decision, leaving each one's expected regret in `risks`."""
    least = np.inf
    for decision in range(len(risks)):
        risk = 0.0
        for label in range(len(belief)):
            risk += belief[label] * regrets[decision, label]
        risks[decision], least = risk, min(least, risk)
    best, likeliest = len(risks) - 1, -1.0
    for label in range(len(belief)):
        if risks[label] <= least + _TIE and belief[label] > likeliest:
            best, likeliest = label, belief[label]
    return best


@inline
def _remoteness(risks: Floats, classes: int, decision: int) -> float:
    """How much dearer TVF counts for a row that stands to be rejected: 1 on the edge of a class.

    Certainty would save every such row the same, so a price would buy a node for all of them or for
    none. But a real node is likelier to save those that are nearly sure already.
    """
    if decision < classes or risks[decision] <= _TIE:
        return 1.0
    nearest = np.inf
    for label in range(classes):
        nearest = min(nearest, risks[label])
    return float(np.sqrt(nearest / risks[decision]))


@inline
def _sum_under(right: Ints, belief: Floats, values: Floats) -> tuple[float, float]:
    """The belief in a node's classes, and the sum of `values` that it weighs."""
    reach, total = 0.0, 0.0
    for label in range(len(belief)):
        under = belief[label] if right[label] >= 0 else 0.0
        reach += under
        total += under * values[label]
    return reach, total


@inline
def _risk_if_told(
    right: Ints, belief: Floats, mix: Floats, regrets: Floats, risks: Floats, rest: Floats
) -> float:
    """The expected regret that would be left if the node and those under it were flawless.

    They would name each of their classes as often as the mix has it, for other classes' rows too.
    """
    under, left = _sum_under(right, mix, mix)[0], 0.0
    for decision in range(len(risks)):
        rest[decision] = risks[decision] - _sum_under(right, belief, regrets[decision])[1]
    for label in range(len(belief)):
        if right[label] >= 0:
            often, least = mix[label] / under, np.inf
            for decision in range(len(risks)):
                risk = often * rest[decision] + belief[label] * regrets[decision, label]
                least = min(least, risk)
            left += least
    return left


@inline
def _review_stage(scored: Mask, nodes: Ints) -> tuple[int, int]:
    """Where a review goes on, and the TVF that it has yet to spend."""
    stage, charge = 2 * len(nodes), 0
    for node in range(len(nodes) - 1, 0, -1):
        if not scored[node]:
            stage, charge = len(nodes) + node, charge + nodes[node, _CHARGE]
    return stage, charge


@kernel(
    "i8(i8, i8[::1], f8[:, ::1], f8[:, ::1], i8[:, ::1], i8[:, ::1], f8[:, ::1], f8[::1],"
    "f8[:, ::1], f8[::1], f8[:, ::1], f8[:, ::1], b1[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1])",
    fastmath={"reassoc"},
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
    regrets: Floats,
    terms: Floats,
    beliefs: Floats,
    outputs: Floats,
    scored: Mask,
    outcomes: Ints,
    decided_by: Ints,
    tvf: Ints,
    confidences: Floats,
) -> int:
    count, classes = right.shape
    node, ended = stage % count, stage == 2 * count
    risks, rest = np.empty(len(regrets)), np.empty(len(regrets))
    for at in range(len(rows)):
        row, belief = rows[at], beliefs[rows[at]]
        if not ended:
            scored[row, node] = True
            tvf[row] += nodes[node, _CHARGE]
            _record(soft[at], outputs[row], nodes[node, _COLUMN])
            for label in range(classes if nodes[node, _AFRESH] else 0):
                belief[label] = shares[_PRIORS, label]
            _revise(belief, probabilities[at], right[node], shares[node])
            if nodes[node, _OTHERWISE] >= 0 and soft[at, 0] < floors[node]:
                _turn_away(belief, right[node], nodes[node, _OTHERWISE])
            if stage >= count:
                outcomes[row] = ~_review_stage(scored[row], nodes)[0]
                continue
        outcomes[row] = decision = _cheapest(belief, regrets, risks)
        remote = _remoteness(risks, classes, decision)
        for other in range(stage + 1, count):
            if not scored[row, nodes[other, _PARENT]]:
                continue
            # While TVF is free, no class is named without asking the nodes on the way to it.
            named = decision < classes and right[other, decision] >= 0 and not nodes[other, _AFRESH]
            reach, regret = _sum_under(right[other], belief, regrets[decision])
            price = _TIE + terms[_CUTOFF] + terms[_PRICE] * remote * nodes[other, _CHARGE]
            if (
                (named and not terms[_PRICE])
                or (nodes[other, _GUARDS] and reach >= _GUARDED)
                or (
                    regret > price  # A quick bound on the stake, which follows.
                    and risks[decision] - price
                    > _risk_if_told(right[other], belief, shares[_MIX], regrets, risks, rest)
                )
            ):
                outcomes[row] = ~other
                break
        if outcomes[row] >= 0 and not ended and risks[decision] > terms[_REVIEW_CUTOFF]:
            review, charge = _review_stage(scored[row], nodes)
            if risks[decision] > terms[_REVIEW_CUTOFF] + terms[_PRICE] * remote * charge:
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
