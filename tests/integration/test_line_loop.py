import os
import socket
import subprocess
import sys

import pytest

from examples import line_loop
from examples.line_loop import LANES, SAFE_LANE, connect, lanes_for
from tests.servers import ok

ROWS = [[78.0, 76.0], [120.0, 50.0], [900.0, 900.0], [None, 50.0]]
ALL_SAFE = [SAFE_LANE] * len(ROWS)


@pytest.fixture
def client(server, monkeypatch):
    """With time to spare, so that a busy machine changes no lane."""
    monkeypatch.setattr(line_loop, "DEADLINE_MS", 60_000)
    with connect(server.url, timeout=60) as connected:
        yield connected


def test_fruit_gets_its_lane_and_outliers_and_unread_rows_the_safe_one(client, http):
    answer = ok(http.post("/v1/models/fruit/predict", json={"rows": ROWS}))
    assert answer["decisions"] == ["apple", "banana", "outlier", None]
    assert lanes_for(client, ROWS) == [LANES["apple"], LANES["banana"], SAFE_LANE, SAFE_LANE]


def test_batches_share_one_connection(client):
    ports = []
    client.event_hooks["response"].append(
        lambda response: ports.append(
            response.extensions["network_stream"].get_extra_info("client_addr")
        )
    )
    for _ in range(3):
        lanes_for(client, ROWS)
    assert ports == [ports[0]] * 3


@pytest.mark.parametrize(("setting", "value"), [("DEADLINE_MS", 0), ("MODEL", "absent")])
def test_late_rows_and_refused_requests_take_the_safe_lane(client, monkeypatch, setting, value):
    monkeypatch.setattr(line_loop, setting, value)
    assert lanes_for(client, ROWS) == ALL_SAFE


@pytest.mark.parametrize("accepts", [False, True], ids=["down", "silent"])
def test_a_service_that_does_not_answer_means_the_safe_lane(accepts):
    with socket.socket() as service:
        service.bind(("127.0.0.1", 0))
        if accepts:
            service.listen()
        with connect(f"http://127.0.0.1:{service.getsockname()[1]}") as client:
            assert lanes_for(client, ROWS) == ALL_SAFE


def test_the_script_gives_every_item_of_every_frame_a_lane(server):
    run = subprocess.run(
        [sys.executable, line_loop.__file__],
        env=os.environ | {"SORTLINE_URL": server.url},
        capture_output=True,
        text=True,
        check=True,
    )
    frames = [line.partition(":")[2].split() for line in run.stdout.splitlines()]
    assert [len(lanes) for lanes in frames] == [8] * 10
    assert {int(lane) for lanes in frames for lane in lanes} <= {SAFE_LANE, *LANES.values()}
