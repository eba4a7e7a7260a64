import json
import os

import numpy as np
import pytest
from typer.testing import CliRunner

from sortline.cli.main import app


class Shell:
    """Runs `sortline` in this process, against one service."""

    def __init__(self, url):
        self.env = {name: None for name in os.environ if name.startswith("SORTLINE_")}
        self.env["SORTLINE_URL"] = url

    def __call__(self, *words, code=0, stdin=None, **env):
        result = CliRunner().invoke(
            app, [*map(str, words)], stdin, env=self.env | env, catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def error(self, code, *words, **env):
        """The message of a command that must fail in one line."""
        result = self(*words, code=code, **env)
        [line] = result.stderr.splitlines()
        assert not result.stdout
        return line


@pytest.fixture
def shell_for():
    return Shell


@pytest.fixture
def sortline(server):
    return Shell(server.url)


@pytest.fixture
def fruit(copy_of):
    """The name of a copy of the demo's hierarchy."""
    return copy_of("fruit").rpartition("/")[2]


@pytest.fixture
def labelled_file(tmp_path):
    """Writes well separated classes under the columns `x`, `y` and `kind`."""

    def write(name, classes, *, rows=15, seed=0):
        rng = np.random.default_rng(seed)
        lines = [
            f'{x},{y},"{label}"'
            for at, label in enumerate(classes)
            for x, y in rng.normal([8 * at, 0], 1, (rows, 2))
        ]
        path = tmp_path / f"{name}.csv"
        path.write_text("\n".join(["x,y,kind", *lines]), encoding="utf-8")
        return path

    return write
