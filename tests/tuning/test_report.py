import numpy as np
import pytest

from sortline.routing.per_node import NodePoint, PerNodePoint
from sortline.tuning.goal import resolve
from sortline.tuning.report import report
from sortline.tuning.request import TuningRequest
from tests.trees import cascade_tree, fruit_tree, simulated_rows
from tests.tuning.by_hand import measured, records, with_mass

POINT = PerNodePoint((NodePoint(), NodePoint(threshold=1.0, gate=-0.5), NodePoint(gate=-1.0)))
LANES = {"round": ["apple", "lemon"], "banana": ["banana"], "bin": ["outlier", None]}
PRIORS = {"apple": 5, "banana": 0, "lemon": 2, "outlier": 1}


def reported(rows, point, request):
    goal = resolve(TuningRequest(**request), rows)
    return report(rows.tree, goal.objective, goal.names, rows.labels, rows.mass, rows.route(point))


@pytest.mark.parametrize("mass", [False, True])
@pytest.mark.parametrize("priors", [None, PRIORS])
@pytest.mark.parametrize("lanes", [None, LANES])
def test_the_feed_agrees_with_a_count_row_by_row(mass, priors, lanes):
    rng = np.random.default_rng(0)
    rows = simulated_rows(fruit_tree(), 200, rng)
    rows = with_mass(rows, rng) if mass else rows
    request = {"priors": priors, "lanes": lanes}
    feed = reported(rows, POINT, request).feed

    def by_hand(measure, **names):
        return pytest.approx(measured(rows, POINT, request, {"measure": measure, **names}))

    assert feed.error == by_hand("error")
    assert feed.reject == by_hand("reject")
    assert feed.reliability == by_hand("reliability")
    assert feed.mean_tvf == by_hand("tvf")
    assert feed.recognition + feed.error + feed.reject == pytest.approx(1)
    for name, quality in (feed.classes | (feed.lanes or {})).items():
        assert quality.purity == by_hand("purity", of=name)
        assert quality.yield_ == by_hand("yield", of=name)
    assert lanes is None or sum(each.share for each in feed.lanes.values()) == pytest.approx(1)


def test_the_loss_is_eq_1_with_gains_rejects_tvf_and_mass():
    rng = np.random.default_rng(1)
    rows = with_mass(simulated_rows(fruit_tree(), 200, rng), rng)
    costs = {"apple": {"apple": 3, "lemon": 4}, "lemon": {"banana": -0.5}}
    rejects = {"apple": 0.1, "banana": 0.2, "lemon": 0.3, "outlier": 0.0}
    request = {"costs": costs, "diagonal": "gain", "reject_cost": rejects, "priors": PRIORS}
    loss = 0.0
    for true, decision, tvf, share in records(rows, POINT, request):
        cost = costs.get(true, {}).get(decision, true != decision)
        cost = rejects[true] if decision is None else -cost if true == decision else cost
        loss += share * (cost + 0.01 * tvf)
    assert reported(rows, POINT, request | {"tvf_price": 0.01}).loss == pytest.approx(loss)


def test_the_plain_rates_count_rows_by_class_whatever_the_priors_and_lanes():
    rows = simulated_rows(fruit_tree(), 200, np.random.default_rng(2))
    outcomes = rows.route(POINT).outcomes
    found = reported(rows, POINT, {"priors": PRIORS, "lanes": LANES})
    assert found.recognition == pytest.approx(np.mean(outcomes == rows.labels))
    assert found.reject == pytest.approx(np.mean(outcomes == 4))
    assert found.confusion.counts[0][2] == np.sum((rows.labels == 0) & (outcomes == 2))
    assert found.confusion.rejected[1] == np.sum((rows.labels == 1) & (outcomes == 4))


def test_a_cascades_steps_are_measured_on_the_rows_that_reach_them():
    rows = simulated_rows(cascade_tree(2), 300, np.random.default_rng(3))
    point = PerNodePoint((NodePoint(threshold=1.0, gate=-1.0), NodePoint()))
    first, second = (soft[:, 0] for soft in rows.soft)
    passed_on = np.abs(first) < 1
    found = reported(rows, point, {"reject_cost": 1})
    assert found.steps["first"].reject == pytest.approx(passed_on.mean())
    assert found.steps["second"].error == pytest.approx(
        ((second >= 0) != rows.labels)[passed_on].mean()
    )
    assert found.reduction_percent == pytest.approx(100 * (1 - (4 + 40 * passed_on.mean()) / 40))
