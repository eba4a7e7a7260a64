"""One try at meeting some limits: what it is given, and what it comes to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from sortline.arrays import Ints
from sortline.routing.points import Point
from sortline.routing.stack import Stack
from sortline.tuning.budget import Budget
from sortline.tuning.expected_cost.stacking import may_stack, stack_seconds
from sortline.tuning.limits.constraints import Constraint
from sortline.tuning.limits.evidence import Evidence, keeps_mix
from sortline.tuning.limits.frontier import Frontier
from sortline.tuning.limits.guarantee import Guarantee
from sortline.tuning.limits.unseen import checkable_stack
from sortline.tuning.methods import SearchMethod
from sortline.tuning.objective import Objective
from sortline.tuning.request import Method
from sortline.tuning.rows import TuningRows
from sortline.tuning.subsets import plain_sample

_MOST_ROWS = 30_000
_AMPLE_HARMS = 400
"""With room for this many harmful rows, a limit's margin is under a tenth of it."""
_STACK_FITS, _STACK_ROUTES = 3, 10
"""The least that a certificate with a stack takes."""


@dataclass(frozen=True)
class Limited:
    point: Point
    method: SearchMethod
    reason: str
    guarantee: Guarantee
    held_out: Ints | None
    """The rows that the limits were certified on, if the point has learnt none of their labels."""


@dataclass(frozen=True, kw_only=True)
class Task:
    all_rows: TuningRows
    objective: Objective
    limits: Sequence[Constraint]
    method: Method
    confidence: float
    budget: Budget
    seconds: float
    """What the budget had at the start, so that no choice depends on how the work went."""
    seed: int

    @property
    def rows(self) -> TuningRows:
        """Those that are searched and checked. More would buy next to nothing."""
        return self._sample[0]

    @property
    def indices(self) -> Ints:
        """Where each of `rows` is among `all_rows`."""
        return self._sample[1]

    @cached_property
    def evidence(self) -> Evidence:
        return self.evidence_of(self.rows)

    def evidence_of(self, rows: TuningRows) -> Evidence:
        return Evidence(rows, self.objective, reweigh=not keeps_mix(self.all_rows, self.objective))

    @cached_property
    def stack(self) -> Stack | None:
        """The stack for expected-cost points, if the rows give one and there is time to use it."""
        fitting, routing = stack_seconds(self.rows)
        if _STACK_FITS * fitting + _STACK_ROUTES * routing <= self.seconds:
            return checkable_stack(self.rows)
        if may_stack(self.rows):
            self.budget.skimped.add("stack")
        return None

    def stack_for(self, method: SearchMethod) -> Stack | None:
        return self.stack if method == "expected_cost" else None

    def frontier(
        self, method: SearchMethod, rows: TuningRows, evidence: Evidence, budget: Budget
    ) -> Frontier:
        stack = self.stack_for(method)
        return Frontier(method, rows, evidence, self.limits, budget, seed=self.seed, stack=stack)

    def again(self, limits: Sequence[Constraint], *, deadline: float) -> "Task":
        """A try at other limits, which has the same time unless `deadline` comes first."""
        deadline = min(Budget.of_seconds(self.seconds).deadline, deadline)
        return replace(self, limits=limits, budget=Budget(deadline, self.budget.work))

    @cached_property
    def _sample(self) -> tuple[TuningRows, Ints]:
        rows, doublings = self.all_rows, 0
        if len(rows) > _MOST_ROWS:
            alone = msgspec.structs.replace(rows, groups=None)
            evidence = Evidence(alone, self.objective, reweigh=True)
            harms = max(min(evidence.harms_allowed(each) for each in self.limits), 1.0)
            # Samples stay with the rows, so they come in few sizes.
            doublings = max(0, round(math.log2(len(rows) * _AMPLE_HARMS / harms / _MOST_ROWS)))
        return plain_sample(rows, _MOST_ROWS * 2**doublings)
