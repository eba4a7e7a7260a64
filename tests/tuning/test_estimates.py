import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel

from benchmarks.estimates import SETTINGS, coverage
from sortline.routing.routes import Routes
from sortline.tuning.estimate import difference, estimate
from sortline.tuning.objective import Objective

EQUAL = Objective(costs=np.array([[0.0, 1, 1], [1, 0, 1]]), priors=np.array([0.5, 0.5]))


@pytest.mark.parametrize("errors", [0, 1, 5, 60])
def test_an_error_rate_gets_about_the_exact_binomial_interval(errors):
    labels = np.arange(1000) % 2
    found = estimate(labels, None, EQUAL, (np.arange(1000) < errors).astype(float))
    exact = binomtest(errors, 1000).proportion_ci(0.95)
    assert found.loss == pytest.approx(errors / 1000)
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), rel=0.03, abs=1e-9)


def test_intervals_cover_under_priors_mass_profit_and_dear_rare_errors():
    rng = np.random.default_rng(0)
    goal = Objective(costs=np.array([[-2.0, 1, 0], [40, -1, 0]]), priors=np.array([0.7, 0.3]))
    wrong = np.array([0.1, 0.01])
    truth = 0.7 * (-2 + 3 * 0.1) + 0.3 * (-1 + 41 * 0.01)
    covered = 0
    for _ in range(400):
        labels = rng.integers(2, size=800)
        costs = goal.costs[labels, labels ^ (rng.random(800) < wrong[labels])]
        found = estimate(labels, rng.uniform(0.5, 2, 800), goal, costs)
        covered += found.low <= truth <= found.high
    assert 0.93 <= covered / 400 <= 0.995


def test_a_difference_agrees_with_the_paired_t_test():
    rng = np.random.default_rng(1)
    labels, first, second = np.arange(2000) % 2, Routes(2000), Routes(2000)
    first.outcomes[:] = labels ^ (rng.random(2000) < 0.1)
    second.outcomes[:] = first.outcomes ^ (rng.random(2000) < 0.05)
    found = difference(labels, None, EQUAL, first, second)
    costs = (EQUAL.row_costs(labels, each) for each in (first, second))
    assert (found.low, found.high) == pytest.approx(
        ttest_rel(*costs).confidence_interval(), abs=1e-4
    )
    same = difference(labels, None, EQUAL, first, first)
    assert (same.low, same.loss, same.high) == (0, 0, 0)


@pytest.mark.extended
@pytest.mark.parametrize("method", ["thresholds", "expected_cost"])
def test_tuned_points_are_covered_about_as_often_as_stated(method):
    assert coverage(SETTINGS[0], method, 100, np.random.default_rng(0))[0] >= 0.88
