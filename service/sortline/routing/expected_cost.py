"""Expected-cost operating points: take the cheapest decision, and score only nodes that matter."""

from functools import cached_property
from itertools import groupby
from operator import attrgetter

import msgspec
import numpy as np

from sortline.arrays import Floats, require, require_floats
from sortline.routing.beliefs import Plan, Walk
from sortline.routing.routes import Source, Visit, rows_at
from sortline.routing.stack import Stack
from sortline.routing.tree import Tree

_NODE = attrgetter("node")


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

    Any other node is scored if its parent was, and if the row's *stake* there passes `cutoff` plus
    `tvf_price` times the node's TVF. The stake is what it would save to know for certain which of
    the node's classes the row is. A likely detector is scored whatever the stake, and so is every
    node on the way to the decision while TVF is free. For a row that stands to be rejected, the
    price rises with the root of the cheapest class's expected regret over the reject's.

    With a `stack`, a row whose expected regret then passes `review_cutoff`, plus `tvf_price`
    times the TVF of the nodes that it skipped, is *reviewed*: those nodes score it too, and the
    stack has the last word.

    Of equally cheap decisions, the likeliest class is taken, then the first, and a reject last.
    """

    costs: Floats
    """(true classes, decisions). A last column for the reject is there only if it is allowed."""
    priors: Floats
    mix: Floats
    """The classes' shares of the rows that the nodes were calibrated on."""
    floors: Floats
    """A detector turns away every row whose soft output is below its floor, whatever the priors."""
    cutoff: float = 0.0
    tvf_price: float = 0.0
    """What a unit of TVF must have at stake: more than it costs, as not all of a stake is won."""
    review_cutoff: float = 0.0
    stack: Stack | None = None

    def __post_init__(self) -> None:
        require_floats(self.priors, None)
        classes = len(self.priors)
        require_floats(self.costs, classes, None)
        require(self.costs.shape[1] - classes in (0, 1), "a cost for each decision")
        require_floats(self.mix, classes)
        require_floats(self.floors, None)
        require(self.priors.any() and min(*self.priors, *self.mix) >= 0, "shares of a feed")
        require(np.isfinite(self._terms).all(), "finite cut-offs")
        require(self.stack is None or len(self.stack.forms) == classes, "a stack of these classes")

    def check(self, tree: Tree) -> None:
        outputs = tree.outputs
        shape = (len(self.priors), len(self.floors), self.stack.outputs if self.stack else outputs)
        wanted = (len(tree.classes), len(tree.nodes), outputs)
        require(shape == wanted, "an operating point of the model's shape")

    def route(self, tree: Tree, count: int, source: Source) -> Walk:
        """Its visits are in the tree's order, one a node."""
        plan = self._plans.get(tree) or self._plan(tree)
        nodes = len(tree.nodes)
        walk = Walk(count, plan, tree.outputs)
        stage, reviewed = 0 if count else -1, False
        while 0 <= stage < 2 * nodes:
            reviewed = stage >= nodes
            visit = source(stage % nodes, rows_at(walk.outcomes, stage), walk)
            walk.visits.append(visit)
            stage = walk.advance(stage, visit)
        if self.stack is not None and stage >= 0:
            rows = rows_at(walk.outcomes, stage)
            self.stack.revise(walk.outputs, walk.beliefs, rows, self._ratios)
            walk.settle(stage, rows)
        if reviewed:
            walk.visits.sort(key=_NODE)
            if count > 1:
                walk.visits = [Visit.joined([*each]) for _, each in groupby(walk.visits, _NODE)]
        return walk

    @property
    def _terms(self) -> Floats:
        return np.array([self.cutoff, self.review_cutoff, self.tvf_price])

    @cached_property
    def _ratios(self) -> Floats:
        return self.priors / np.where(self.mix > 0, self.mix, np.inf)

    @cached_property
    def _plans(self) -> dict[Tree, Plan]:
        return {}

    def _plan(self, tree: Tree) -> Plan:
        self.check(tree)
        terms = self._terms + np.array([0, 0 if self.stack else np.inf, 0])
        plan = Plan.of(tree, self.priors, self.mix, self.floors, self.costs, terms)
        return self._plans.setdefault(tree, plan)
