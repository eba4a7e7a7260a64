"""The kinds of operating point. Each can `check` that it fits a tree, and `route` rows down it."""

from sortline.routing.per_node import PerNodePoint

Point = PerNodePoint
