"""The child's side of a conversion.

Standard input holds the order as a line of JSON, and then the file. CSV goes to standard
output, and the outcome, as a line of JSON, to standard error.
"""

import contextlib
import csv
import io
import sys
from collections.abc import Iterable, Sequence

import msgspec

from sortline.errors import SortlineError, TooLarge
from sortline.tables.bounds import too_expanded
from sortline.tables.conversion.arff import arff_rows
from sortline.tables.conversion.launch import Order, Outcome
from sortline.tables.conversion.records import json_rows
from sortline.tables.conversion.workbook import workbook_rows

_INTERPRETER_BYTES = 2**27


def main() -> None:
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=Order)
    allowance = order.bounds.allowance(order.size)
    _cap_memory(_INTERPRETER_BYTES + allowance)
    try:
        rows, notes = _rows(order)
        _write(rows, allowance)
        outcome = Outcome(notes=notes)
    except SortlineError as error:
        outcome = Outcome(error=str(error), too_large=isinstance(error, TooLarge))
    sys.stderr.buffer.write(b"\n" + msgspec.json.encode(outcome))


def _rows(order: Order) -> tuple[Iterable[Sequence[object]], list[str]]:
    if order.kind == "workbook":
        return workbook_rows(sys.stdin.buffer.read(), order)
    text = sys.stdin.buffer.read().decode()
    return json_rows(text, order.bounds) if order.kind == "json" else arff_rows(text), []


def _write(rows: Iterable[Sequence[object]], allowance: int) -> None:
    with io.TextIOWrapper(sys.stdout.buffer, "utf-8", errors="replace", newline="") as output:
        writer = csv.writer(output)
        written = 0
        for row in rows:
            written += writer.writerow(row)
            if written > allowance:
                raise too_expanded(allowance)


def _cap_memory(size: int) -> None:
    """Linux enforces the cap. Elsewhere the checks on declared sizes and on time remain."""
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (size, size))


if __name__ == "__main__":
    main()
