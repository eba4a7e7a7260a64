"""Which columns are measurements, and their values."""

import re

import numpy as np

from sortline.arrays import LARGEST, Floats
from sortline.tables.numbers import Notation, is_missing
from sortline.tables.spelling import ANY_NUMBER, looks_like_number
from sortline.tables.table import Column, as_text, matching

_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|id[\W_].*|unnamed: \d+|__index_level_\d+__)|.*[a-z]I[dD]")
_SERIAL_NAME = re.compile(
    r"(?i)#|index|idx|row|rownum|line|record|sample|item|object|key|serial|timestamp"
    r"|(.*[\W_])?(no|nr|number)\.?"
)
_QUANTITY = rf"[\p{{Sc}}<>~(]?\s*{ANY_NUMBER}[^0-9]{{0,8}}[23]?"
_SURE_COUNT = 30
_POSSIBLE_COUNT = 5


def require_numbers(column: Column, values: Floats, notation: Notation) -> None:
    """Refuse the first cell that is neither a usable number nor missing."""
    odd = np.flatnonzero(~(np.abs(values) <= LARGEST))
    if not len(odd):
        return
    for at in odd[~is_missing(column.cells.take(odd))][:1]:
        if not np.isnan(values[at]):
            raise column.refuse(at, f"which is infinite or past {LARGEST:g}. Correct the cell.")
        cell = as_text(column.cells[at : at + 1])[0].as_py()
        if cell == column.name:
            raise column.refuse(at, "which repeats the header. Remove that row.")
        if looks_like_number(cell):
            raise column.refuse(
                at,
                f"which is not a plain number with a decimal {notation.mark}. Write all numbers "
                "alike. To allow thousands separators, set `decimal=point` or `decimal=comma`.",
            )
        raise column.refuse(
            at,
            "which is not a number. Correct the cell, remove any units or row of units, or leave "
            "the column out with `ignore`.",
        )


def reason_to_leave_out(column: Column, values: Floats, *, named: bool) -> str | None:
    """Why a column is no measurement, to follow "which", or `None` if it is one.

    An id must stay out: in a file that is sorted by class it predicts the label perfectly, and
    on the line it predicts nothing.
    """
    finite = np.isfinite(values)
    numbers = values if finite.all() else values[finite]
    if not len(numbers):
        if is_missing(column.cells).all():
            return "is empty"
        is_quantity = matching(as_text(column.cells), _QUANTITY).mean() > 0.5
        if named and (not is_quantity or _ID_NAME.fullmatch(column.name)):
            return "holds text"
    elif (numbers == np.floor(numbers)).all():
        suspect = not named or _SERIAL_NAME.fullmatch(column.name)
        if _ID_NAME.fullmatch(column.name) or (suspect and len(np.unique(numbers)) == len(numbers)):
            return "looks like an id"
        if len(values) >= _SURE_COUNT and counts_rows(values):
            return "looks like a row number"
    return None


def counts_rows(values: Floats) -> bool:
    """Whether the values are consecutive whole numbers, in any order."""
    if len(values) < _POSSIBLE_COUNT or not np.abs(values[0]) <= LARGEST or values[0] % 1:
        return False
    spans = values.max() - values.min() == len(values) - 1
    return bool(spans and (np.diff(np.sort(values)) == 1).all())
