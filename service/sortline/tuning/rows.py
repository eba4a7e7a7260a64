"""The tuning rows: every node's soft outputs on labelled rows, which is all that tuning reads."""

from functools import cached_property
from typing import Literal

import msgspec

from sortline.arrays import Floats, Ints, require, require_floats, require_indices
from sortline.routing.points import Point
from sortline.routing.routes import Routes, Visit
from sortline.routing.tree import Tree

Provenance = Literal["held_out", "cross_fitted", "reused"]
"""`held_out`: no fitted node saw these rows. `cross_fitted`: each row was scored by a fit that did
not see it. `reused`: a fitted node saw them, so nothing can be certified or estimated."""


class TuningRows(msgspec.Struct, frozen=True, eq=False, dict=True):
    """`labels` index the tree's classes, and `soft[n]` is (rows, outputs of node n)."""

    tree: Tree
    labels: Ints
    soft: tuple[Floats, ...]
    provenance: Provenance
    mass: Floats | None = None
    groups: Ints | None = None
    """Equal for rows with identical features, which belong on the same side of any split."""

    def __post_init__(self) -> None:
        require_indices(self.labels, None, below=len(self.tree.classes))
        require(len(self) > 0, "at least one tuning row")
        require(len(self.soft) == len(self.tree.nodes), "soft outputs for each node")
        for node, soft in zip(self.tree.nodes, self.soft, strict=True):
            require_floats(soft, len(self), node.outputs)
        if self.mass is not None:
            require_floats(self.mass, len(self))
            require((self.mass > 0).all(), "positive row weights")
        if self.groups is not None:
            require_indices(self.groups, len(self), below=2**31)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def probabilities(self) -> tuple[Floats, ...]:
        """Each node's calibrated branch probabilities, (rows, branches)."""
        nodes = zip(self.tree.nodes, self.soft, strict=True)
        return tuple(node.calibration.probabilities(soft) for node, soft in nodes)

    def take(self, rows: Ints) -> "TuningRows":
        return TuningRows(
            self.tree,
            self.labels[rows],
            tuple(soft[rows] for soft in self.soft),
            self.provenance,
            None if self.mass is None else self.mass[rows],
            None if self.groups is None else self.groups[rows],
        )

    def route(self, point: Point) -> Routes:
        """Route these rows by the very rules that serve, with no scorer."""
        return point.route(self.tree, len(self), self._visit)

    def _visit(self, node: int, rows: Ints, _routes: Routes) -> Visit:
        soft, probabilities = self.soft[node], self.probabilities[node]
        return Visit(node, rows, soft.take(rows, axis=0), probabilities.take(rows, axis=0))
