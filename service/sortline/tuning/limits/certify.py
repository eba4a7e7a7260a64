"""Limits that hold on new rows, and what can be claimed for them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from sortline.arrays import Ints
from sortline.routing.points import Point
from sortline.routing.stack import Stack
from sortline.tuning.clock import Clock
from sortline.tuning.expected_cost.stacking import may_stack, stack_seconds
from sortline.tuning.limits.choice import Choice, by_prices, by_routes, evident
from sortline.tuning.limits.constraints import Constraint
from sortline.tuning.limits.evidence import Evidence
from sortline.tuning.limits.frontier import Frontier, search
from sortline.tuning.limits.path import Step, flattery, walk
from sortline.tuning.limits.stand_ins import stand_ins
from sortline.tuning.limits.unseen import (
    checkable_stack,
    positions,
    route_folds,
    route_unseen,
    stack_of,
)
from sortline.tuning.methods import Search, fit
from sortline.tuning.objective import Objective
from sortline.tuning.per_node.switches import has_gate
from sortline.tuning.request import Method
from sortline.tuning.rows import TuningRows

_EASILY = 50
"""A limit is met easily if its p-value is this many times smaller than it need be."""
_SEARCHED = 0.25
_HARMS_A_THRESHOLD = 20
"""Rows are split only if the limit allows this many harmful rows for each threshold to set."""
_PROOF_WORK = 5e6
_SEARCH_TIME = 0.5
_STACK_FITS, _STACK_ROUTES = 3, 10
"""The least that a certificate with a stack takes."""


@dataclass(frozen=True)
class Tested:
    """A point that passed its check, or else the safest one, which did not."""

    choice: Choice
    step: Step
    evidence: Evidence
    held_out: Ints | None
    """The rows that were checked, if the point has learnt none of their labels."""
    doubts: list[str]
    """Whatever keeps the confidence from being exact."""


@dataclass(frozen=True)
class Certifier:
    """With `reweigh`, the priors are not the rows' own mix."""

    rows: TuningRows
    objective: Objective
    limits: Sequence[Constraint]
    reweigh: bool
    confidence: float
    budget: Clock
    seconds: float
    """What the budget had at the start, so that no choice depends on how the work went."""
    seed: int

    def test(self, method: Method) -> Tested:
        choice = self.evident(method)
        if easy := self._without_limits(choice):
            return easy
        if choice and choice.method != "expected_cost" and self._split_pays():
            return self._on_split(choice)
        return self._on_all(*self.on_stand_ins(choice))

    def evident(self, method: Method) -> Choice | None:
        return evident(method, self.rows.tree, self.limits, lambda: self.stack)

    def on_stand_ins(self, choice: Choice | None) -> tuple[Choice, Frontier]:
        methods: Sequence[Search] = [choice.method] if choice else ["thresholds", "expected_cost"]
        budget, frontiers = self.budget.share(_SEARCH_TIME), {}
        for method in methods:
            stack = self.stack if method == "expected_cost" else None
            guide = stand_ins(self.rows, stack)
            frontiers[method] = Frontier(
                method, guide, self._evidence, self.limits, budget, seed=self.seed, stack=stack
            )
        margin = float(ndtri(self.confidence))
        choice = choice or by_prices(frontiers["thresholds"], frontiers["expected_cost"], margin)
        return choice, frontiers[choice.method]

    @cached_property
    def stack(self) -> Stack | None:
        """The stack for expected-cost points, if the rows give one and there is time to use it."""
        fitting, routing = stack_seconds(self.rows)
        if _STACK_FITS * fitting + _STACK_ROUTES * routing <= self.seconds:
            return checkable_stack(self.rows)
        if may_stack(self.rows):
            self.budget.cuts.add("stack")
        return None

    def explained(self, choice: Choice) -> Choice:
        """The choice, with a word on whatever there was no time for."""
        hints = [_HINTS[cut] for cut in sorted(self.budget.cuts)]
        return Choice(choice.method, " ".join([choice.reason, *hints]))

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.rows, self.objective, reweigh=self.reweigh)

    def _without_limits(self, choice: Choice | None) -> Tested | None:
        """The point that all the rows make best, if it meets the limits easily, in folds too."""
        rows, evidence, easily = self.rows, self._evidence, (1 - self.confidence) / _EASILY
        budget = self.budget.share(_SEARCH_TIME / 2)
        method = choice.method if choice else "expected_cost"

        def free(kind: Search, some: TuningRows) -> Point:
            stack = self.stack if kind == "expected_cost" else None
            return search(kind, some, self.objective, budget, seed=self.seed, stack=stack)

        point = free(method, rows)
        routed = route_unseen(rows, point)
        if evidence.check(routed, self.limits).p_value > easily:
            return None
        doubts = [_STACKED if stack_of(point) else _CALIBRATED]
        if choice is None or method != "expected_cost":
            per_node = method if choice else "thresholds"
            folded = route_folds(rows, lambda seen: free(per_node, seen))
            choice = choice or by_routes(evidence, self.objective, folded, routed)
            if choice.method == per_node:
                bounded = replace(budget, work=min(budget.work, _PROOF_WORK))
                point = fit(per_node, rows, self.objective, budget=bounded, seed=self.seed).point
                routed, doubts = folded, [_SEARCHED_ALL]
        checks = [evidence.check(each, self.limits) for each in (routed, route_unseen(rows, point))]
        if max(each.p_value for each in checks) > easily:
            return None
        return Tested(
            choice,
            Step(point, checks[0], easily),
            evidence,
            None,
            evidence.doubts(self.limits) + doubts,
        )

    def _on_all(self, choice: Choice, frontier: Frontier) -> Tested:
        risk = 1 - self.confidence
        step = walk(frontier, risk=risk, budget=self.budget)
        doubts = [*self._evidence.doubts(self.limits), _CALIBRATED]
        if len(self.limits) > 1 and not step.passed:
            # Between limits that pull apart, stand-ins can miss the gap. Aim again by the real
            # rows. Each limit is then fitted to them apart, so the limits must share the risk.
            shifts = flattery(frontier, step)
            again = walk(frontier, risk=risk / len(self.limits), budget=self.budget, shifts=shifts)
            if again.passed:
                step, doubts = again, [*doubts, _AIMED_AGAIN]
        if stack_of(step.point) is not None:
            return Tested(choice, step, self._evidence, None, [*doubts, _STACKED])
        return Tested(choice, step, self._evidence, np.arange(len(self.rows)), doubts)

    def _split_pays(self) -> bool:
        """Whether a split buys an exact claim, and leaves the search enough rows.

        A quarter of the rows is too few to aim between several limits.
        """
        if len(self.limits) > 1:
            return False
        thresholds = 0
        for node in self.rows.tree.nodes:
            gated = has_gate(node, may_reject=self.objective.may_reject)
            if gated and not node.two_way:
                return False  # This gate reads the calibration, which has seen every label.
            thresholds += node.outputs + gated
        harms = self._evidence.harms_allowed(self.limits[0])
        return harms >= _HARMS_A_THRESHOLD * thresholds and not self._evidence.doubts(self.limits)

    def _on_split(self, choice: Choice) -> Tested:
        searched = positions(self.rows, np.random.default_rng(self.seed)) <= _SEARCHED
        guide, held_out = self.rows.take(np.flatnonzero(searched)), np.flatnonzero(~searched)
        evidence = Evidence(self.rows.take(held_out), self.objective, reweigh=self.reweigh)
        budget = self.budget.share(_SEARCH_TIME)
        frontier = Frontier(choice.method, guide, evidence, self.limits, budget, seed=self.seed)
        step = walk(frontier, risk=1 - self.confidence, budget=self.budget)
        return Tested(choice, step, evidence, held_out, evidence.doubts(self.limits))


_HINTS = {
    "search": "The time_limit cut the search short. A longer one may lose less within the limits.",
    "stack": "A longer time_limit would leave room for a stack, which can lower the loss.",
}
_CALIBRATED = "the nodes' calibration, which shapes the point, was fitted to the same rows"
_AIMED_AGAIN = "the search took a second aim by these rows, at a higher confidence for each limit"
_STACKED = "the point's stack was checked by cross-validation"
_SEARCHED_ALL = "the point was tuned to all the rows, and checked by cross-validation"
