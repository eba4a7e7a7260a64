"""Whatever keeps the service from starting ends in one line."""

import os
import socket
import subprocess
import sys

import pytest

from tests.servers import free_port

WITHOUT_PSYCOPG = (
    "import sys; sys.modules['psycopg'] = None; from sortline.cli.main import app; app()"
)


@pytest.fixture
def reserved():
    """A loopback port that is bound, so that nothing else takes it, and that refuses callers."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder


@pytest.fixture
def refusal(shell_for, tmp_path):
    def serve(code, *options, **variables):
        defaults = {"SORTLINE_PORT": str(free_port()), "SORTLINE_DATA_DIR": str(tmp_path / "data")}
        return shell_for(None).error(code, "serve", *options, **defaults | variables)

    return serve


def test_a_bad_setting_is_named_as_it_was_given(refusal):
    assert refusal(3, "--workers", 0).startswith("Error: --workers: ")
    line = refusal(3, SORTLINE_PORT="eighty", SORTLINE_LOG_LEVEL="loud")
    assert "SORTLINE_PORT: " in line
    assert "SORTLINE_LOG_LEVEL: " in line


def test_a_port_in_use_is_found_before_anything_is_stored(refusal, reserved, tmp_path):
    reserved.listen()
    port = reserved.getsockname()[1]
    assert f"Port {port} is in use" in refusal(5, "--port", port)
    assert not [*tmp_path.iterdir()]


def test_a_data_folder_that_cannot_be_written(refusal, tmp_path):
    (tmp_path / "file").touch()
    assert "--data-dir" in refusal(3, "--data-dir", tmp_path / "file" / "data")


def test_a_malformed_database_url_is_not_repeated(refusal):
    line = refusal(3, SORTLINE_DATABASE_URL="user:secret at home")
    assert "SORTLINE_DATABASE_URL is no URL" in line
    assert "secret" not in line


@pytest.mark.extended
@pytest.mark.parametrize(
    ("fault", "code", "cause"),
    [
        ("unreachable", 8, "Check SORTLINE_DATABASE_URL"),
        ("no driver", 3, "sortline[postgres]"),
        ("damaged", 8, "not a database"),
    ],
)
def test_a_database_that_cannot_be_used(reserved, tmp_path, fault, code, cause):
    env = {name: value for name, value in os.environ.items() if not name.startswith("SORTLINE_")}
    if fault == "damaged":
        (tmp_path / "sortline.db").write_text("Something else. " * 100)
    else:
        port = reserved.getsockname()[1]
        env["SORTLINE_DATABASE_URL"] = f"postgresql://user:secret@127.0.0.1:{port}/sortline"
    program = ["-c", WITHOUT_PSYCOPG] if fault == "no driver" else ["-m", "sortline"]
    command = [sys.executable, *program, "serve", "--port", "0", "--data-dir", tmp_path]
    run = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
    [line] = [line for line in run.stderr.splitlines() if not line.startswith("{")]
    assert (run.returncode, cause in line) == (code, True), line
    assert "secret" not in run.stderr
