"""How long a search may take, and how much of that it has used."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal


@dataclass(frozen=True)
class Budget:
    """When a search must stop: at a `time.perf_counter` reading, or after an amount of work.

    `work` counts rows handled, so a search that is bounded by work alone is repeatable.
    """

    deadline: float = math.inf
    work: float = math.inf
    skimped: set[Literal["search", "stack"]] = field(default_factory=set)
    """What there was too little time for, so that the answer can say so. A budget and all its
    shares have the one set."""

    @classmethod
    def of_seconds(cls, seconds: float) -> "Budget":
        return cls(deadline=time.perf_counter() + seconds)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.deadline - time.perf_counter())

    def share(self, fraction: float) -> "Budget":
        """A fraction of what is left."""
        deadline = time.perf_counter() + fraction * self.seconds_left
        return replace(self, deadline=deadline, work=fraction * self.work)

    def stops(self) -> bool:
        """Whether the time is up. Ask only where that leaves work undone."""
        if late := not self.seconds_left:
            self.skimped.add("search")
        return late


class Effort:
    """What one search has used of its budget."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.work = 0
        self.evaluations = 0

    @property
    def spent(self) -> bool:
        return self.work >= self.budget.work or time.perf_counter() >= self.budget.deadline

    @contextmanager
    def limited(self, fraction: float = 1.0, *, work: float = math.inf) -> Iterator[None]:
        """Hold one stage to a fraction of what is left, and to an amount of work."""
        whole = self.budget
        left = Budget(whole.deadline, whole.work - self.work).share(fraction)
        self.budget = Budget(left.deadline, self.work + min(left.work, work))
        try:
            yield
        finally:
            self.budget = whole
