"""The point that a model serves with at first."""

import numpy as np
import pytest
from msgspec.structs import replace

from sortline.routing.calibration import Calibration
from sortline.routing.per_node import PerNodePoint
from sortline.tuning.first_point import first_point, step_rule
from sortline.tuning.objective import Objective
from tests.trees import cascade_tree, fruit_tree, random_tree, simulated_rows
from tests.tuning.brute_force import every_point


def test_a_hierarchy_makes_the_fewest_errors():
    rows = simulated_rows(fruit_tree(), 200, np.random.default_rng(0), decimals=0)
    objective = Objective(costs=1 - np.eye(4, 5), priors=np.bincount(rows.labels) / 200)
    found = first_point(rows, validation_error=0.01, seed=0)
    assert found.loss == pytest.approx(every_point(rows, objective)[0].min())
    assert all(rule.gate is None for rule in found.point.nodes)


@pytest.mark.extended
def test_a_search_that_cannot_finish_gives_the_same_point_each_time():
    rng = np.random.default_rng(0)
    rows = simulated_rows(random_tree(rng, 26), 3000, rng, separation=0.7)
    found = first_point(rows, validation_error=0.01, seed=1)
    assert not found.proven_optimal
    assert found == first_point(rows, validation_error=0.01, seed=1)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("allowed", [0.0, 0.01, 0.05, 0.9])
def test_each_step_takes_the_lowest_level_that_keeps_the_error(classes, allowed):
    rows = simulated_rows(cascade_tree(classes), 300, np.random.default_rng(1), decimals=1)
    skewed = Calibration(np.full(classes, 1.3), np.linspace(0, 0.5, classes))
    nodes = tuple(replace(node, calibration=skewed) for node in rows.tree.nodes)
    rows = replace(rows, tree=replace(rows.tree, nodes=nodes))
    point = first_point(rows, validation_error=allowed, seed=0).point
    untuned = PerNodePoint.untuned(rows.tree)
    for step, (soft, shares) in enumerate(zip(rows.soft, rows.probabilities, strict=True)):
        own = untuned.nodes[step].choose(soft, shares)
        confidence = shares[np.arange(len(rows)), own]
        level = min(
            level
            for level in [*confidence, 2]
            if np.mean((own != rows.labels) & (confidence >= level)) <= allowed
        )
        expected = np.where(confidence >= level, own, classes)
        assert (point.nodes[step].choose(soft, shares) == expected).all()


def test_a_step_with_a_flat_calibration_is_gated_by_its_scores():
    rows = simulated_rows(cascade_tree(2), 300, np.random.default_rng(1))
    flat = replace(rows.tree.nodes[0], calibration=Calibration(np.zeros(2), np.zeros(2)))
    chosen = step_rule(flat, rows.soft[0], rows.labels, 0.01).choose(rows.soft[0], rows.soft[0])
    assert (chosen == 1 - rows.labels).sum() == 3
    assert (chosen == 2).mean() < 0.5
