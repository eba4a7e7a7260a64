"""Which kind of point `auto` takes under limits."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sortline.routing.stack import Stack
from sortline.routing.tree import Tree
from sortline.tuning.limits.constraints import Constraint
from sortline.tuning.limits.evidence import Evidence
from sortline.tuning.limits.frontier import Frontier
from sortline.tuning.limits.unseen import Routed, route_unseen
from sortline.tuning.methods import Search
from sortline.tuning.objective import Objective
from sortline.tuning.request import Method

_CLEARLY = 1.0
"""In standard errors. A choice that chased smaller gains would favour lucky rows."""


class Choice(NamedTuple):
    method: Search
    reason: str


def evident(
    method: Method, tree: Tree, limits: Sequence[Constraint], stack: Callable[[], Stack | None]
) -> Choice | None:
    """The choice, where it takes no trial of the two kinds."""
    if method != "auto":
        return Choice(method, "The request asks for it.")
    if len(tree.nodes) == 1 and tree.nodes[0].two_way:
        reason = "With one two-way node, every expected-cost rule is a pair of thresholds too."
        return Choice("thresholds", reason)
    if tree.is_cascade and any(each.rate is None for each in limits):
        return Choice("thresholds", "A threshold on the first step sets a cascade's TVF directly.")
    if stack() is not None:
        reason = "The nodes' outputs say more together than apart, which only this kind can use."
        return Choice("expected_cost", reason)
    return None


def by_prices(thresholds: Frontier, expected: Frontier, margin: float) -> Choice:
    """Compare what each frontier, laid on stand-ins, gives on the real rows at this margin."""
    evidence = expected.evidence
    routed = [route_unseen(evidence.rows, each.at(margin)) for each in (thresholds, expected)]
    return by_routes(evidence, expected.priced_at(margin), *routed)


def by_routes(
    evidence: Evidence, objective: Objective, thresholds: Routed, expected: Routed
) -> Choice:
    """Thresholds only if they clearly lose less, by routes that the labels did not shape."""
    labels = evidence.rows.labels
    costs = [
        objective.costs[labels, each.outcomes] + objective.tvf_price * each.tvf
        for each in (thresholds, expected)
    ]
    savings = costs[1] - costs[0]
    saving = evidence.weights @ savings
    if saving > _CLEARLY * np.linalg.norm(evidence.weights * (savings - saving)):
        return Choice("thresholds", "With the limits priced in, it loses less than expected_cost.")
    reason = "With the limits priced in, thresholds do not clearly lose less than it does."
    return Choice("expected_cost", reason)
