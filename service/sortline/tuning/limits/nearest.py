"""The strictest bound at which a refused request is granted, found by asking again.

The search depends on the bound, so what one point shows says little of another request's fate.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sortline.tuning.budget import Budget
from sortline.tuning.limits.constraints import Constraint

_TRIES = 8
_CLOSE = 1.02
"""The ratio of a granted harm to a refused one at which the search ends."""
_LEAST_HARM = 1e-6
_DECIMALS = 4

Grants = Callable[[Sequence[Constraint]], dict[int, float] | None]
"""The bound that the granted point reaches under each limit, by position; `None` if refused."""


class Nearest(NamedTuple):
    bound: float
    alone: bool = False
    """Whether the other limits had to be left out, because no bound would do beside them."""
    hurried: bool = False
    """Whether time ran out, so that a point has reached the bound but it was never asked for."""


def nearest(
    blamed: Constraint,
    limits: Sequence[Constraint],
    grants: Grants,
    *,
    floor: float,
    likely: float | None,
    reached: float | None,
    budget: Budget,
) -> Nearest | None:
    """No harm below `floor` is tried, and a `likely` bound is tried first. Some point is known to
    reach `reached`. The budget ends the search only once some bound has been reached."""
    bounds = [] if reached is None else [reached]

    def granted(bound: float) -> bool:
        found = grants([blamed.moved_to(bound) if each is blamed else each for each in limits])
        bounds.extend([found[blamed.position]] if found else [])
        return found is not None

    def late() -> bool:
        return bool(bounds) and not budget.seconds_left

    if likely is not None and not late() and granted(likely):
        return Nearest(likely)
    low, high, best = max(floor, blamed.allowed, _LEAST_HARM), 1.0, None
    if len(limits) > 1 and not late() and not granted(best := blamed.measure(high)) and not late():
        found = nearest(
            blamed, [blamed], grants, floor=0.0, likely=None, reached=None, budget=budget
        )
        return found and found._replace(alone=True)
    for _ in range(_TRIES):
        if high < _CLOSE * low or not budget.seconds_left:
            break
        middle = math.sqrt(low * high)
        if granted(bound := _short(blamed, middle)):
            high, best = middle, bound
        else:
            low = middle
    if best is None and not late() and granted(blamed.measure(1.0)):
        best = blamed.measure(1.0)
    if late():
        strictest, outward = (min, math.ceil) if blamed.is_upper else (max, math.floor)
        return Nearest(outward(strictest(bounds) * 10**_DECIMALS) / 10**_DECIMALS, hurried=True)
    return None if best is None else Nearest(best)


def _short(limit: Constraint, harm: float) -> float:
    """The bound in few digits, so that the one that was tried is the one that a user types."""
    decimals = max(_DECIMALS, 1 - math.floor(math.log10(harm)))
    return round(limit.measure(harm), 2 if limit.rate is None else decimals)
