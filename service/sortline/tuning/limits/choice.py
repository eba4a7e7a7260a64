"""Which kind of point `auto` takes under limits."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from sortline.tuning.limits.evidence import Evidence
from sortline.tuning.limits.frontier import Frontier
from sortline.tuning.limits.stand_ins import stand_ins
from sortline.tuning.limits.task import Task
from sortline.tuning.limits.unseen import Routed, route_unseen
from sortline.tuning.methods import KINDS, SearchMethod
from sortline.tuning.objective import Objective

SEARCH_TIME = 0.5
"""The share of a budget that goes to laying a frontier. The rest is for checking its points."""
_CLEARLY = 1.0
"""In standard errors. A choice that chased smaller gains would favour lucky rows."""
_HINTS = {
    "search": "The time_limit cut the search short. A longer one may lose less within the limits.",
    "stack": "A longer time_limit would leave room for a stack, which can lower the loss.",
}


class Choice(NamedTuple):
    method: SearchMethod
    reason: str

    def explained(self, task: Task) -> "Choice":
        """With a word on whatever there was no time for."""
        hints = [_HINTS[each] for each in sorted(task.budget.skimped)]
        return Choice(self.method, " ".join([self.reason, *hints]))


def evident(task: Task) -> Choice | None:
    """The choice, where it takes no trial of the two kinds."""
    tree = task.rows.tree
    if task.method != "auto":
        return Choice(task.method, "The request names this method.")
    if len(tree.nodes) == 1 and tree.nodes[0].two_way:
        reason = "With one two-way node, every expected-cost rule is a pair of thresholds too."
        return Choice("thresholds", reason)
    if task.stack is not None:
        reason = "The nodes' outputs say more together than apart, which only this kind can use."
        return Choice("expected_cost", reason)
    return None


def on_stand_ins(task: Task, choice: Choice | None) -> tuple[Choice, Frontier]:
    """The chosen kind's frontier, laid on stand-ins. Without a choice, both kinds' are laid, and
    compared by what they give on the real rows."""
    budget, evidence = task.budget.share(SEARCH_TIME), task.evidence
    frontiers = {
        kind: task.frontier(kind, stand_ins(task.rows, task.stack_for(kind)), evidence, budget)
        for kind in ([choice.method] if choice else KINDS)
    }
    if choice is None:
        margin = float(ndtri(task.confidence))
        routed = [route_unseen(task.rows, each.at(margin)) for each in frontiers.values()]
        choice = by_routes(evidence, frontiers["expected_cost"].priced_at(margin), *routed)
    return choice, frontiers[choice.method]


def by_routes(
    evidence: Evidence, objective: Objective, thresholds: Routed, expected: Routed
) -> Choice:
    """Thresholds only if they clearly lose less, by routes that the labels did not shape."""
    costs = [objective.row_costs(evidence.rows.labels, each) for each in (thresholds, expected)]
    savings = costs[1] - costs[0]
    saving = evidence.weights @ savings
    if saving > _CLEARLY * np.linalg.norm(evidence.weights * (savings - saving)):
        return Choice("thresholds", "With the limits priced in, it loses less than expected_cost.")
    reason = "With the limits priced in, thresholds do not clearly lose less than it does."
    return Choice("expected_cost", reason)
