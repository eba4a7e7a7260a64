"""What the child process is asked to do."""

from typing import Any, Literal, NamedTuple

Kind = Literal["workbook", "json", "arff"]


class Order(NamedTuple):
    """`mark` is the decimal mark for a workbook's numbers, and `bounds` the fields of `Bounds`."""

    kind: Kind
    encoding: str
    wanted: list[str]
    sheet: str | None
    mark: str
    bounds: dict[str, Any]
