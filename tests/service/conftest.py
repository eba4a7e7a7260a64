import pytest


@pytest.fixture(scope="session")
def fruit_file(server):
    """The demo's Fruit model, to put on another server without training it again."""
    return server.http.get("/v1/models/fruit/export").content
