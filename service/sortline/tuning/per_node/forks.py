"""Some of a tree's nodes as a problem of their own, with every other node held where it is."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from sortline.arrays import Ints
from sortline.tuning.cuts import Ranks
from sortline.tuning.per_node.survey import GUESS
from sortline.tuning.per_node.switches import Setting
from sortline.tuning.per_node.tariff import Tariff

_FIXED = -1
"""Stands in for the switch behind a cut that is no part of the setting."""


@dataclass(frozen=True)
class Forks:
    """The arrays of `survey`. `switches` names the switch behind each line of `box`."""

    exits: Ints
    ranks: Ranks
    costs: Ints
    box: Ints
    switches: Ints

    @classmethod
    def of(cls, tariff: Tariff, setting: Setting, nodes: Collection[int], rows: Ints) -> "Forks":
        """`nodes` hang together, and `rows` are those that reach the topmost."""
        layout = tariff.switches
        free = {layout.places[node].top: node for node in nodes}
        exits: list[list[int]] = []
        ranks: list[Ranks] = []
        lines: list[tuple[int, int]] = []
        leaves: list[int] = []

        def fork(of_row: Ranks, gate: int | None, threshold: int) -> list[int]:
            ranks.append(of_row)
            lines.append((_FIXED if gate is None else gate, threshold))
            exits.append([])
            return exits[-1]

        def leaf(way: int) -> int:
            leaves.append(way)
            return -len(leaves)

        def enter(way: int) -> int:
            if way not in free:
                return leaf(way)
            node, top = free[way], len(exits)
            place, of_row = layout.places[node], layout.cuts[node].ranks.take(rows)
            ways = place.exits.tolist()
            if layout.tree.nodes[node].two_way:
                own = fork(of_row, place.gate, place.choice)
                own += map(enter, [ways[0], *ways[2:], ways[1]])
                return top
            if place.gate is not None:
                own = fork(of_row, None, place.gate)
                own.append(enter(ways.pop()))
                own.append(branch_off(place.choice, list(enumerate(ways))))
                return top
            return branch_off(place.choice, list(enumerate(ways)))

        def branch_off(switch: int, ways: list[tuple[int, int]]) -> int:
            """A weighted switch becomes one fixed fork for each of its branches that is free."""
            ways = [(branch, way) for branch, way in ways if way in free]
            if not ways:
                return leaf(switch)
            top, picks = len(exits), setting.ranks[rows, layout.columns[switch]]
            own = fork((picks == ways[0][0]).astype(np.int32), None, _FIXED)
            own += branch_off(switch, ways[1:]), enter(ways[0][1])
            return top

        enter(min(free))
        switches = np.array(lines, dtype=np.int64).ravel()
        box = np.column_stack([layout.bounds, setting.cuts])[switches]
        box[switches == _FIXED] = np.flatnonzero(switches == _FIXED)[:, None] % 2
        return cls(
            np.array([[~len(leaves), *own][-3:] for own in exits], dtype=np.int64).reshape(-1, 3),
            np.array(ranks, dtype=np.int32).reshape(len(exits), len(rows)),
            tariff.costs(setting, rows, np.array(leaves)),
            box,
            switches,
        )

    def applied(self, setting: Setting, box: Ints) -> Setting:
        """The setting with these nodes at a box's guess."""
        cuts, real = setting.cuts.copy(), self.switches != _FIXED
        cuts[self.switches[real]] = box[real, GUESS]
        return replace(setting, cuts=cuts)
