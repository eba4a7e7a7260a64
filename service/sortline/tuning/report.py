"""How an operating point did on labelled rows."""

import numpy as np
from pydantic import Field
from typing_extensions import TypeAliasType

from sortline.arrays import Floats, Ints
from sortline.routing.routes import Routes, reduction_percent
from sortline.routing.tree import Tree
from sortline.schema import Answer
from sortline.tuning.goal import Names
from sortline.tuning.measures import Rate, mean_tvf, rate, tabulate
from sortline.tuning.objective import Objective


class Rates(Answer):
    """Fractions of 1: the cascade paper's Eq. 1 to 3."""

    recognition: float
    error: float
    reject: float
    reliability: float | None
    """Right ÷ not rejected; `null` when every row is rejected."""


class Confusion(Answer):
    """Rows counted by true class (down) and decision (across)."""

    classes: list[str]
    counts: list[list[int]]
    rejected: list[int]


class Quality(Answer):
    """What a class or lane receives. A share of nothing is `null`."""

    purity: float | None
    yield_: float | None = Field(alias="yield")
    share: float
    """The part of the feed that is sent here."""


Qualities = TypeAliasType("Qualities", dict[str, Quality])


class FeedMeasures(Rates):
    """The measures under the point's priors and the rows' mass, which is what limits bound.

    With lanes, a decision counts as right here when it lies in the lane of the row's class.
    """

    mean_tvf: float
    classes: Qualities
    lanes: Qualities | None


class NodeUse(Answer):
    rows: int
    tvf: int


NodeUses = TypeAliasType("NodeUses", dict[str, NodeUse])
StepRates = TypeAliasType("StepRates", dict[str, Rates | None])


class Report(Rates):
    """The rates and `mean_tvf` count rows; `loss` and `feed` use the point's priors."""

    loss: float
    """The mean cost of a row, with rejects and the price of TVF."""
    rows: int
    mean_tvf: float
    reduction_percent: float
    """TVF saved against the baseline: the cascade paper's Eq. 8."""
    confusion: Confusion
    feed: FeedMeasures
    nodes: NodeUses
    steps: StepRates | None
    """For a cascade: each step's rates over the rows that reach it, or `null` if none does."""


def report(
    tree: Tree,
    objective: Objective,
    names: Names,
    labels: Ints,
    mass: Floats | None,
    routes: Routes,
) -> Report:
    classes = len(tree.classes)
    counts = tabulate(labels, routes.outcomes, None, classes)
    weights = objective.row_weights(labels, mass)
    feed = tabulate(labels, routes.outcomes, weights, classes)
    visited = {visit.node: visit.rows for visit in routes.visits}
    reached = [visited.get(index, labels[:0]) for index in range(len(tree.nodes))]
    tvf_a_row = float(routes.tvf.mean())
    by_class = Names(tree.classes, None)
    return Report(
        **rates(counts, by_class).model_dump(),
        loss=objective.loss(labels, mass, routes),
        rows=len(labels),
        mean_tvf=tvf_a_row,
        reduction_percent=reduction_percent(tvf_a_row, tree.baseline_tvf),
        confusion=Confusion(
            classes=list(tree.classes),
            counts=counts[:, :-1].astype(int).tolist(),
            rejected=counts[:, -1].astype(int).tolist(),
        ),
        feed=FeedMeasures(
            **rates(feed, names).model_dump(),
            mean_tvf=mean_tvf(weights, routes.tvf),
            classes=_qualities(feed, by_class, tree.classes),
            # Classes are unnamed here, so that a lane may share its name with one.
            lanes=_qualities(feed, Names(("",) * classes, names.lanes), names.lanes.names)
            if names.lanes
            else None,
        ),
        nodes={
            node.name: NodeUse(rows=len(rows), tvf=len(rows) * node.tvf)
            for node, rows in zip(tree.nodes, reached, strict=True)
        },
        steps=_steps(tree, by_class, labels, routes, reached) if tree.is_cascade else None,
    )


def rates(table: Floats, names: Names) -> Rates:
    """From weights by (true class, outcome)."""
    error, reliability = rate("error", names), rate("reliability", names)
    return Rates(
        recognition=Rate(reliability.hits, error.among).of(table) or 0.0,
        error=error.of(table) or 0.0,
        reject=rate("reject", names).of(table) or 0.0,
        reliability=reliability.of(table),
    )


def _qualities(feed: Floats, names: Names, subjects: tuple[str, ...]) -> Qualities:
    return {
        name: Quality(
            purity=rate("purity", names, name).of(feed),
            yield_=rate("yield", names, name).of(feed),
            share=float(feed[:, names.outcomes(name, "of")].sum()),
        )
        for name in subjects
    }


def _steps(
    tree: Tree, names: Names, labels: Ints, routes: Routes, reached: list[Ints]
) -> StepRates:
    steps: StepRates = {}
    for index, (node, rows) in enumerate(zip(tree.nodes, reached, strict=True)):
        outcomes = np.where(routes.decided_by[rows] == index, routes.outcomes[rows], tree.reject)
        table = tabulate(labels[rows], outcomes, None, len(tree.classes))
        steps[node.name] = rates(table, names) if len(rows) else None
    return steps
