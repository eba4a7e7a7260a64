"""One prediction request, whichever protocol it came by."""

from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from pydantic_core import from_json

from sortline.api.access import Headers
from sortline.api.validation import not_json
from sortline.arrays import Floats
from sortline.errors import InvalidInput, TooLarge, suggest
from sortline.routing.routes import Routes
from sortline.workflows.serving import Serving

Parsed = TypeVar("Parsed", bound=msgspec.Struct)
# Client generators refuse an array without `items`.
Cells = Annotated[list[Any], msgspec.Meta(extra_json_schema={"items": {}})]


class Reply(NamedTuple):
    body: bytes
    headers: tuple[tuple[bytes, bytes], ...] = ((b"content-type", b"application/json"),)


class Call:
    """A protocol fills in the three steps. `read` sets `rows`, `point_id` and `deadline_ms`."""

    __slots__ = ("body", "deadline_ms", "headers", "most_rows", "point_id", "rows")

    rows: int
    point_id: str | None
    deadline_ms: float | None

    def __init__(self, body: bytes, headers: Headers, most_rows: int) -> None:
        self.body, self.headers, self.most_rows = body, headers, most_rows

    def read(self) -> None:
        raise NotImplementedError

    def values(self, serving: Serving) -> Floats:
        """(rows, the model's features), contiguous, with NaN for what is unknown."""
        raise NotImplementedError

    def reply(self, serving: Serving, routes: Routes) -> Reply:
        raise NotImplementedError

    def run(self, serving: Serving, arrival: float) -> tuple[Reply, Routes]:
        deadline = None if self.deadline_ms is None else arrival + self.deadline_ms / 1000
        routes = serving.predict(self.values(serving), deadline)
        return self.reply(serving, routes), routes


def parse(body: bytes, kind: type[Parsed], most_rows: int) -> Parsed:
    # An empty row takes 3 bytes to send and 60 to hold, so rows are counted before they are built.
    if len(body) > 4 * most_rows:
        require_batch_within(_containers(body) // 2, most_rows)
    try:
        # This parser reads NaN and Infinity, which many clients write and which fail one row alone.
        document = from_json(body, cache_strings="keys")
    except ValueError as error:
        raise not_json(error) from error
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        known = kind.__struct_fields__
        unknown = [name for name in document if name not in known] if type(document) is dict else []
        remedy = suggest(unknown[0], known) if unknown else "See /docs for this route's fields."
        raise InvalidInput(f"{str(error)[:300]}. {remedy}") from error


def _containers(body: bytes) -> int:
    """At least the number of lists and objects in a JSON text."""
    return body.count(b"[") + body.count(b"{")


def require_batch_within(rows: int, most: int) -> None:
    if rows > most:
        raise TooLarge(
            f"The request has more than {most} rows, which is the limit. Send smaller batches, or "
            "raise SORTLINE_MAX_BATCH_ROWS."
        )
