"""Expected-cost operating points: take the cheapest decision, and score only nodes that matter.

Each row carries a belief: a probability for each class. It starts at the priors, and each node
that scores the row revises it. The decision is the one that costs least under the belief.
"""

from functools import cached_property

import msgspec
import numpy as np

from sortline.arrays import Floats, Ints, require, require_floats
from sortline.compiled import inline, kernel
from sortline.routing.routes import Routes, Source, rows_at
from sortline.routing.tree import Tree

_TIE = 1e-12
"""Expected costs this close, as a share of the largest regret, are equal."""
_GUARDED = 0.05
"""A row that is this likely to reach a detector is shown to it, whatever the costs."""
_LEAST_LIKELY = 1e-30


class ExpectedCostPoint(
    msgspec.Struct,
    frozen=True,
    eq=False,
    dict=True,
    kw_only=True,
    tag="expected_cost",
    tag_field="kind",
):
    """Nodes are taken in the tree's order, and the root is always scored.

    Any other node is scored if its parent was, and if the row's *stake* there passes the node's
    entry in `cutoffs`. The stake is the expected regret of the provisional decision over the
    classes under the node, which is the most that knowing those classes apart could save.

    Of decisions that cost the same, the likeliest class is taken, then the first, and a reject last.
    """

    costs: Floats
    """(true classes, decisions). A last column for the reject is there only if it is allowed."""
    priors: Floats
    mix: Floats
    """The classes' shares of the rows that the nodes were calibrated on."""
    cutoffs: Floats
    floors: Floats
    """A detector turns away every row whose soft output is below its floor, whatever the priors."""
    misnaming: float = 0.0
    """The least regret that a stake counts for a wrong class, even one in the right lane."""

    def __post_init__(self) -> None:
        require_floats(self.priors, None)
        classes = len(self.priors)
        require_floats(self.costs, classes, None)
        require(self.costs.shape[1] - classes in (0, 1), "a cost for each decision")
        require_floats(self.mix, classes)
        require_floats(self.cutoffs, None)
        require_floats(self.floors, len(self.cutoffs))
        require((self.priors >= 0).all() and (self.mix >= 0).all(), "no negative share")
        require(self.priors.any() and 0 <= self.misnaming < np.inf, "a prior, and finite regrets")

    def check(self, tree: Tree) -> None:
        shape = (len(self.priors), len(self.cutoffs))
        require(shape == (len(tree.classes), len(tree.nodes)), "a point of the model's shape")

    def route(self, tree: Tree, count: int, source: Source) -> Routes:
        routes = Routes(count)
        plan = self._plan(tree)
        beliefs = np.empty((count, len(self.priors)))
        scored = np.zeros((count, len(tree.nodes)), dtype=np.bool_)
        index = 0 if count else -1
        while index >= 0:
            visit = source(index, rows_at(routes.outcomes, index), routes)
            routes.visits.append(visit)
            index = _advance(
                *visit,
                *plan,
                beliefs,
                scored,
                routes.outcomes,
                routes.decided_by,
                routes.tvf,
                routes.confidences,
            )
        return routes

    @cached_property
    def _plans(self) -> dict[Tree, tuple[Ints, Ints, Floats, Floats, Floats, float]]:
        return {}

    def _plan(self, tree: Tree) -> tuple[Ints, Ints, Floats, Floats, Floats, float]:
        """The tree and this point as the kernel's tables, made once."""
        if tree not in self._plans:
            self.check(tree)
            regrets = self.costs - self.costs.min(axis=1, keepdims=True)
            unit = float(regrets.max()) or 1.0
            self._plans[tree] = (
                _node_table(tree),
                tree.right_branch,
                np.vstack([_branch_shares(tree, self.mix), self.priors / self.priors.sum()]),
                regrets / unit,
                np.array([self.cutoffs / unit, self.floors]),
                self.misnaming / unit,
            )
        return self._plans[tree]


_PARENT, _CHARGE, _OTHERWISE, _GUARDS, _AFRESH = range(5)


def _node_table(tree: Tree) -> Ints:
    table = np.zeros((len(tree.nodes), 5), dtype=np.int64)
    for index, node in reversed(list(enumerate(tree.nodes))):
        detector = node.role == "detector"
        table[node.children, _PARENT] = index
        table[index, _CHARGE] = node.tvf
        table[index, _OTHERWISE] = node.branches[0] if detector else -1
        table[index, _GUARDS] = detector or table[node.children, _GUARDS].any()
        table[index, _AFRESH] = index == 0 or node.role == "step"
    return table


def _branch_shares(tree: Tree, mix: Floats) -> Floats:
    """(nodes, classes): the share of the node's rows that take the class's branch."""
    shares = np.ones(tree.right_branch.shape)
    for own, right in zip(shares, tree.right_branch, strict=True):
        under = right >= 0
        totals = np.bincount(right[under], mix[under]) + _LEAST_LIKELY
        own[under] = (totals / totals.sum())[right[under]]
    return shares


@inline
def _normalise(belief: Floats) -> None:
    total = 0.0
    for label in range(len(belief)):
        total += belief[label]
    for label in range(len(belief)):
        belief[label] /= total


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


@kernel(
    "i8(i8, i8[::1], f8[:, ::1], f8[:, ::1], i8[:, ::1], i8[:, ::1], f8[:, ::1], f8[:, ::1],"
    "f8[:, ::1], f8, f8[:, ::1], b1[:, ::1], i8[::1], i8[::1], i8[::1], f8[::1])",
    nogil=False,
)
def _advance(
    node: int,
    rows: Ints,
    soft: Floats,
    probabilities: Floats,
    nodes: Ints,
    right: Ints,
    shares: Floats,
    regrets: Floats,
    bounds: Floats,
    misnaming: float,
    beliefs: Floats,
    scored: Ints,
    outcomes: Ints,
    decided_by: Ints,
    tvf: Ints,
    confidences: Floats,
) -> int:
    """Take in one visit, and return the next node at which a row waits, or -1."""
    classes = beliefs.shape[1]
    risks = np.empty(regrets.shape[1])
    for at in range(len(rows)):
        row = rows[at]
        belief = beliefs[row]
        scored[row, node] = True
        tvf[row] += nodes[node, _CHARGE]
        for label in range(classes):
            if nodes[node, _AFRESH]:
                belief[label] = shares[-1, label]
            if right[node, label] >= 0:
                likely = max(probabilities[at, right[node, label]], _LEAST_LIKELY)
                belief[label] *= likely / shares[node, label]
        if nodes[node, _OTHERWISE] >= 0 and soft[at, 0] < bounds[1, node]:
            _turn_away(belief, right[node], nodes[node, _OTHERWISE])
        _normalise(belief)
        decision = _cheapest(belief, regrets, risks)
        outcomes[row] = decision
        for other in range(node + 1, len(nodes)):
            if not scored[row, nodes[other, _PARENT]]:
                continue
            reach, stake = 0.0, 0.0
            for label in range(classes):
                if right[other, label] >= 0:
                    reach += belief[label]
                    stake += belief[label] * max(
                        regrets[label, decision], misnaming * (label != decision)
                    )
            if stake > bounds[0, other] or (nodes[other, _GUARDS] and reach >= _GUARDED):
                outcomes[row] = ~other
                break
        if outcomes[row] >= 0:
            deepest = node
            while not scored[row, deepest] or (decision < classes and right[deepest, decision] < 0):
                deepest -= 1
            decided_by[row] = deepest
            confidences[row] = belief[decision] if decision < classes else max(belief)
    first = len(nodes)
    for row in range(len(outcomes)):
        if outcomes[row] < 0:
            first = min(first, ~outcomes[row])
    return first if first < len(nodes) else -1
