import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import binom, binomtest

from sortline.tuning.limits.bounds import Sample
from sortline.tuning.limits.simplex import cheapest_mixture


def sample_of(values, weights):
    return Sample(values, weights, weights**2, float(weights.max()))


@pytest.mark.parametrize(("rows", "wrong"), [(10, 0), (300, 1), (4000, 65), (50, 49), (7, 7)])
def test_rows_of_equal_weight_give_the_binomial_test(rows, wrong):
    sample = sample_of(1.0 * (np.arange(rows) < wrong), np.full(rows, 0.37))
    exact = binomtest(wrong, rows, alternative="less").proportion_ci(0.95).high
    assert sample.p_value(0.02) == pytest.approx(binom.cdf(wrong, rows, 0.02))
    assert sample.upper_bound(0.95) == pytest.approx(exact)


def test_one_percent_at_95_takes_299_flawless_rows():
    sample = sample_of(np.zeros(100), np.ones(100))
    assert np.ceil(100 * sample.growth_needed(0.01, 0.95)) == 299
    assert sample.growth_needed(0.0, 0.95) is None


@pytest.mark.parametrize(
    ("sizes", "priors", "rates"),
    [
        ((1000, 30), (0.5, 0.5), (0.0, 0.1)),
        ((1000, 30), (0.5, 0.5), (0.04, 0.0)),
        ((500, 500), (0.9, 0.1), (0.01, 0.3)),
        ((2000, 200), (0.7, 0.3), (0.02, 0.02)),
    ],
)
def test_a_limit_at_the_truth_passes_at_most_1_time_in_20_under_priors(sizes, priors, rates):
    """Summed over every pair of error counts, so that there is no chance in the test itself."""
    weights, passing = np.divide(priors, sizes), 0.0
    for first in range(int(binom.ppf(0.9999, sizes[0], rates[0])) + 1):
        for second in range(int(binom.ppf(0.9999, sizes[1], rates[1])) + 1):
            counts = np.array([np.subtract(sizes, (first, second)), (first, second)])
            sample = Sample(
                np.array([0.0, 1.0]), counts @ weights, counts @ weights**2, max(weights)
            )
            if sample.p_value(np.dot(priors, rates)) <= 0.05:
                passing += binom.pmf((first, second), sizes, rates).prod()
    assert passing <= 0.05


def test_the_bound_covers_a_skewed_mean_under_skewed_mass():
    rng = np.random.default_rng(0)
    draws = (sample_of(rng.beta(0.2, 1.8, 300), rng.lognormal(size=300)) for _ in range(1000))
    assert np.mean([sample.p_value(0.1) <= 0.05 for sample in draws]) <= 0.05


@pytest.mark.parametrize("seed", range(25))
def test_the_simplex_agrees_with_scipy(seed):
    rng = np.random.default_rng(seed)
    limits, columns = rng.integers(1, 6), rng.integers(1, 20)
    losses, excesses = rng.random(columns).round(1), rng.normal(size=(limits, columns)).round()
    found = cheapest_mixture(losses, excesses, 10.0)
    expected = linprog(
        np.append(losses, np.full(limits, 10.0)),
        A_ub=np.hstack([excesses, -np.eye(limits)]),
        b_ub=np.zeros(limits),
        A_eq=[np.append(np.ones(columns), np.zeros(limits))],
        b_eq=[1],
    ).fun
    primal = losses @ found.shares + 10 * np.maximum(excesses @ found.shares, 0).sum()
    dual = (losses + found.prices @ excesses).min()
    assert [found.value, primal, dual] == pytest.approx([expected] * 3, abs=1e-9)
