"""A line's requests in the background, and work that keeps a server busy."""

import threading
from contextlib import contextmanager

import httpx
import numpy as np

from tests.api.lines import blobs, split, upload
from tests.servers import eventually, ok

FRUIT = "/v1/models/fruit"
GRID = np.random.default_rng(0).uniform(40, 130, (40, 2)).tolist()


def install(server, fruit_file):
    return ok(server.http.put(f"{FRUIT}/import", content=fruit_file), 201)


@contextmanager
def repeating(url, send, *, threads=2, most=20_000):
    """Call `send(client, n)` over and over. Gives the list of responses and transport errors."""
    stop, results = threading.Event(), []

    def loop(first):
        with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
            for at in range(first, most, threads):
                if stop.is_set():
                    return
                try:
                    results.append(send(client, at))
                except httpx.TransportError as error:
                    results.append(error)
                    stop.wait(0.02)

    running = [threading.Thread(target=loop, args=(first,)) for first in range(threads)]
    for thread in running:
        thread.start()
    try:
        yield results
    finally:
        stop.set()
        for thread in running:
            thread.join()


def ask_grid(client, _at=0):
    return client.post(f"{FRUIT}/predict", json={"rows": GRID})


def start_slow_job(http, name="slow"):
    """The path of a job that is now training, and will be for some seconds."""
    upload(http, name, blobs(["a", "b", "c"], per_class=1500, features=8, spread=0.4))
    request = {
        "dataset": name,
        "hierarchy": split("top", ["a", split("low", ["b", "c"], "svm")], "svm"),
    }
    job = http.post(f"/v1/models/{name}/versions", json=request).headers["location"]
    eventually(lambda: ok(http.get(job))["stage"].startswith("Training"), 200)
    return job


def ended(http, job):
    return eventually(
        lambda: (now := ok(http.get(job)))["state"] not in ("queued", "running") and now, 300
    )
