"""Reading a request's body, within a limit that holds however it is chunked or compressed."""

import asyncio
import zlib

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from sortline.api.access import Headers
from sortline.errors import InvalidInput, TooLarge
from sortline.settings import MEGABYTE, Settings

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class BodyLimit:
    def __init__(self, settings: Settings, field: str) -> None:
        self._megabytes: float = getattr(settings, field)
        self._bytes = int(self._megabytes * MEGABYTE)
        self._variable = f"SORTLINE_{field.upper()}"

    async def read(self, receive: Receive, headers: Headers) -> bytes:
        self._require_within(int(headers.get(b"content-length", 0)))
        chunks, size, more = [], 0, True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            chunks.append(message["body"])
            size += len(message["body"])
            self._require_within(size)
            more = message.get("more_body", False)
        body = b"".join(chunks)
        encoding = headers.get(b"content-encoding", b"identity").lower()
        return (
            body
            if encoding == b"identity"
            else await asyncio.to_thread(self._inflate, body, encoding)
        )

    def _inflate(self, packed: bytes, encoding: bytes) -> bytes:
        if encoding not in (b"gzip", b"deflate"):
            raise InvalidInput(
                "Content-Encoding: only gzip and deflate are read. Use one, or none."
            )
        inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            body = inflater.decompress(packed, self._bytes + 1)
        except zlib.error as error:
            raise InvalidInput(
                f"The body is not compressed as its Content-Encoding says ({error})."
            ) from error
        self._require_within(len(body))
        if not inflater.eof or inflater.unused_data:
            raise InvalidInput("The body is not one whole compressed stream. Compress it again.")
        return body

    def _require_within(self, size: int) -> None:
        if size > self._bytes:
            raise TooLarge(
                f"The body is larger than this route's limit of {self._megabytes:g} MB. Send less "
                f"at once, or raise {self._variable}."
            )
