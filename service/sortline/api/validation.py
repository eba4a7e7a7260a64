"""Strict reading of requests, and plain words for what pydantic finds wrong with them."""

import json
import re
from collections import Counter
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute

from sortline.errors import InvalidInput, suggest
from sortline.schema import Request as RequestModel

_ERRORS_SHOWN = 5


class StrictRoute(APIRoute):
    """Reads a body as JSON whatever its Content-Type, since `curl -d` sends another.

    That opens no door to web pages, which the Origin check turns away. A repeated key and a query
    on a route that takes none are refused, where they would otherwise pass unnoticed.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            if request.scope["query_string"] and not self.dependant.query_params:
                raise no_query()
            if self.body_field is None:
                return await handle(request)
            headers = [(b"content-type", b"application/json"), *request.scope["headers"]]
            return await handle(
                _Parsed({**request.scope, "headers": headers}, await request.body())
            )

        return strictly


class _Parsed(Request):
    def __init__(self, scope: Any, body: bytes) -> None:
        super().__init__(scope)
        try:
            self._document = json.loads(body, object_pairs_hook=_without_repeats)
            json.dumps(self._document, ensure_ascii=False).encode()  # Refuses half a character.
        except InvalidInput:
            raise
        except (ValueError, RecursionError) as error:
            raise not_json(error) from error
        self._content = body

    async def body(self) -> bytes:
        return self._content

    async def json(self) -> Any:
        return self._document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InvalidInput(f"The key {key!r} appears twice in one object. Give it once.")
    return members


def no_query() -> InvalidInput:
    return InvalidInput("This route takes no query parameters. Put its fields in the JSON body.")


def not_json(error: Exception) -> InvalidInput:
    return InvalidInput(f"The body is not valid JSON ({error}). Send one JSON object, in UTF-8.")


def describe(errors: Sequence[Mapping[str, Any]], body: object) -> str:
    """One sentence for each wrong field. A misspelt one comes first, as it may cause the rest."""
    ordered = sorted(errors, key=lambda error: error["type"] != "extra_forbidden")
    sentences = dict.fromkeys(_sentence(error, body) for error in ordered[:_ERRORS_SHOWN])
    return " ".join(sentences)


def _sentence(error: Mapping[str, Any], body: object) -> str:
    place, *steps = error["loc"]
    if place == "body":
        steps = _steps_in(body, steps, missing=error["type"] == "missing")
    field = ".".join(map(str, steps))[:300] or place
    if error["type"] == "extra_forbidden":
        hint = suggest(str(steps[-1]), _field_names(RequestModel))
        return f"{field}: unknown field. {hint if hint.endswith('?') else 'Remove it.'}"
    if error["type"] == "missing":
        return f"{field}: this is required. Add it."
    if error["type"] == "union_tag_invalid":
        tag, known = error["ctx"]["tag"], re.findall(r"'(\w+)'", error["ctx"]["expected_tags"])
        return f"{field}: there is no type {tag[:100]!r}. {suggest(tag, known)}"
    if error["type"] == "union_tag_not_found":
        return f'{field}: its "type" is missing. Add one, such as "svm" or "parzen".'
    if error["type"] == "string_pattern_mismatch":
        return f"{field}: use letters, digits and '_', and after the first also '.' and '-'."
    message = str(error["msg"]).removeprefix("Value error, ").rstrip(".")
    return f"{field}: {message[:500]}."


def _steps_in(body: Any, steps: list[Any], *, missing: bool) -> list[Any]:
    """The steps that lead through the body, without the names of union members between them."""
    kept = []
    for step in steps[: len(steps) - missing]:
        if (isinstance(body, dict) and step in body) or (
            isinstance(body, list) and type(step) is int
        ):
            kept.append(step)
            body = body[step]
    return kept + steps[len(steps) - missing :]


def _field_names(model: type[RequestModel]) -> set[str]:
    own = {field.alias or name for name, field in model.model_fields.items()}
    return own.union(*map(_field_names, model.__subclasses__()))
