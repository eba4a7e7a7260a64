import os
from uuid import uuid4

import pytest

from tests.servers import Server

# Test processes run side by side, and BLAS threads would only fight over the same cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One demo server for the whole run. Tests leave its demo models as they are."""
    with Server(tmp_path_factory.mktemp("demo") / "data", "--demo") as running:
        yield running


@pytest.fixture
def http(server):
    return server.http


@pytest.fixture
def name():
    """A name that no other test uses on the shared server."""
    return f"t{uuid4().hex[:10]}"


@pytest.fixture
def copy_of(http):
    """Copies a demo model under a new name, for a test to change, and gives its path."""

    def copy(model):
        path = f"/v1/models/t{uuid4().hex[:10]}"
        exported = http.get(f"/v1/models/{model}/export").content
        assert http.put(f"{path}/import", content=exported).status_code == 201
        return path

    return copy
