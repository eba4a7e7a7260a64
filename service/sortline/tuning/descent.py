"""Node-by-node descent: steps 3 to 6 of the hierarchy paper's Algorithm 1.

With the other nodes fixed, each row that reaches a node has one cost for each way out of it. The
loss at all of the node's cuts is then one cumulative sum, so a step is linear in the rows.
"""

from dataclasses import replace

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.compiled import kernel
from sortline.tuning.cuts import Cuts, Ranks
from sortline.tuning.search import Meter
from sortline.tuning.switches import Setting, pick
from sortline.tuning.tariff import Tariff


def descend(tariff: Tariff, setting: Setting, meter: Meter) -> Setting:
    """Move one node at a time to its best rule, until none moves or the budget is spent."""
    switches = tariff.switches
    setting = replace(setting, cuts=setting.cuts.copy())
    unmoved = 0
    while True:
        waiting = {0: np.arange(len(tariff.labels))}
        for node, place in enumerate(switches.places):
            if unmoved == len(switches.places) or meter.spent:
                return setting
            rows = waiting.pop(place.top)
            before = setting
            if node in switches.weighted:
                setting = _move_weights(tariff, setting, node, rows, meter)
            moved = _move_cuts(tariff, setting, node, rows, meter)
            # One round of line searches need not leave a wide node at its best.
            unmoved = 0 if setting is not before else 1 if moved else unmoved + 1
            waiting |= _pass_on(tariff, setting, node, rows)


def _move_cuts(tariff: Tariff, setting: Setting, node: int, rows: Ints, meter: Meter) -> bool:
    """Set a node's threshold and gate, together, to their best. Returns whether either moved."""
    switches = tariff.switches
    place = switches.places[node]
    lowest, highest = switches.bounds[place.top]
    if lowest == highest:
        return False
    band = place.gate is not None and switches.tree.nodes[node].two_way
    exits = place.exits[[0, 2, 1]] if band else switches.exits[place.top, :2]
    costs = tariff.costs(setting, rows, exits)
    best = _best_cuts(switches.cuts[node].ranks[rows], costs, highest, switches.own.cuts[place.top])
    meter.work += costs.size + highest // 4
    meter.evaluations += int((highest + 1) * (highest + 2) // 2 if band else highest + 1)
    span = slice(place.top, place.top + 1 + band)
    moved = tuple(setting.cuts[span]) != best[: 1 + band]
    setting.cuts[span] = best[: 1 + band]
    return moved


def _move_weights(tariff: Tariff, setting: Setting, node: int, rows: Ints, meter: Meter) -> Setting:
    """One exact line search for each branch's weight. Returns `setting` itself if none gains."""
    switches = tariff.switches
    place = switches.places[node]
    if place.gate is not None:
        rows = rows[switches.cuts[node].ranks[rows] >= setting.cuts[place.gate]]
    if not len(rows):
        return setting
    soft, weights = switches.soft[node].take(rows, axis=0), setting.log_weights[node]
    costs = tariff.costs(setting, rows, place.exits[: len(weights)])
    starts = np.arange(len(rows)) * len(weights)
    least = costs.take(starts + pick(soft, weights)).sum()
    for branch in range(len(weights)):
        if meter.spent:
            break
        tried = weights.copy()
        tried[branch] = _best_weight(soft, costs, weights, branch, meter)
        # Adding a weight rounds, so the rule that serves has the last word.
        if tried[branch] != weights[branch] and (
            (total := costs.take(starts + pick(soft, tried)).sum()) < least
        ):
            weights, least = tried, total
    unmoved = weights is setting.log_weights[node]
    return setting if unmoved else switches.reweighted(setting, node, weights)


def _best_weight(soft: Floats, costs: Ints, weights: Floats, branch: int, meter: Meter) -> float:
    """A row takes the branch when its lead over the best other branch passes minus the weight."""
    leads, either = _leads(soft, costs, weights, branch)
    cuts = Cuts.of(leads)
    cut, _ = _best_cuts(cuts.ranks, either, cuts.last, cuts.at(0.0))
    meter.work += len(soft) * (4 + len(weights) // 4)
    meter.evaluations += cuts.last + 1
    if cut == cuts.at(-weights[branch]):
        return float(weights[branch])
    if cut in (0, cuts.last):
        end = cuts.levels[min(cut, cuts.last - 1)]
        return float(-end + (1 + abs(end) * 1e-9) * (-1 if cut else 1))
    return -cuts.threshold(cut)


def _pass_on(tariff: Tariff, setting: Setting, node: int, rows: Ints) -> dict[int, Ints]:
    """The rows that a node sends to each node below it, by that node's top switch."""
    switches = tariff.switches
    place = switches.places[node]
    below = {way: top for way, top in enumerate(place.exits.tolist()) if top >= 0}
    if not below:
        return {}
    ranks = switches.cuts[node].ranks[rows]
    if switches.tree.nodes[node].two_way:
        ways = ranks >= setting.cuts[place.choice]
        if place.gate is not None:
            ways = np.where(~ways & (ranks >= setting.cuts[place.gate]), 2, ways)
    else:
        ways = setting.ranks[rows, switches.columns[place.choice]]
        if place.gate is not None:
            ways = np.where(ranks < setting.cuts[place.gate], len(place.exits) - 1, ways)
    return {top: rows.compress(ways == way) for way, top in below.items()}


@kernel("UniTuple(i8, 2)(i4[::1], i8[:, ::1], i8, i8)")
def _best_cuts(ranks: Ranks, costs: Ints, last: int, own: int) -> tuple[int, int]:
    """The best threshold and gate, given each row's costs when low, unsure (if it can be) and high.

    The loss is a function of the threshold plus one of the gate, and the gate lies no higher, so a
    running minimum covers every pair. Ties go to the narrowest band, then to the nearest to `own`.
    """
    band = costs.shape[1] == 3
    steps = np.zeros((2, last + 1), np.int64)
    for at in range(len(ranks)):
        steps[0, ranks[at] + 1] += costs[at, -2] - costs[at, -1]
        if band:
            steps[1, ranks[at] + 1] += costs[at, 0] - costs[at, 1]
    upper = lower = gate = best = best_gate = gate_loss = least = 0
    gate_far, nearest = own, 2 * own
    for cut in range(1, last + 1):
        upper += steps[0, cut]
        lower += steps[1, cut]
        if lower <= gate_loss:
            gate, gate_loss, gate_far = cut, lower, abs(cut - own) - 2 * cut
        loss, far = upper + gate_loss, abs(cut - own) + 2 * cut + gate_far
        if loss < least or (loss == least and far < nearest):
            best, best_gate, least, nearest = cut, gate, loss, far
    return best, best_gate


@kernel("Tuple((f8[::1], i8[:, ::1]))(f8[:, ::1], i8[:, ::1], f8[::1], i8)")
def _leads(soft: Floats, costs: Ints, weights: Floats, branch: int) -> tuple[Floats, Ints]:
    """Each row's lead over its best other branch, and its costs at that one and at `branch`."""
    leads = np.empty(len(soft))
    either = np.empty((len(soft), 2), np.int64)
    for row in range(len(soft)):
        rival, top = 0, -np.inf
        for other in range(len(weights)):
            weighted = -np.inf if other == branch else soft[row, other] + weights[other]
            rival = other if weighted > top else rival
            top = max(top, weighted)
        leads[row] = soft[row, branch] - top
        either[row, 0], either[row, 1] = costs[row, rival], costs[row, branch]
    return leads, either
