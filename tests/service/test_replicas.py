"""Several workers on SQLite, and two replicas on PostgreSQL."""

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.api.lines import blobs, predict, split, tune, upload
from tests.postgres import Postgres
from tests.servers import Server, eventually, ok, problem
from tests.service.traffic import FRUIT, GRID, ask_grid, ended, install, start_slow_job


def metric(http, name, **labels):
    families = text_string_to_metric_families(http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def serves(http, point_id):
    return ok(ask_grid(http))["operating_point"] == point_id


def test_metrics_count_what_was_served(http, copy_of):
    path = copy_of("fruit")
    served = ok(http.post(f"{path}/predict", json={"rows": [*GRID, [None, 1]]}))
    model, nodes = served["model"], served["accounting"]["nodes"]
    assert metric(http, "sortline_decisions_total", model=model, decision="apple") == served[
        "decisions"
    ].count("apple")
    assert metric(http, "sortline_rejects_total", model=model, reason="bad_input") == 1
    assert (
        metric(http, "sortline_node_rows_total", model=model, node="colour")
        == nodes["colour"]["rows"]
    )
    assert metric(http, "sortline_tvf_total", model=model) == served["accounting"]["tvf"]
    assert metric(http, "sortline_request_seconds_bucket", model=model, le="+Inf") == 1


@pytest.mark.extended
def test_workers_share_activations_and_counts(tmp_path, fruit_file):
    with Server(tmp_path / "data", "--workers", "2") as server:
        eventually(lambda: server.log.read_text().count("startup complete") == 2)
        install(server, fruit_file)
        point = tune(server.http, FRUIT, costs={"apple": {"lemon": 4}}, activate=True)["id"]
        # A new connection for each request reaches both workers.
        with httpx.Client(
            base_url=server.url, headers={"Connection": "close"}, trust_env=False
        ) as http:
            answers = []
            eventually(lambda: answers.append(serves(http, point)) or answers[-60:] == [True] * 60)
            rows = len(answers) * len(GRID)
            eventually(lambda: all(metric(http, "sortline_rows_total") == rows for _ in range(20)))
            eventually(lambda: ok(http.get(f"{FRUIT}/usage"))["total"]["rows"] == rows)

        server.process.kill()
        eventually(lambda: server.log.read_text().count("Finished server process") == 2)


@pytest.fixture
def cluster(tmp_path):
    with Postgres() as postgres:
        settings = {"database_url": postgres.url, "job_lease_seconds": 3}
        with Server(tmp_path / "a", **settings) as one, Server(tmp_path / "b", **settings) as other:
            yield postgres, one, other


@pytest.mark.extended
def test_replicas_follow_activations_and_outlast_the_database(cluster, fruit_file):
    postgres, one, other = cluster
    install(one, fruit_file)
    point = tune(other.http, FRUIT, costs={"apple": {"lemon": 4}}, activate=True)["id"]
    eventually(lambda: serves(one.http, point))
    served = predict(one.http, FRUIT, GRID)
    counted = eventually(lambda: ok(one.http.get(f"{FRUIT}/usage"))["total"]["requests"])

    postgres.crash()
    for replica in (one, other):
        assert "database" in problem(replica.http.post(f"{FRUIT}/operating-points", json={}), 503)
        eventually(lambda replica=replica: '"failing"' in replica.log.read_text())
        assert predict(replica.http, FRUIT, GRID) == served
        ok(replica.http.get("/v2/health/ready"))

    postgres.start()
    later = tune(one.http, FRUIT, activate=True)["id"]
    eventually(lambda: ok(one.http.get(f"{FRUIT}/usage"))["total"]["requests"] == counted + 2)
    eventually(lambda: serves(other.http, later))


@pytest.mark.extended
def test_replicas_run_each_job_once_and_take_over_from_a_dead_one(cluster):
    _, one, other = cluster
    upload(one.http, "d", blobs(["a", "b"]))
    request = {"dataset": "d", "hierarchy": split("top", ["a", "b"])}
    queued = [
        replica.http.post(f"/v1/models/m{at % 3}/versions", json=request).headers["location"]
        for at, replica in enumerate([one, other] * 3)
    ]
    assert [ended(one.http, job)["attempts"] for job in queued] == [1] * 6
    assert [model["versions"] for model in ok(other.http.get("/v1/models"))] == [[1, 2]] * 3

    job = start_slow_job(one.http)
    runner, survivor = (
        (one, other) if job.rpartition("/")[2] in one.log.read_text() else (other, one)
    )
    runner.kill()
    assert ended(survivor.http, job)["result"]["version"] == 1
