"""JSON numbers to a float64 matrix, which is most of the time that a large request takes."""

from functools import reduce
from itertools import chain
from operator import getitem
from typing import Annotated, Any

import msgspec
import numpy as np
import simdjson

from sortline.arrays import Floats

# Client generators refuse an array without `items`.
Cells = Annotated[list[Any], msgspec.Meta(extra_json_schema={"items": {}})]
Place = tuple[str | int, ...]

_MOST_MEMBERS = 16


class _Row(msgspec.Struct, array_like=True):
    cells: list[float | None]


class _Rows(msgspec.Struct, array_like=True):
    rows: list[list[float | None]]


def vector(cells: list[Any]) -> Floats | None:
    """`None` unless every cell is a number or a null. A null becomes NaN."""
    try:
        return np.fromiter(msgspec.convert((cells,), _Row).cells, np.float64, len(cells))
    except msgspec.ValidationError:
        return None


def matrix(rows: list[Any], width: int) -> Floats | None:
    """`None` unless every row is a list of `width` numbers or nulls. A null becomes NaN."""
    try:
        numbers = msgspec.convert((rows,), _Rows).rows
    except msgspec.ValidationError:
        return None
    if {*map(len, numbers)} - {width}:
        return None
    cells = np.fromiter(chain.from_iterable(numbers), np.float64, len(rows) * width)
    return cells.reshape(len(rows), width)


def split_off_numbers(body: bytes, place: Place) -> tuple[Any, Floats] | None:
    """The document with `[]` at `place`, and the numbers that were there, flat or as a matrix.

    This makes no Python object for a number, and so takes a quarter of the time. It gives `None`
    for anything but plain numbers in rows of one length.
    """
    try:
        document: Any = simdjson.Parser().parse(body)
        array = reduce(getitem, place, document)
        numbers = np.frombuffer(array.as_buffer(of_type="d"))
        rows = len(array) if isinstance(array[0], simdjson.Array) else 0
        if rows:
            [width] = {*map(len, array)}
            numbers = numbers.reshape(rows, width)
        rest = _without(document, place)
    except (ValueError, TypeError, LookupError, AttributeError, RuntimeError):
        return None
    # The buffer flattens any depth of nesting, and only the brackets show it.
    whole = body.count(b"[") == rows + msgspec.json.encode(rest).count(b"[")
    return (rest, numbers.copy()) if whole else None


def _without(value: Any, place: Place | None) -> Any:
    if place == ():
        return []
    if not isinstance(value, simdjson.Object | simdjson.Array):
        return value
    if place is None:
        return value.as_dict() if isinstance(value, simdjson.Object) else value.as_list()
    if len(value) > _MOST_MEMBERS:
        raise LookupError("Each look-up takes time in proportion to the members.")
    keys: list[Any] = (
        [*value.keys()] if isinstance(value, simdjson.Object) else [*range(len(value))]
    )
    members = {key: _without(value[key], place[1:] if key == place[0] else None) for key in keys}
    return members if isinstance(value, simdjson.Object) else [*members.values()]
