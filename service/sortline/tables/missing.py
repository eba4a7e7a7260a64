"""What becomes of rows and columns with missing cells. No value is ever made up."""

from collections.abc import Mapping

import numpy as np

from sortline.arrays import Floats, Ints, Mask
from sortline.errors import InvalidInput, listing
from sortline.tables.options import ReadOptions

_ROWS_LISTED = 10


def complete_part(
    features: Mapping[str, Floats], required: Mapping[str, Mask], rows: Ints, options: ReadOptions
) -> tuple[Ints, list[str], list[str]]:
    """The positions of the rows to keep, the names of the features to keep, and notes.

    A feature is NaN where it is missing. `required` marks the gaps in the label and weight columns.
    """
    gaps = {name: gap for name, values in features.items() if (gap := np.isnan(values)).any()}
    names, notes = list(features), []
    if gaps and options.missing == "drop_columns":
        names = [name for name in features if name not in gaps]
        notes.append(f"Left out {len(gaps)} column(s) with missing cells: {listing(gaps)}.")
        gaps = {}
    remedy = "`missing=drop_rows` or `missing=drop_columns`" if gaps else "`missing=drop_rows`"
    gaps |= {name: gap for name, gap in required.items() if gap.any()}
    incomplete = np.zeros(len(rows), dtype=bool)
    for gap in gaps.values():
        incomplete |= gap
    if gaps and options.missing != "drop_rows":
        first = incomplete.argmax()
        name = next(name for name, gap in gaps.items() if gap[first])
        raise InvalidInput(
            f"Row {rows[first]}, column {name!r} has no value. In all, "
            f"{sum(gap.sum() for gap in gaps.values()):,} cell(s) are missing, in "
            f"{incomplete.sum():,} of {len(rows):,} rows. Fill them in, or set {remedy}."
        )
    if incomplete.all() or not names:
        raise InvalidInput(
            f"Nothing is left after `missing={options.missing}`. Fill in the missing cells, or "
            "leave out the emptiest columns with `ignore` and set `missing=drop_rows`."
        )
    if gaps:
        numbers = rows[incomplete]
        listed = ", ".join(map(str, numbers[:_ROWS_LISTED]))
        more = " and more" if len(numbers) > _ROWS_LISTED else ""
        notes.append(f"Left out {len(numbers):,} row(s) with missing cells: {listed}{more}.")
    return np.flatnonzero(~incomplete), names, notes
