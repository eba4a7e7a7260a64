"""Prints the table of docs/performance.md. It needs Linux, two cores and wrk."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import markdown
from benchmarks.speed import retuning, serving


def selection(data, _folder, _seconds):
    subprocess.run([sys.executable, "-m", "benchmarks.deslib", "--data", data], check=True)


PARTS = {"serving": serving.run, "retuning": retuning.run, "selection": selection}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
parser.add_argument("--seconds", type=int, default=2, help="the length of one load run")
parser.add_argument("--only", choices=PARTS, help="run one part")
arguments = parser.parse_args()

markdown.header("work", "sortline", "peer", "peer's figure", "ratio", "target")
with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
    for name in [arguments.only] if arguments.only else PARTS:
        PARTS[name](arguments.data.resolve(), Path(scratch), arguments.seconds)
