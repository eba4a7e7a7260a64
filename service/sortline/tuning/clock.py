"""A budget that remembers whether time changed what was done, so that the answer can say so."""

from dataclasses import dataclass, field, replace
from typing import Literal

from sortline.tuning.budget import Budget


@dataclass(frozen=True)
class Clock(Budget):
    cuts: set[Literal["search", "stack"]] = field(default_factory=set)
    """What there was too little time for. A clock and all its shares have the one set."""

    def share(self, fraction: float) -> "Clock":
        part = super().share(fraction)
        return replace(self, deadline=part.deadline, work=part.work)

    def stops(self) -> bool:
        """Whether the time is up. Ask only where that leaves work undone."""
        if late := not self.seconds_left:
            self.cuts.add("search")
        return late
