"""How a failed command ends: one line in the command line's own words, and an exit code."""

import re
import shlex
from collections.abc import Collection
from os.path import isfile

import typer

from sortline import errors
from sortline.cli import terminal

_EXIT_CODES: tuple[tuple[type[Exception], int], ...] = (
    (errors.UnmetLimit, 6),
    (errors.InvalidInput, 3),
    (errors.TooLarge, 3),
    (errors.NotFound, 4),
    (errors.Conflict, 5),
    (errors.Unauthenticated, 7),
    (errors.Forbidden, 7),
    (errors.Busy, 8),
    (errors.Unavailable, 8),
)
_FIELD = re.compile(r"(?:[`\"?]|needs '|^)([a-z_]+)[`\"=':]|\b([a-z]+_[a-z_]+)\b")
_COMMANDS = {
    r"/v1/models/([\w.-]+)/operating-points": r"sortline points \1",
    r"/v1/models/\S+/export": "sortline export",
    r"/v1/jobs": "sortline jobs list",
}


def ending(
    error: errors.SortlineError, options: Collection[str], *, dataset: str | None, as_json: bool
) -> typer.Exit:
    """`options` are the command's, and `dataset` is what was typed for a data set's name."""
    line = f"Error: {error}"
    if remedies := _as_typed(str(error), options):
        line += f" (On the command line: {', '.join(remedies)}.)"
    if dataset and isfile(dataset):  # noqa: PTH113 - `Path.is_file` raises on a long name
        line += f" Store that file first, with: sortline upload {shlex.quote(dataset)}"
    terminal.tell(line)
    if as_json:
        terminal.print_json({"error": type(error).__name__, "detail": str(error)} | vars(error))
    return typer.Exit(next((code for kind, code in _EXIT_CODES if isinstance(error, kind)), 1))


def _as_typed(message: str, options: Collection[str]) -> list[str]:
    """The options and commands that stand for the fields and routes in the service's remedies.

    >>> _as_typed("Set `missing=drop_rows`, or see /v1/jobs.", ["label", "missing"])
    ['--missing', 'sortline jobs list']
    """
    named = dict.fromkeys(marked or bare for marked, bare in _FIELD.findall(message))
    return [f"--{name.replace('_', '-')}" for name in named if name in options] + [
        found.expand(command)
        for route, command in _COMMANDS.items()
        if (found := re.search(route, message))
    ]
