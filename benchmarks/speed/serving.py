"""Predictions over HTTP, on equivalent models. Each server has one core and wrk the other."""

import json
from functools import partial

import numpy as np
from sklearn.ensemble import BaggingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.data import public
from benchmarks.speed import peers
from benchmarks.speed.load import SERVER_CORE, Work, interleaved, show
from tests.api.lines import predict, split, train, upload
from tests.servers import Server

SETS = ("breast_cancer", "dry_bean")
BATCH = 1000
LEAST_AGREEMENT = 0.95


class Case:
    """One data set: an SVM and a cascade in sortline, and the same SVM and pool in scikit-learn."""

    def __init__(self, server, name, data):
        order = np.random.default_rng(0).permutation(len(data))
        seen, unseen = (data.take(part) for part in np.split(order, [3 * len(data) // 4]))
        self.name, self.url, self.classes = name, server.url, np.array(data.classes)
        self.rows = np.resize(unseen.values, (BATCH, len(data.features)))
        upload(server.http, self.name, (data.features, seen.values, self.classes[seen.labels]))
        chosen = train(server.http, self.name, hierarchy=split("all", data.classes, "svm"))
        parameters = {key: chosen["nodes"][0]["parameters"][key] for key in ("c", "gamma")}
        step = {"classifier": {"type": "svm", **parameters}}
        self.pool_name = f"{self.name}-pool"
        train(
            server.http, self.pool_name, dataset=self.name, cascade={"first": step, "second": step}
        )
        steps = predict(server.http, f"/v1/models/{self.pool_name}", self.rows)["decided_by"]
        self.hard = self.rows[[steps.index("second")]]
        svm = partial(SVC, C=parameters["c"], gamma=parameters["gamma"])
        pool = BaggingClassifier(svm(), 10, max_samples=0.66, random_state=0)
        self.estimators = {
            name: make_pipeline(StandardScaler(), estimator).fit(seen.values, seen.labels)
            for name, estimator in ((self.name, svm()), (self.pool_name, pool))
        }

    def v1(self, model, rows):
        return Work(f"{self.url}/v1/models/{model}/predict", _json({"rows": rows.tolist()}))

    def binary(self, model, rows):
        sizes = {"parameters": {"binary_data_size": rows.nbytes}}
        header = _json(
            {"inputs": [_tensor(rows) | sizes], "parameters": {"binary_data_output": True}}
        )
        length = {"Inference-Header-Content-Length": str(len(header))}
        return Work(f"{self.url}/v2/models/{model}/infer", header + rows.tobytes(), length)

    def check(self, mlserver, onnx):
        """Every interface of every server must give the same decisions, but for borderline rows."""
        for model in self.estimators:
            ours = self.v1(model, self.rows).send().json()["decisions"]
            words = [decision or "" for decision in ours]
            assert v2(self.url, model, self.rows).send().json()["outputs"][0]["data"] == words
            framed = b"".join(len(word).to_bytes(4, "little") + word.encode() for word in words)
            assert framed in self.binary(model, self.rows).send().content
            theirs = [v2(mlserver, model, self.rows).send().json()["outputs"][0]["data"]]
            if model == self.name:
                theirs.append(plain(onnx, model, self.rows).send().json()["decisions"])
            for labels in theirs:
                same = [a == b for a, b in zip(ours, self.classes[labels], strict=True) if a]
                assert np.mean(same) >= LEAST_AGREEMENT, (model, np.mean(same))


def v2(url, model, rows):
    tensor = _tensor(rows) | {"data": rows.ravel().tolist()}
    return Work(f"{url}/v2/models/{model}/infer", _json({"inputs": [tensor]}))


def plain(url, model, rows):
    return Work(f"{url}/{model}", _json({"rows": rows.tolist()}))


def _tensor(rows):
    return {"name": "features", "shape": rows.shape, "datatype": "FP64"}


def _json(document):
    return json.dumps(document).encode()


def run(data, folder, seconds):
    with Server(folder / "serving", wrapper=SERVER_CORE) as server:
        cases = [Case(server, name, public(data, name)) for name in SETS]
        everything = {name: each for case in cases for name, each in case.estimators.items()}
        with (
            peers.mlserver(folder, everything) as mlserver,
            peers.fastapi_onnx(folder, {name: everything[name] for name in SETS}) as onnx,
        ):
            for case in cases:
                case.check(mlserver, onnx)
                _race(case, mlserver, onnx, seconds)


def _race(case, mlserver, onnx, seconds):
    def measure(connections, **works):
        return interleaved(
            {name: partial(work.load, connections, seconds) for name, work in works.items()}
        )

    def rates(work, found, ours, peer, target, rows=1):
        mine, theirs = found[ours]["rate"] * rows, found[peer]["rate"] * rows
        peer = {"mlserver": "MLServer", "onnx": "FastAPI + ONNX Runtime"}[peer]
        show(
            f"{case.name}: {work}",
            f"{mine:,.0f}/s",
            peer,
            f"{theirs:,.0f}/s",
            mine / theirs,
            target,
        )

    def every_way(model, rows):
        return {
            "v1": case.v1(model, rows),
            "v2": v2(case.url, model, rows),
            "mlserver": v2(mlserver, model, rows),
        }

    svm, pool, one = case.name, case.pool_name, case.rows[:1]
    found = measure(16, **every_way(svm, one), onnx=plain(onnx, svm, one))
    for peer, target in (("mlserver", 5), ("onnx", 2)):
        for route in ("v1", "v2"):
            rates(f"one row, 16 connections, `/{route}`", found, route, peer, target)

    found = measure(1, ours=case.v1(svm, one), mlserver=v2(mlserver, svm, one))
    p99, median = found["ours"]["p99"], found["mlserver"]["median"]
    work = f"{case.name}: one row, one connection"
    show(work, f"p99 {p99:.3f} ms", "MLServer", f"median {median:.3f} ms", median / p99, 1)

    works = every_way(svm, case.rows) | {"binary": case.binary(svm, case.rows)}
    found = measure(2, **works, onnx=plain(onnx, svm, case.rows))
    for route, form, target in (
        ("v1", "`/v1` JSON", 3),
        ("v2", "`/v2` JSON", 3),
        ("binary", "binary", 8),
    ):
        rates(f"1,000 rows, {form}", found, route, "mlserver", target, BATCH)
    rates("1,000 rows, `/v1` JSON", found, "v1", "onnx", 2, BATCH)

    for work, rows, connections in (("one hard row", case.hard, 16), ("1,000 rows", case.rows, 2)):
        found = measure(connections, v1=case.v1(pool, rows), mlserver=v2(mlserver, pool, rows))
        rates(f"cascade, {work}", found, "v1", "mlserver", 10, len(rows))
