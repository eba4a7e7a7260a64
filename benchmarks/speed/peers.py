"""MLServer and FastAPI with ONNX Runtime, each in its own environment at its best settings."""

import json
import os
import subprocess
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import httpx
import joblib
import numpy as np
from skl2onnx import to_onnx

from benchmarks.environments import ONE_THREAD, environment
from benchmarks.speed.load import SERVER_CORE
from tests.servers import eventually, free_port


@contextmanager
def mlserver(folder, models):
    same = [f"{package}=={version(package)}" for package in ("scikit-learn", "numpy")]
    own = ["mlserver==1.7.1", "mlserver-sklearn==1.7.1", "uvloop==0.21.0", "httptools", "orjson"]
    programs, port = environment("mlserver", *own, *same), free_port()
    for name, estimator in models.items():
        (folder / name).mkdir()
        joblib.dump(estimator, folder / name / "model.joblib")
        settings = {"name": name, "implementation": "mlserver_sklearn.SKLearnModel"}
        (folder / name / "model-settings.json").write_text(json.dumps(settings))
    best = {
        "PARALLEL_WORKERS": 0,
        "DEBUG": "false",
        "METRICS_ENDPOINT": "",
        "GZIP_ENABLED": "false",
        "HOST": "127.0.0.1",
        "HTTP_PORT": port,
        "GRPC_PORT": free_port(),
    }
    variables = {f"MLSERVER_{name}": str(value) for name, value in best.items()}
    ready = [f"/v2/models/{name}/ready" for name in models]
    with _running([programs / "mlserver", "start", folder], folder, port, variables, ready) as url:
        yield url


@contextmanager
def fastapi_onnx(folder, models):
    programs = environment("onnx", "fastapi", "uvicorn[standard]", "onnxruntime", "orjson")
    for name, estimator in models.items():
        sample = np.zeros((1, estimator.n_features_in_), np.float32)
        (folder / f"{name}.onnx").write_bytes(to_onnx(estimator, sample).SerializeToString())
    port, here = free_port(), Path(__file__).parent
    command = [programs / "uvicorn", "onnx_peer:app", f"--app-dir={here}", f"--port={port}"]
    command += ["--no-access-log", "--no-proxy-headers", "--no-server-header"]
    with _running(
        command, folder, port, {"ORT_DISABLE_TELEMETRY": "1"}, ["/v2/health/ready"]
    ) as url:
        yield url


@contextmanager
def _running(command, folder, port, variables, ready_paths):
    url, log = f"http://127.0.0.1:{port}", folder / f"{port}.log"

    def ready():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return all(httpx.get(url + path).is_success for path in ready_paths)

    with log.open("w") as output:
        env = os.environ | ONE_THREAD | variables
        process = subprocess.Popen(
            [*SERVER_CORE, *command], cwd=folder, env=env, stdout=output, stderr=output
        )
    try:
        eventually(ready, 120)
        yield url
    finally:
        process.kill()
        process.wait()
