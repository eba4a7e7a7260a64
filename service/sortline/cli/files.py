"""Local files: reading one, and writing one whole or not at all."""

import os
import re
import signal
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from sortline.errors import Conflict, InvalidInput

_STREAM = Path("-")


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file, or standard input for `-`. A pipe is copied to disk, since readers seek."""
    from shutil import copyfileobj
    from tempfile import TemporaryFile

    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if path == _STREAM else stack.enter_context(path.open("rb"))
            if not file.seekable():
                pipe, file = file, stack.enter_context(TemporaryFile())
                copyfileobj(pipe, file)
                file.seek(0)
        except OSError as error:
            raise InvalidInput(
                f"{path} cannot be read: {error.strerror}. Check the path."
            ) from error
        yield file


def is_standard_output(path: Path) -> bool:
    """`/dev/stdout` leads to whatever file the shell has opened, which is not ours to replace."""
    with suppress(OSError):
        return path == _STREAM or os.path.samestat(path.stat(), os.fstat(1))
    return False


@contextmanager
def replacing(path: Path, *, force: bool, source: Path | None = None) -> Iterator[Path]:
    """A draft that becomes `path` when the block ends well. `source` is never overwritten."""
    from shutil import copymode
    from tempfile import TemporaryDirectory

    try:
        _require_replaceable(path, source, force=force)
        target = path.resolve()
        with _unwinding(), TemporaryDirectory(dir=target.parent, prefix=".sortline-") as folder:
            yield (draft := Path(folder, "unfinished"))
            if target.exists():
                copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InvalidInput(
            f"{path} cannot be written: {error.strerror}. Check the folder and its free space."
        ) from error


def _is_same_file(path: Path, source: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(0) if source == _STREAM else source.stat())
    return False


def _require_replaceable(path: Path, source: Path | None, *, force: bool) -> None:
    if is_standard_output(path) or (path.exists() and not path.is_file()):
        raise InvalidInput(f"{path} is not an ordinary file. Name a file to write.")
    if not path.exists():
        return
    if source and _is_same_file(path, source):
        raise InvalidInput(f"{path} is also the input. Name another file to write.")
    if path.stat().st_size and not force:
        raise Conflict(f"{path} exists. Name another file, or replace it with --force.")


@contextmanager
def _unwinding() -> Iterator[None]:
    """Have `kill` or a timeout clean up as Ctrl-C does."""
    before = signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def name_after(path: Path) -> str:
    """
    >>> name_after(Path("lots/May 3 (b).xlsx"))
    'May_3_b'
    """
    stem = unicodedata.normalize("NFC", path.stem)  # macOS stores accents apart from letters.
    return re.sub(r"[^\w.-]+", "_", stem).strip("_.-") or "unnamed"
