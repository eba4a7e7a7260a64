"""Local files: reading one, and writing one whole or not at all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sortline.errors import InvalidInput


def opened(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InvalidInput(f"{path} cannot be read: {error.strerror}. Check the path.") from error


@contextmanager
def replacing(path: Path, *, source: Path | None = None) -> Iterator[Path]:
    """A draft that becomes `path` when the block ends well. `source` may not be overwritten."""
    from shutil import copymode
    from tempfile import TemporaryDirectory

    try:
        if path.exists() and not path.is_file():
            raise InvalidInput(f"{path} is not an ordinary file. Name a file to write.")
        if source and path.exists() and source.exists() and path.samefile(source):
            raise InvalidInput(f"{path} is also the input. Name another file to write.")
        target = path.resolve()
        with TemporaryDirectory(dir=target.parent, prefix=".sortline-") as folder:
            yield (draft := Path(folder, "unfinished"))
            if target.exists():
                copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InvalidInput(
            f"{path} cannot be written: {error.strerror}. Check the folder and its free space."
        ) from error


def name_after(path: Path) -> str:
    """
    >>> name_after(Path("lots/May 3 (b).xlsx"))
    'May_3_b'
    """
    return re.sub(r"[^\w.-]+", "_", path.stem).strip("_.-") or "unnamed"
