"""The stored form of models, points and rows: MessagePack with plain arrays, never code.

Unpacking checks every field's type and runs each struct's `__post_init__`, so whatever comes out
is safe to hand to a kernel.
"""

from typing import Any, TypeVar

import msgspec
import numpy as np

from sortline.arrays import require
from sortline.errors import InvalidInput

Stored = TypeVar("Stored")

_DTYPES = ("<f8", "<i8")


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack_array)


def unpack(data: bytes, kind: type[Stored]) -> Stored:
    try:
        return msgspec.msgpack.decode(data, type=kind, dec_hook=_unpack_array)
    except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidInput(f"The data is damaged or not sortline's: {error}") from error


def _pack_array(value: object) -> tuple[str, tuple[int, ...], bytes]:
    if not isinstance(value, np.ndarray) or value.dtype.str not in _DTYPES:
        raise NotImplementedError(f"Only float64 and int64 arrays are stored, not {value!r}.")
    return value.dtype.str, value.shape, value.tobytes()


def _unpack_array(_kind: type, value: Any) -> Any:
    dtype, shape, data = msgspec.convert(value, tuple[str, tuple[int, ...], bytes])
    require(dtype in _DTYPES, "a float64 or int64 array")
    return np.frombuffer(data, dtype).reshape(shape).copy()
