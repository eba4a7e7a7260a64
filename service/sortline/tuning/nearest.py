"""The strictest bound at which a refused request is granted, found by asking again.

The search depends on the bound, so what one point shows says little of another request's fate.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sortline.tuning.constraints import Constraint
from sortline.tuning.search import Budget

_TRIES = 8
_CLOSE = 1.02
"""The ratio of a granted harm to a refused one at which the search ends."""
_LEAST_HARM = 1e-6
_DECIMALS = 4

Grants = Callable[[Sequence[Constraint]], bool]


class Nearest(NamedTuple):
    bound: float
    alone: bool
    """Whether the other limits had to be left out, because no bound would do beside them."""


def nearest(
    blamed: Constraint,
    limits: Sequence[Constraint],
    grants: Grants,
    *,
    floor: float,
    likely: float | None,
    budget: Budget,
) -> Nearest | None:
    """No harm below `floor` is tried, and a `likely` bound is tried first. The budget ends the
    search only once some bound has been granted."""

    def granted(bound: float) -> bool:
        return grants([blamed.moved_to(bound) if each is blamed else each for each in limits])

    if likely is not None and granted(likely):
        return Nearest(likely, alone=False)
    low, high, best = max(floor, blamed.allowed, _LEAST_HARM), 1.0, None
    if len(limits) > 1 and not granted(best := blamed.measure(high)):
        found = nearest(blamed, [blamed], grants, floor=0.0, likely=None, budget=budget)
        return found and found._replace(alone=True)
    for _ in range(_TRIES):
        if high < _CLOSE * low or (best is not None and not budget.seconds_left):
            break
        middle = math.sqrt(low * high)
        if granted(bound := _short(blamed, middle)):
            high, best = middle, bound
        else:
            low = middle
    if best is None and granted(blamed.measure(1.0)):
        best = blamed.measure(1.0)
    return None if best is None else Nearest(best, alone=False)


def _short(limit: Constraint, harm: float) -> float:
    """The bound in few digits, so that the one that was tried is the one that a user types."""
    decimals = max(_DECIMALS, 1 - math.floor(math.log10(harm)))
    return round(limit.measure(harm), 2 if limit.rate is None else decimals)
