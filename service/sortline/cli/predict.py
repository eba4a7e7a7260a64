"""Deciding a file of any length, a batch at a time."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Option

from sortline.cli.files import replacing
from sortline.cli.models import get_version
from sortline.cli.options import FileLayout, Model, Point, TableFile, option
from sortline.cli.session import Json, Session
from sortline.cli.terminal import Block, Table, percent, progress_bar
from sortline.errors import InvalidInput

if TYPE_CHECKING:
    from sortline.tables.options import FileOptions
    from sortline.tables.rows import Batch

_BATCH_ROWS = 5000
_BATCH_CELLS = 200_000
_TEXT = {"decision": "decisions", "lane": "lanes", "reason": "reasons", "decided_by": "decided_by"}
_NUMBERS = {"confidence": "confidences", "tvf": "tvf"}

Decided = tuple["Batch", Json]


def predict(
    session: Session,
    layout: FileLayout,
    model: Model,
    file: TableFile,
    output: Annotated[Path, option("FILE", "The CSV file to write.", "--output", "-o")],
    carry: Annotated[
        list[str] | None, option("COLUMN", "A column to copy, such as an id. Repeat for more.")
    ] = None,
    point: Point = None,
    batch: Annotated[
        int | None, Option(metavar="N", min=1, help="Rows a request; by default up to 5,000.")
    ] = None,
) -> None:
    """Decide every row of a file, and write a CSV file.

    One operating point decides the whole file. The output appears only when it is complete.
    """
    from sortline.tables.rows import read_rows

    point, features = _pinned(session, model, point)
    size = batch or max(1, min(_BATCH_ROWS, _BATCH_CELLS // len(features)))
    batches = read_rows(file, features, batch=size, carry=carry or (), options=_options(layout))
    with (
        replacing(output, source=file) as draft,
        draft.open("w", encoding="utf-8", newline="") as out,
    ):
        totals = _write(out, _decide(session, model, point, batches))
        if not totals["rows"]:
            raise InvalidInput(f"{file} has no rows. Check the file, and --header.")
    session.show(
        {"model": model, "operating_point": point, "output": str(output)} | totals, _totals
    )


def _pinned(session: Session, model: str, point: str | None) -> tuple[str, list[str]]:
    """A point's id with its version's features. For the active one, a line's key is enough."""
    if point is None:
        serving = session.get("models", model)
        return serving["operating_point"], serving["features"]
    found = session.get("models", model, "operating-points", point)
    return found["id"], get_version(session, model, found["version"])["features"]


def _options(layout: FileLayout) -> "FileOptions":
    from pydantic import ValidationError

    from sortline.tables.options import FileOptions

    try:
        return FileOptions(**asdict(layout))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"--{fault['loc'][0]}: {fault['msg']}.") from error


def _decide(
    session: Session, model: str, point: str, batches: Iterator["Batch"]
) -> Iterator[Decided]:
    done = 0
    with progress_bar(with_end=False) as advance:
        for batch in batches:
            body = {"rows": batch.values.tolist(), "operating_point": point}
            yield batch, session.post("models", model, "predict", body=body)
            advance(0, f"{(done := done + len(batch)):,} rows")


def _write(out: TextIO, decided: Iterator[Decided]) -> dict[str, Json]:
    """Write the CSV, and count what it holds."""
    from sortline.tables.write import spreadsheet_safe

    writer, safe_name = csv.writer(out, lineterminator="\n"), cache(spreadsheet_safe)
    decisions, rejects, tvf = Counter[str | None](), Counter[str | None](), 0
    for batch, answer in decided:
        own = {
            column: [safe_name(name or "") for name in answer[field]]
            for column, field in _TEXT.items()
            if field in answer
        } | {column: answer[field] for column, field in _NUMBERS.items()}
        if not decisions:
            carried = (f"input_{name}" if name in {"row", *own} else name for name in batch.text)
            writer.writerow(["row", *map(spreadsheet_safe, carried), *own])
        copies = (map(spreadsheet_safe, cells) for cells in batch.text.values())
        writer.writerows(zip(batch.rows.tolist(), *copies, *own.values(), strict=True))
        decisions.update(answer["decisions"])
        rejects.update(answer["reasons"])
        tvf += answer["accounting"]["tvf"]
    rows = decisions.total()
    del decisions[None], rejects[None]
    return {"rows": rows, "decisions": dict(decisions), "rejects": dict(rejects), "tvf": tvf}


def _totals(totals: Json) -> Iterator[Block]:
    rows = totals["rows"]
    yield (
        f"Wrote {rows:,} rows to {totals['output']}, decided at point {totals['operating_point']} "
        f"for a mean TVF of {totals['tvf'] / rows:.1f}."
    )
    counts = sorted(totals["decisions"].items())
    counts += [(f"(rejected: {reason})", count) for reason, count in totals["rejects"].items()]
    yield Table(
        ["decision", ">rows", ">share"],
        [[name, f"{count:,}", percent(count / rows)] for name, count in counts],
    )
