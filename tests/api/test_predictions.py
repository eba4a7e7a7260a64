import gzip

import numpy as np
import pytest

from tests.api.lines import predict, supplied, train, tune, upload
from tests.servers import ok, problem


@pytest.fixture(scope="module")
def path(server):
    """`s` above 0 means c; below, `t` above 0 means b, and otherwise a."""
    table = (["s", "t"], [[-1, -1], [-1, 1], [1, 1]] * 5, ["a", "b", "c"] * 5)
    upload(server.http, "signs", table)
    train(
        server.http,
        "signs",
        hierarchy=supplied("top", "s", [supplied("low", "t", ["a", "b"]), "c"]),
    )
    return "/v1/models/signs"


def test_each_row_is_charged_for_the_nodes_that_it_visits(http, path):
    served = predict(http, path, [[-2, -2], [-2, 2], [2, 2]], explain=True)
    assert served["decisions"] == ["a", "b", "c"]
    assert (served["decided_by"], served["tvf"]) == (["low", "low", "top"], [2, 2, 1])
    assert served["accounting"] == {
        "tvf": 5,
        "baseline_tvf": 6,
        "reduction_percent": pytest.approx(100 / 6),
        "nodes": {"top": {"rows": 3, "tvf": 3}, "low": {"rows": 2, "tvf": 2}},
    }
    assert [each["soft_outputs"] for each in served["explanations"]] == [
        {"top": [-2], "low": [-2]},
        {"top": [-2], "low": [2]},
        {"top": [2]},
    ]


def test_a_bad_value_fails_its_row_alone_and_only_where_it_is_needed(http, path):
    body = '{"rows": [[2, null], [-2, NaN], [Infinity, 1], [-2, -1e999], [-1e308, 1e308]]}'
    served = ok(http.post(f"{path}/predict", content=body))
    assert served["decisions"] == ["c", None, None, None, "b"]
    assert served["reasons"] == [None, "bad_input", "bad_input", "bad_input", None]
    assert served["tvf"] == [1, 1, 0, 1, 2]


@pytest.mark.parametrize(
    "request_",
    [
        {"rows": [["id-1", 2, -2], ["id-2", -2, 2]], "columns": ["id", "t", "s"]},
        {"rows": [{"t": 2, "s": -2, "id": "x"}, {"s": 2, "t": -2}]},
    ],
)
def test_columns_are_found_by_name_and_others_ignored(http, path, request_):
    assert ok(http.post(f"{path}/predict", json=request_))["decisions"] == ["b", "c"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ('{"rows": [[1, 2], [1]]}', "rows.1"),
        ('{"rows": [[1, 2, 3], [1]]}', "rows.0"),
        ('{"rows": [[1, "2"]]}', "'t'"),
        ('{"rows": [[true, 2]]}', "'s'"),
        ('{"rows": [{"s": 1}]}', "'t'"),
        ('{"rows": [[1, 2], {"s": 1, "t": 2}]}', "rows"),
        ('{"rows": [{"s": 1, "t": 2}, [1, 2]]}', "rows"),
        ('{"rows": [[1, 2, 3]], "columns": ["s", "t", "t"]}', "'t'"),
        ('{"rows": [[1]], "columns": ["s", "t"]}', "rows.0"),
        ('{"rows": [1, 2]}', "rows"),
        ('{"rows": [[1, 2]], "explian": true}', "Did you mean 'explain'"),
        ('{"rows": [[1, 2]], "deadline_ms": NaN}', "deadline_ms"),
        ('{"rows": [[1, 2]]', "not valid JSON"),
        ("[]", "object"),
        (f'{{"rows": [[1, {10**400}]]}}', "rows"),
    ],
)
def test_a_malformed_request_names_its_cause(http, path, body, named):
    assert named in problem(http.post(f"{path}/predict", content=body))


def test_an_unknown_model_gets_the_nearest_name(http, path):
    assert "Did you mean 'fruit'" in problem(
        http.post("/v1/models/friut/predict", json={"rows": []}), 404
    )


def test_large_compressed_and_timed_batches_agree_with_small_ones(http):
    rows = np.random.default_rng(0).uniform(20, 140, (4000, 2)).tolist()
    whole = predict(http, "/v1/models/fruit", rows)
    assert predict(http, "/v1/models/fruit", rows[:3])["confidences"] == whole["confidences"][:3]
    assert predict(http, "/v1/models/fruit", rows, deadline_ms=600_000) == whole
    packed = gzip.compress(f'{{"rows": {rows}}}'.encode())
    headers = {"Content-Encoding": "gzip"}
    assert ok(http.post("/v1/models/fruit/predict", content=packed, headers=headers)) == whole


@pytest.mark.parametrize("last", [[1], [1, 2, 3], [[1, 2], []], [1, True], [1, "2"], 3])
def test_one_malformed_row_among_thousands_is_refused(http, path, last):
    rows = [[0.123456, 0.654321]] * 2000
    assert "rows" in problem(http.post(f"{path}/predict", json={"rows": [*rows, last]}))
    tensor = {"name": "features", "shape": [2001, 2], "datatype": "FP64", "data": [*rows, last]}
    assert http.post("/v2/models/signs/infer", json={"inputs": [tensor]}).status_code == 422


def test_a_large_batch_reads_as_a_small_one_does(http, path):
    rows = np.random.default_rng(0).normal(size=(2000, 3)) * 10.0 ** np.arange(-9, 10, 9)
    served = predict(http, path, rows, columns=["t", "unused", "s"], explain=True)
    assert [each["soft_outputs"]["top"] for each in served["explanations"]] == rows[:, 2:].tolist()
    with_null = {"rows": [*rows[:, [2, 0]].tolist(), [None, 1]]}
    assert ok(http.post(f"{path}/predict", json=with_null))["decisions"][:-1] == served["decisions"]
    assert "rows.0" in problem(http.post(f"{path}/predict", json={"rows": rows.tolist()}))
    assert "rows" in problem(http.post(f"{path}/predict", json={"rows": rows.ravel().tolist()}))


def test_rows_past_the_deadline_are_null_and_free(http, path):
    served = predict(http, path, [[1, 1], [-1, 1]], deadline_ms=0)
    assert (served["decisions"], served["reasons"]) == ([None, None], ["deadline", "deadline"])
    assert served["accounting"]["tvf"] == 0


def test_predictions_carry_the_lane_and_failed_rows_take_that_of_rejects(http, path):
    point = tune(http, path, lanes={"keep": ["a", "b"], "waste": ["c", None]})["id"]
    body = {"rows": [[-2, 2], [2, 2], [None, 0]], "operating_point": point}
    assert ok(http.post(f"{path}/predict", json=body))["lanes"] == ["keep", "waste", "waste"]
    assert "lanes" not in predict(http, path, [[1, 1]])


def test_a_cascade_is_accounted_against_its_pool_on_every_row(http):
    rows = ok(http.get("/v1/datasets/breast-cancer/rows?limit=600"))["rows"]
    served = predict(http, "/v1/models/breast-cancer", rows)
    second = served["decided_by"].count("second")
    assert 0 < second < len(rows)
    assert served["tvf"] == [30 if step == "first" else 330 for step in served["decided_by"]]
    saved = 100 * (1 - (30 * len(rows) + 300 * second) / (300 * len(rows)))
    assert served["accounting"]["reduction_percent"] == pytest.approx(saved)
