"""The child's side of a conversion.

Standard input holds one line of JSON with the file's size and the order, and then the file. CSV
goes to standard output, and the outcome, as a line of JSON, to standard error.
"""

import contextlib
import csv
import io
import json
import sys
from collections.abc import Iterable, Sequence

from sortline.errors import InvalidInput, SortlineError, TooLarge
from sortline.tables.bounds import Bounds, too_expanded
from sortline.tables.conversion.arff import arff_rows
from sortline.tables.conversion.order import Order
from sortline.tables.conversion.records import json_rows
from sortline.tables.conversion.workbook import workbook_rows

_INTERPRETER_BYTES = 2**27


def main() -> None:
    size, fields = json.loads(sys.stdin.buffer.readline())
    order = Order(*fields)
    bounds = Bounds(**order.bounds)
    allowance = bounds.allowance(size)
    _cap_memory(_INTERPRETER_BYTES + allowance)
    outcome: dict[str, object]
    try:
        rows, notes = _rows(order, bounds)
        _write(rows, allowance)
        outcome = {"notes": notes}
    except SortlineError as error:
        outcome = {"error": str(error), "too_large": isinstance(error, TooLarge)}
    print("\n" + json.dumps(outcome), file=sys.stderr)


def _rows(order: Order, bounds: Bounds) -> tuple[Iterable[Sequence[object]], list[str]]:
    if order.kind == "workbook":
        return workbook_rows(sys.stdin.buffer.read(), order, bounds)
    try:
        text = sys.stdin.buffer.read().decode(order.encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise InvalidInput(f"The file is not {order.encoding} text. Set `encoding`.") from error
    return json_rows(text, bounds) if order.kind == "json" else arff_rows(text), []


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
