"""Each peer has an environment of its own under .peers/."""

import subprocess
import sys
from pathlib import Path

ENVIRONMENTS = Path(__file__).parents[1] / ".peers"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def environment(name, *packages):
    """The `bin` folder of a peer's environment, which is made on first use."""
    programs = ENVIRONMENTS / name / "bin"
    if not programs.exists():
        subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
        subprocess.run([programs / "pip", "install", "--quiet", *packages], check=True)
    return programs
