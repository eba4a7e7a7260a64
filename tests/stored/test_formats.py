"""What users stored with any release opens, whole, in this one."""

import gzip
import json
from pathlib import Path

import pytest

from tests.api.lines import tune
from tests.servers import Server, ok
from tests.stored.make import answers


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("format-*")), ids=lambda path: path.name
)
def test_a_stored_database_and_its_exports_open_whole(folder, tmp_path):
    expected = json.loads((folder / "expected.json").read_text())
    (tmp_path / "data").mkdir()
    (tmp_path / "data/sortline.db").write_bytes(
        gzip.decompress((folder / "sortline.db.gz").read_bytes())
    )
    with Server(tmp_path / "data") as server:
        http = server.http
        assert [job["state"] for job in ok(http.get("/v1/jobs"))] == ["succeeded"] * 5
        assert [each["rows"] for each in ok(http.get("/v1/datasets"))] == [132, 300]
        assert ok(http.get("/v1/onnx-files"))[0]["name"] == "own"
        assert len(ok(http.get("/v1/models/tree/history"))) == 2
        assert ok(http.get("/v1/models/tree/usage"))["total"]["requests"] == 3
        assert ok(http.post("/v1/models/tree/evaluations", json={"dataset": "rows"}))["rows"] == 132
        assert answers(http, expected["rows"]) == expected["answers"]

        for name in ("tree", "three"):
            ok(http.delete(f"/v1/models/{name}?force=true"))
            exported = gzip.decompress((folder / f"{name}.sortline.gz").read_bytes())
            ok(http.put(f"/v1/models/{name}/import", content=exported))
            assert ok(http.get(f"/v1/models/{name}/versions"))
        assert answers(http, expected["rows"]) == expected["answers"]
        assert tune(http, "/v1/models/three", based_on="active")["estimate"]
        again = http.post(
            "/v1/models/three/versions/1/refresh?wait=true", json={"dataset": "three"}
        )
        assert ok(again)["provenance"] == "reused"
