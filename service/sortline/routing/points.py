"""The kinds of operating point. Each can `check` that it fits a tree, and `route` rows down it."""

from sortline.routing.expected_cost import ExpectedCostPoint
from sortline.routing.per_node import PerNodePoint
from sortline.routing.stack import Stack

Point = PerNodePoint | ExpectedCostPoint


def stack_of(point: Point) -> Stack | None:
    return point.stack if isinstance(point, ExpectedCostPoint) else None
