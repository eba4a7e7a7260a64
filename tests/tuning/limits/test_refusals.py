"""What refusals, curves and hurried answers tell the user, on the demo's models."""

import itertools
import time

import numpy as np
import pytest

from sortline.errors import UnmetLimit
from sortline.training.demo import demo_models
from sortline.training.train import train
from sortline.tuning import curves
from sortline.tuning.goal import resolve
from sortline.tuning.limits.bounds import Sample
from sortline.tuning.limits.constraints import constraints
from sortline.tuning.limits.on_rows import OnRows
from sortline.tuning.limits.refusal import uncertified, with_rows_needed
from sortline.tuning.limits.task import Task
from sortline.tuning.request import TuningRequest
from sortline.tuning.tune import tune


@pytest.fixture(scope="module")
def demo():
    return {name: train(spec, data)[1] for name, data, spec in demo_models()}


def pure(rows, of, least, **fields):
    limits = [{"measure": "purity", "of": of, "min": least}]
    return tune(rows, TuningRequest(**{"limits": limits, "time_limit": 60} | fields)).summary


def refused(*arguments, **fields):
    with pytest.raises(UnmetLimit) as caught:
        pure(*arguments, **fields)
    return caught.value


@pytest.mark.parametrize(
    ("model", "of", "asked", "fields"),
    [
        ("fruit", "apple", 0.995, {}),
        ("fruit", "apple", 1, {}),
        ("breast-cancer", "benign", 0.999, {"reject_cost": 0.3}),
        ("breast-cancer", "malignant", 0.999, {"reject_cost": 0.3}),
    ],
)
def test_the_best_reachable_value_is_high_and_is_granted(demo, model, of, asked, fields):
    refusal = refused(demo[model], of, asked, **fields)
    best = refusal.best_reachable
    assert 0.95 <= best < asked
    assert f"is {best:g}." in str(refusal)
    assert pure(demo[model], of, best, **fields).guarantee.limits[0].bound >= best


def test_a_limit_that_is_met_late_is_not_called_out_of_reach(demo, monkeypatch):
    monkeypatch.setattr(OnRows, "meet", lambda *_: None)
    assert pure(demo["fruit"], "apple", 0.95, confidence=None).guarantee.limits[0].measured >= 0.95


def test_too_few_rows_are_counted_even_if_no_point_meets_the_limit(demo):
    limits = [{"measure": "error", "max": 0.0001}]
    with pytest.raises(UnmetLimit, match="it takes 29956 rows") as caught:
        tune(demo["fruit"], TuningRequest(limits=limits, time_limit=60))
    assert caught.value.rows_needed == np.ceil(np.log(0.05) / np.log(0.9999))


@pytest.mark.parametrize("confidence", [None, 0.95])
@pytest.mark.parametrize("method", ["thresholds", "expected_cost"])
def test_the_reason_says_when_time_ran_out(demo, method, confidence):
    fields = {"method": method, "confidence": confidence, "reject_cost": 0.3}
    assert "cut the search" in pure(demo["fruit"], "apple", 0.95, time_limit=1e-6, **fields).reason
    assert "time_limit" not in pure(demo["fruit"], "apple", 0.95, **fields).reason


def test_a_certified_curve_has_its_pure_half(demo):
    request = curves.CurveRequest(
        kind="purity_yield", of="apple", confidence=0.95, points=6, time_limit=60
    )
    found = curves.curve(demo["fruit"], request)
    assert found.points[0].y > 0.95
    assert found.points[-1].x > 0.97
    assert not found.notes


def test_a_curve_ends_within_its_multiple_of_the_time_limit(demo, monkeypatch):
    tunings, clock = itertools.count(1), [0.0]

    def slowly(*arguments, **options):
        try:
            return tune(*arguments, **options)
        finally:
            clock[0] = 60.0 * next(tunings)

    real = time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: real() + clock[0])
    monkeypatch.setattr(curves, "tune", slowly)
    request = curves.CurveRequest(kind="purity_yield", of="apple", points=50, time_limit=60)
    found = curves.curve(demo["fruit"], request)
    assert clock[0] <= 10 * 60
    assert len(found.points) > 2
    assert "time_limit" in found.notes[0]


def test_a_nearly_empty_lane_gives_no_figures(demo):
    request = TuningRequest(limits=[{"measure": "purity", "of": "apple", "min": 0.95}])
    (limit,) = constraints(resolve(request, demo["fruit"]), demo["fruit"])
    one, full = (Sample(np.zeros(1), np.array([n]), np.array([n]), 1.0) for n in (1.0, 300.0))
    refusal = uncertified(limit, one, full, confidence=0.95, rows=900, method="expected_cost")
    error = with_rows_needed(refusal, one, full, risk=0.05, rows=900).error(None, certified=True)
    assert error.rows_needed is None
    assert "almost no rows" in str(error)
    assert '"method": "thresholds"' in str(error)


@pytest.mark.parametrize("confidence", [None, 0.95])
def test_a_late_refusal_asks_again_at_most_once_and_is_not_absurd(demo, monkeypatch, confidence):
    retries, real = [], Task.again
    monkeypatch.setattr(
        Task, "again", lambda *given, **more: retries.append(1) or real(*given, **more)
    )
    limits = [{"measure": "error", "max": 0.03}, {"measure": "reject", "max": 0.001}]
    request = TuningRequest(limits=limits, reject_cost=0.3, confidence=confidence, time_limit=1e-6)
    with pytest.raises(UnmetLimit, match="found within time_limit") as caught:
        tune(demo["fruit"], request)
    assert len(retries) <= 1
    assert caught.value.best_reachable < 0.9
