"""A sorting line's loop: one open connection, a batch a frame, a deadline, and a safe lane.

Start `sortline serve --demo`, then run `python examples/line_loop.py`.
"""

import os
import random
import sys

import httpx

MODEL = "fruit"
COLUMNS = ["length", "width"]
LANES = {"apple": 1, "banana": 2, "lemon": 3}
SAFE_LANE = 0  # Back to the hopper, or to a person: where a wrong item does no harm.
# The service gives up on rows sooner than the line gives up on the service.
DEADLINE_MS = 50
TIMEOUT_SECONDS = 0.08


def connect(url: str, key: str | None = None, timeout: float = TIMEOUT_SECONDS) -> httpx.Client:
    """One client for the whole run, which keeps its connection open and reopens it if need be."""
    return httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"} if key else None,
        timeout=timeout,
        limits=httpx.Limits(keepalive_expiry=60),
        trust_env=False,
    )


def lanes_for(client: httpx.Client, rows: list[list[float | None]]) -> list[int]:
    """A lane for every row, whatever happens. There is no retry: the items have moved on."""
    request = {"columns": COLUMNS, "rows": rows, "deadline_ms": DEADLINE_MS}
    try:
        answer = client.post(f"/v1/models/{MODEL}/predict", json=request).raise_for_status().json()
        # A row that is unsure, late or unreadable has the decision `None`.
        return [LANES.get(decision, SAFE_LANE) for decision in answer["decisions"]]
    except (httpx.HTTPError, ValueError, KeyError) as error:
        print(f"{len(rows)} items go to the safe lane: {error!r}", file=sys.stderr)
        return [SAFE_LANE] * len(rows)


def main() -> None:
    camera = random.Random(0)  # Stands in for the camera, as `print` does for the ejectors.
    url = os.environ.get("SORTLINE_URL", "http://127.0.0.1:8000")
    with connect(url, os.environ.get("SORTLINE_API_KEY")) as client:
        for frame in range(10):
            rows = [[camera.uniform(70, 125), camera.uniform(45, 80)] for _ in range(8)]
            print(f"frame {frame}:", *lanes_for(client, rows))


if __name__ == "__main__":
    main()
