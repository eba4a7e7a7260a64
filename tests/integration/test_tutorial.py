"""The commands of docs/tutorial.md and docs/cli.md, run as written."""

import io
import os
import re
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tests.servers import SORTLINE, Server, ok

pytestmark = pytest.mark.extended

DOCS = Path(__file__).parents[2] / "docs"
HEADER = (
    "Area Perimeter MajorAxisLength MinorAxisLength AspectRation Eccentricity ConvexArea "
    "EquivDiameter Extent Solidity roundness Compactness ShapeFactor1 ShapeFactor2 ShapeFactor3 "
    "ShapeFactor4 Class"
)
# Each variety's rows, and its place along one axis. Sira overlaps its neighbours.
VARIETIES = {
    "SEKER": (100, -10),
    "BARBUNYA": (60, 11),
    "BOMBAY": (30, 30),
    "CALI": (80, 14),
    "HOROZ": (100, 4),
    "SIRA": (700, 0),
    "DERMASON": (700, -2.6),
}


def write_archive(path):
    """Generated beans, laid out as UCI publishes the real ones."""
    rng, workbook, content = np.random.default_rng(0), openpyxl.Workbook(), io.BytesIO()
    workbook.active.title = "Dry_Beans_Dataset"
    workbook.active.append(HEADER.split())
    for variety, (rows, place) in VARIETIES.items():
        for bean in (rng.normal(place / 4, 1, (rows, 16)) + 20) * np.geomspace(2000, 0.001, 16):
            workbook.active.append([*bean.tolist(), variety])
    workbook.create_sheet("Citation_Request").append(["Citation Request :\nThe paper."])
    workbook.save(content)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("DryBeanDataset/Dry_Bean_Dataset.xlsx", content.getvalue())


def commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    return "".join(blocks).splitlines()


def run(command, server, folder):
    path = os.pathsep.join([str(Path(SORTLINE).parent), os.environ["PATH"]])
    env = server.env | {"SORTLINE_URL": server.url, "PATH": path}
    shell = ["bash", "-o", "pipefail", "-c", command]
    result = subprocess.run(shell, cwd=folder, env=env, capture_output=True, text=True)
    assert result.returncode == (6 if command.endswith("# fails") else 0), (command, result.stderr)


def test_the_tutorial_ends_with_a_purity_limit_that_is_active(tmp_path):
    steps = commands("tutorial.md")
    # The server stands in for the steps up to the download, and the archive for the download.
    download = next(at for at, step in enumerate(steps) if step.startswith("curl"))
    assert "sortline serve" in steps[:download]
    write_archive(tmp_path / "beans.zip")
    with Server(tmp_path / "sortline-data") as server:
        for step in steps[download + 1 :]:
            run(step, server, tmp_path)
        active = ok(server.http.get("/v1/models/beans/active"))
        first = ok(server.http.get("/v1/models/beans/operating-points?version=1"))[-1]
        second = ok(server.http.get("/v1/models/beans/versions/2"))
    [limit] = active["guarantee"]["limits"]
    assert (limit["measure"], limit["of"], limit["min"]) == ("purity", "SIRA", 0.95)
    assert first["tuning"]["feed"]["classes"]["SIRA"]["purity"] < 0.95 <= limit["bound"]
    assert (active["version"], active["guarantee"]["claim"]) == (1, "approximate")
    assert "costs" not in active["request"]
    assert {node["type"] for node in second["nodes"]} == {"logistic"}
    beans = sum(rows for rows, _ in VARIETIES.values())
    assert len((tmp_path / "sorted.csv").read_text().splitlines()) == 1 + beans


def test_the_command_line_page_works_on_the_demo(server, copy_of, tmp_path):
    model = copy_of("fruit")
    for step in commands("cli.md"):
        run(step.replace("fruit", model.rpartition("/")[2]), server, tmp_path)
    request = ok(server.http.get(f"{model}/active"))["request"]
    assert request["limits"] == [{"measure": "purity", "of": "apple", "min": 0.9}]
