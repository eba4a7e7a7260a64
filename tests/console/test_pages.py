import re
from pathlib import Path

import pytest

import sortline

CONSOLE = Path(sortline.__file__).with_name("console")


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_a_page_and_its_files_come_from_the_service_under_a_strict_policy(http, path):
    page = http.get(path)
    files = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert files
    assert all(file.startswith("/static/") for file in files)
    for response in (page, *map(http.get, files)):
        assert response.status_code == 200
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy


def test_every_module_that_is_imported_is_served_as_a_script(http):
    imported = {
        (module.parent / target).resolve().relative_to(CONSOLE.resolve()).as_posix()
        for module in CONSOLE.rglob("*.js")
        for target in re.findall(r'from ?"(\.[^"]+)"', module.read_text(encoding="utf-8"))
    }
    assert "static/vendor/preact/preact.js" in imported
    for path in imported:
        assert http.get(f"/{path}").headers["content-type"].startswith("text/javascript"), path


def test_pages_are_not_part_of_the_api(http):
    paths = http.get("/openapi.json").json()["paths"]
    assert not [path for path in paths if path in ("/", "/docs") or path.startswith("/static")]


@pytest.mark.parametrize(
    "path", ["none.js", "%2e%2e/index.html", "%2e%2e/%2e%2e/settings.py", "a%00b"]
)
def test_nothing_but_the_static_files_is_served(http, path):
    assert http.get(f"/static/{path}").status_code == 404


def test_every_vendored_library_has_its_licence():
    libraries = [each for each in (CONSOLE / "static/vendor").iterdir() if each.is_dir()]
    assert libraries
    assert all((each / "LICENSE").is_file() for each in libraries)
