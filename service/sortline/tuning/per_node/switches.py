"""A model as a tree of switches, which is the form that the per-node searches work on.

A *threshold switch* sends a row to its second exit if the row's rank reaches the switch's cut,
and to its first otherwise. A two-way node is one such switch, or two nested ones if it has a gate.
A wider node is a *weighted switch*, which takes the exit that the node's weights pick, behind a
threshold switch if it has a gate.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sortline.arrays import Floats, Ints
from sortline.routing.per_node import NodePoint, PerNodePoint, pick
from sortline.routing.tree import Node, Tree
from sortline.tuning.cuts import Cuts, Ranks, held_threshold, node_cuts
from sortline.tuning.rows import TuningRows, derived

WEIGHTED = -1
"""Stands in for the cut of a weighted switch."""


@dataclass(frozen=True)
class Setting:
    """A cut for each switch, and the log weights of each wide node.

    `ranks[row, column]` is what a switch reads: a rank, or the branch that the weights pick.
    """

    cuts: Ints
    log_weights: dict[int, Floats]
    ranks: Ranks


@dataclass(frozen=True)
class Place:
    """A node's switches. `exits` are those of its branches and, with a gate, of unsure rows."""

    choice: int
    gate: int | None
    exits: Ints

    @property
    def top(self) -> int:
        return self.choice if self.gate is None else min(self.choice, self.gate)


@dataclass(frozen=True)
class Switches:
    """Switches are numbered depth first. Exit `~k` is leaf `k`, as `leaves[k]` = (outcome, TVF).

    `bounds[s]` holds the lowest and the highest cut that switch `s` may take. `own` is the setting
    at which each node follows its own decision.
    """

    tree: Tree
    places: tuple[Place, ...]
    cuts: tuple[Cuts, ...]
    exits: Ints
    columns: Ints
    leaves: Ints
    bounds: Ints
    own: Setting
    soft: tuple[Floats, ...]

    @classmethod
    def of(cls, rows: TuningRows, *, may_reject: bool) -> "Switches":
        return _lay_out(rows, may_reject)

    @cached_property
    def weighted(self) -> list[int]:
        """The nodes whose weights a search may move. A cascade's steps keep equal weights."""
        return [] if self.tree.is_cascade else list(self.own.log_weights)

    def setting(self, point: PerNodePoint) -> Setting:
        """The nearest setting to a point: without gates or weights that it may not have."""
        cuts = self.own.cuts.copy()
        for rule, place, levels in zip(point.nodes, self.places, self.cuts, strict=True):
            if not rule.log_weights:
                cuts[place.choice] = levels.at(rule.threshold)
            if place.gate is not None and rule.gate is not None:
                cuts[place.gate] = levels.at(rule.gate)
            elif place.gate is not None and not rule.log_weights:
                cuts[place.gate] = cuts[place.choice]
        cuts = np.minimum(np.maximum(cuts, self.bounds[:, 0]), self.bounds[:, 1])
        setting = replace(self.own, cuts=cuts)
        for node in self.weighted:
            if any(log_weights := point.nodes[node].log_weights):
                setting = self.reweighted(setting, node, np.array(log_weights, dtype=np.float64))
        return setting

    def reweighted(self, setting: Setting, node: int, log_weights: Floats) -> Setting:
        ranks = setting.ranks.copy()
        ranks[:, self.columns[self.places[node].choice]] = pick(self.soft[node], log_weights)
        return Setting(setting.cuts, setting.log_weights | {node: log_weights}, ranks)

    def pass_on(self, setting: Setting, index: int, rows: Ints) -> dict[int, Ints]:
        """Of the rows that reach a node, those that go on to each of its children."""
        node, place = self.tree.nodes[index], self.places[index]
        if not node.children:
            return {}
        ranks = self.cuts[index].ranks.take(rows)
        if node.two_way:
            ways = ranks >= setting.cuts[place.choice]
        else:
            ways = setting.ranks[rows, self.columns[place.choice]]
        if place.gate is not None:
            passes = ranks >= setting.cuts[place.gate]
            ways = np.where(passes & ~ways if node.two_way else ~passes, len(node.branches), ways)
        targets = enumerate(self.tree.exits[index].tolist())
        return {~target: rows.compress(ways == way) for way, target in targets if target < 0}

    def point(self, setting: Setting) -> PerNodePoint:
        return PerNodePoint(tuple(self._rule(setting, node) for node in range(len(self.places))))

    def _rule(self, setting: Setting, index: int) -> NodePoint:
        node, place, levels = self.tree.nodes[index], self.places[index], self.cuts[index]
        # With its gate at this cut, the node is never unsure.
        shut = int(setting.cuts[place.choice]) if node.two_way else 0
        cut = shut if place.gate is None else int(setting.cuts[place.gate])
        cut = min(cut, shut) if node.two_way else cut
        gate = None if cut == shut and node.fallback is None else levels.threshold(cut)
        if node.two_way:
            return NodePoint(threshold=levels.threshold(shut), gate=gate)
        return NodePoint(log_weights=tuple(setting.log_weights[index].tolist()), gate=gate)


def has_gate(node: Node, *, may_reject: bool) -> bool:
    return node.fallback is not None or (may_reject and node.role != "detector")


@derived
def _lay_out(rows: TuningRows, may_reject: bool) -> Switches:
    tree, count = rows.tree, len(rows.tree.nodes)
    places, exits, leaves = _wire(tree, may_reject)
    cuts = tuple(node_cuts(rows, index) for index in range(count))
    wide = {at: np.zeros(node.outputs) for at, node in enumerate(tree.nodes) if not node.two_way}
    columns, own = np.empty((2, len(exits)), dtype=np.int64)
    bounds = np.empty((len(exits), 2), dtype=np.int64)
    for index, (node, place, levels) in enumerate(zip(tree.nodes, places, cuts, strict=True)):
        both = [place.choice, place.choice if place.gate is None else place.gate]
        columns[both], bounds[both] = index, (0, levels.last)
        own[both] = _own_cut(node, levels) if node.two_way else 0
        if not node.two_way:
            columns[place.choice] = count + list(wide).index(index)
            bounds[place.choice] = own[place.choice] = WEIGHTED
        elif (held := held_threshold(rows, index)) is not None:
            bounds[place.choice] = own[place.choice] = levels.at(held)
    picks = [pick(rows.soft[index], weights) for index, weights in wide.items()]
    ranks = np.ascontiguousarray(np.array([levels.ranks for levels in cuts] + picks).T)
    setting = Setting(own, wide, ranks)
    return Switches(tree, places, cuts, exits, columns, leaves, bounds, setting, rows.soft)


def _wire(tree: Tree, may_reject: bool) -> tuple[tuple[Place, ...], Ints, Ints]:
    """Each node's place, each switch's exits (padded with its last), and the leaves."""
    places: dict[int, Place] = {}
    exits: list[list[int]] = []
    leaves: list[tuple[int, int]] = []

    def enter(target: int, tvf: int) -> int:
        if target >= 0:
            leaves.append((target, tvf))
            return -len(leaves)
        node, top = tree.nodes[~target], len(exits)
        gated = has_gate(node, may_reject=may_reject)
        exits.extend([[]] * (1 + gated))
        targets = tree.exits[~target][: len(node.branches) + gated].tolist()
        if gated and node.two_way:
            low, unsure, high = (enter(targets[way], tvf + node.tvf) for way in (0, 2, 1))
            exits[top : top + 2] = [top + 1, high], [low, unsure]
            places[~target] = Place(top, top + 1, np.array([low, high, unsure]))
            return top
        below = [enter(each, tvf + node.tvf) for each in targets]
        exits[top + gated] = below[: len(node.branches)]
        if gated:
            exits[top] = [below[-1], top + 1]
        places[~target] = Place(top + gated, top if gated else None, np.array(below))
        return top

    enter(~0, 0)
    widest = max(map(len, exits))
    padded = [each + each[-1:] * (widest - len(each)) for each in exits]
    return tuple(places[at] for at in sorted(places)), np.array(padded), np.array(leaves)


def _own_cut(node: Node, cuts: Cuts) -> int:
    """A fitted classifier decides at 0. Other scores have no natural zero: take their even odds."""
    if node.role != "detector" and node.type != "scores":
        return cuts.at(0.0)
    odds = node.calibration.probabilities
    return bisect_left(cuts.levels.data, 0.5, key=lambda level: odds(np.array([[level]]))[0, 1])
