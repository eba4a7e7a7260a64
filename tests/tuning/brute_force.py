"""Small random tuning problems, and their answers by trying every per-node point."""

from itertools import combinations_with_replacement

import numpy as np
from msgspec.structs import replace

from sortline.routing.per_node import NodePoint
from sortline.routing.tree import Tree
from sortline.tuning.objective import Objective
from tests.trees import cascade_tree, fruit_tree, random_tree, simulated_rows


def random_problem(seed):
    """Rows with ties and perhaps mass; costs with profits, zero priors, rejects and a TVF price."""
    rng = np.random.default_rng(seed)
    may_reject = bool(rng.integers(2))
    shapes = [
        fruit_tree(),
        cascade_tree(2),
        cascade_tree(3),
        random_tree(rng, 3),
        random_tree(rng, 4 if may_reject else 5),
    ]
    tree = shapes[seed % len(shapes)]
    classes = len(tree.classes)
    rows = simulated_rows(tree, int(rng.integers(4, 40)), rng, separation=rng.uniform(0, 2))
    grain = 1.0 if may_reject or len(tree.nodes) > 3 or tree.is_cascade else 0.25
    rows = replace(
        rows,
        soft=tuple(np.round(soft / grain) * grain for soft in rows.soft),
        labels=np.append(rows.labels[:-1], classes - 1),
        mass=rng.integers(1, 4, len(rows)).astype(float) if rng.random() < 0.3 else None,
    )
    priors = np.bincount(rows.labels, minlength=classes) * 1.0
    if rng.random() < 0.5:
        priors = rng.integers(0, 3, classes) + np.eye(classes)[-1]
    return rows, random_objective(rng, priors, may_reject=may_reject)


def random_objective(rng, priors, *, may_reject=False):
    classes = len(priors)
    costs = rng.integers(-2 * rng.integers(2), 5, size=(classes, classes + 1)).astype(float)
    if rng.random() < 0.7:
        costs[:, -1] /= 4
        np.fill_diagonal(costs, costs.min())
    return Objective(
        costs=costs,
        priors=np.array(priors) / np.sum(priors),
        may_reject=may_reject,
        tvf_price=float(rng.choice([0, 0, 1 / 64])),
    )


def every_rule(rows, index, may_reject):
    node = rows.tree.nodes[index]
    gated = node.fallback is not None or (may_reject and node.role != "detector")
    if not node.two_way:
        gates = [*np.unique(rows.probabilities[index].max(axis=1)), 2.0] if gated else [None]
        return [NodePoint(log_weights=(0.0,) * node.outputs, gate=gate) for gate in gates]
    cuts = [*np.unique(rows.soft[index]), 1e9]
    if not gated:
        return [NodePoint(threshold=cut) for cut in cuts]
    pairs = combinations_with_replacement(cuts, 2)
    return [NodePoint(gate=gate, threshold=threshold) for gate, threshold in pairs]


def every_point(rows, objective):
    """The loss, summed TVF and wrong decisions of every point, with one axis a node."""
    tree: Tree = rows.tree

    def route(target):
        if target >= 0:
            return target, 0
        index, node = ~target, tree.nodes[~target]
        rules = every_rule(rows, index, objective.may_reject)
        ways = np.array(
            [rule.choose(rows.soft[index], rows.probabilities[index]) for rule in rules]
        )
        ways = np.expand_dims(ways, [axis for axis in range(len(tree.nodes)) if axis != index])
        outcomes, tvf = 0, node.tvf
        for way, below in enumerate(tree.exits[index]):
            outcome, more = route(below)
            outcomes, tvf = outcomes + (ways == way) * outcome, tvf + (ways == way) * more
        return outcomes, tvf

    outcomes, tvf = route(~0)
    costs = objective.costs[rows.labels, outcomes] + objective.tvf_price * tvf
    loss = costs @ objective.row_weights(rows.labels, rows.mass)
    return np.broadcast_arrays(loss, tvf.sum(axis=-1), (outcomes != rows.labels).sum(axis=-1))


def loss_of(rows, objective, point):
    return objective.loss(rows.labels, rows.mass, rows.route(point))
