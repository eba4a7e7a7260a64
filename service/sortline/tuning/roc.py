"""Node ROCs: a node's operating points, each with its errors on the rows that belong to it."""

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.routing.per_node import NodePoint, pick
from sortline.routing.tree import Role
from sortline.schema import Answer
from sortline.tuning.cuts import node_cuts
from sortline.tuning.first_point import StepGates
from sortline.tuning.per_node.weights import weight_vectors
from sortline.tuning.rows import TuningRows

_WEIGHT_VECTORS = 200


class RocPoint(Answer):
    """A node's rule and its rates, which count rows. A share of no rows is `null`."""

    threshold: float | None
    """For two branches: a score at or above it takes the second (`accept`, for a detector)."""
    log_weights: list[float] | None
    """For three or more branches: what is added to each soft output before the highest wins."""
    gate: float | None
    """A score from here up to `threshold` is unsure; with `log_weights`, a confidence below it."""
    errors: list[float | None]
    """For each branch, the share of its rows that take another branch."""
    error: float | None
    """The share of the node's rows that take a wrong branch."""
    reject: float | None
    """The share of the node's rows that it is unsure of."""
    false_positive_rate: float | None
    """For two branches: the share of the first one's rows that take the second."""
    true_positive_rate: float | None
    """For two branches: the share of the second one's rows that take it."""


class Roc(Answer):
    """Measured on the tuning rows of the classes under the node."""

    node: str
    role: Role
    branches: list[str]
    """The class or node that each branch leads to. A detector's are `otherwise` and `accept`."""
    rows: list[int]
    """How many rows belong to each branch."""
    points: list[RocPoint]
    """By rising threshold; for a cascade's step, by rising reject; or from equal weights on."""


def roc(rows: TuningRows, node: int, *, max_points: int | None = None) -> Roc:
    """A node's ROC, with dominated points too: inside a tree, one of those can be the best.

    `max_points` thins it evenly along the curve, and keeps both ends.
    """
    tree, each = rows.tree, rows.tree.nodes[node]
    right = tree.right_branch[node, rows.labels]
    trace = _gates if each.role == "step" else _thresholds if each.two_way else _weights
    return Roc(
        node=each.name,
        role=each.role,
        branches=[tree.name_of(target) for target in each.branches],
        rows=np.bincount(right[right >= 0], minlength=len(each.branches)).tolist(),
        points=trace(rows, node, right, max_points),
    )


def roc_position(rows: TuningRows, node: int, rule: NodePoint) -> RocPoint:
    """Where any rule stands, measured as the points of the node's ROC are."""
    right = rows.tree.right_branch[node, rows.labels]
    chosen = rule.choose(rows.soft[node], rows.probabilities[node])
    return _measure(rule, right, chosen, len(rows.tree.nodes[node].branches))


def _thresholds(rows: TuningRows, node: int, right: Ints, most: int | None) -> list[RocPoint]:
    cuts = node_cuts(rows, node)
    first, second = (np.sort(cuts.ranks[right == branch]) for branch in range(2))
    kept = np.concatenate(
        [[0], np.flatnonzero(np.bincount(cuts.ranks[right >= 0]))[1:], [cuts.last]]
    )
    totals = [len(first), len(second)]
    wrong = np.column_stack([len(first) - first.searchsorted(kept), second.searchsorted(kept)])
    shares = wrong / np.maximum(totals, 1)
    return [
        _point(NodePoint(threshold=cuts.threshold(kept[at])), totals, wrong[at].tolist(), [0, 0])
        for at in _thinned(shares[:, 1] - shares[:, 0], most)
    ]


def _gates(rows: TuningRows, node: int, right: Ints, most: int | None) -> list[RocPoint]:
    gates = StepGates(rows.tree.nodes[node], rows.soft[node])
    ranks, branches = gates.cuts.ranks, len(rows.tree.nodes[node].branches)
    kept = _thinned(np.append(0, np.bincount(ranks).cumsum()), most)

    def below(counted: Ints) -> Ints:
        """(kept cuts, branches): how many of these rows are unsure."""
        cells = kept.searchsorted(ranks[counted], side="right") * branches + right[counted]
        counts = np.bincount(cells, minlength=len(kept) * branches)
        return counts.reshape(-1, branches).cumsum(axis=0)

    unsure, spared = below(np.arange(len(right))), below(np.flatnonzero(gates.branches != right))
    counts = zip(kept.tolist(), (spared[-1] - spared).tolist(), unsure.tolist(), strict=True)
    totals = unsure[-1].tolist()
    return [_point(gates.rule(cut), totals, wrong, doubted) for cut, wrong, doubted in counts]


def _weights(rows: TuningRows, node: int, right: Ints, most: int | None) -> list[RocPoint]:
    soft, right = rows.soft[node][right >= 0], right[right >= 0]
    count = min(most or _WEIGHT_VECTORS, _WEIGHT_VECTORS)
    vectors = weight_vectors(
        soft if len(soft) else rows.soft[node], count, np.random.default_rng(0)
    )
    return [
        _measure(
            NodePoint(log_weights=tuple(weights.tolist())),
            right,
            pick(soft, weights).astype(np.int64),
            len(weights),
        )
        for weights in vectors
    ]


def _thinned(along: Floats | Ints, most: int | None) -> Ints:
    """Positions in a rising sequence, evenly spaced by its values."""
    if most is None or len(along) <= most:
        return np.arange(len(along))
    inner = along.searchsorted(np.linspace(along[0], along[-1], max(most, 2))[:-1])
    return np.union1d(inner, [len(along) - 1])


def _measure(rule: NodePoint, right: Ints, chosen: Ints, branches: int) -> RocPoint:
    # Rows of no branch, numbered -1, land in a first line of their own.
    cells = np.bincount((right + 1) * (branches + 1) + chosen, minlength=(branches + 1) ** 2)
    table = cells.reshape(branches + 1, -1)[1:]
    wrong = table[:, :-1].sum(axis=1) - table.diagonal()
    return _point(rule, table.sum(axis=1).tolist(), wrong.tolist(), table[:, -1].tolist())


def _point(rule: NodePoint, totals: list[int], wrong: list[int], unsure: list[int]) -> RocPoint:
    def share(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    two_way = not rule.log_weights
    return RocPoint(
        threshold=rule.threshold if two_way else None,
        log_weights=None if two_way else list(rule.log_weights),
        gate=rule.gate,
        errors=list(map(share, wrong, totals)),
        error=share(sum(wrong), sum(totals)),
        reject=share(sum(unsure), sum(totals)),
        false_positive_rate=share(wrong[0], totals[0]) if two_way else None,
        true_positive_rate=share(totals[1] - wrong[1] - unsure[1], totals[1]) if two_way else None,
    )
