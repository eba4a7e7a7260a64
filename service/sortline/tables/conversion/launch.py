"""The parent's side of a conversion."""

import json
import subprocess
import sys

from sortline.errors import InvalidInput, TooLarge, Unavailable
from sortline.tables.bounds import Bounds, too_expanded
from sortline.tables.conversion.order import Order

_OUT_OF_MEMORY = (b"memory allocation of", b"MemoryError")


def convert(data: bytes, order: Order) -> tuple[bytes, list[str]]:
    """The file as UTF-8 CSV, and notes on what that left out."""
    bounds = Bounds(**order.bounds)
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "sortline.tables.conversion.child"],
            input=b"\n".join([json.dumps([len(data), order]).encode(), data]),
            capture_output=True,
            timeout=bounds.seconds,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise TooLarge(
            f"The file takes more than {bounds.seconds:g} s to unpack. Save it as CSV or Parquet."
        ) from error
    except OSError as error:
        raise Unavailable(f"No process could be started to read the file: {error}.") from error
    if child.returncode == 0:
        outcome = json.loads(child.stderr.splitlines()[-1])
        if "error" in outcome:
            raise (TooLarge if outcome["too_large"] else InvalidInput)(outcome["error"])
        return child.stdout, outcome["notes"]
    if any(sign in child.stderr for sign in _OUT_OF_MEMORY):
        raise too_expanded(bounds.allowance(len(data)))
    cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
    if cause.startswith(("ImportError", "ModuleNotFoundError")):
        raise Unavailable(f"The file reader cannot start ({cause}). Install sortline again.")
    raise InvalidInput(f"The file is damaged ({cause!r}). Save it again, or as CSV.")
