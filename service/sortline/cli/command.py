"""What every command shares: groups of options, and ending in one line and an exit code."""

import dataclasses
import re
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, get_args

import typer
from typer.models import OptionInfo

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
_FIELD = re.compile(r"[`\"?]([a-z_]+)[`\"=]|\b([a-z]+_[a-z_]+)\b")


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """The function as Typer should see it.

    A parameter whose type is a dataclass is a group of options: each field becomes an option, and
    the function gets them as one object.
    """
    own = signature(function).parameters
    groups = {
        name: signature(parameter.annotation).parameters
        for name, parameter in own.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }
    flat = [parameter for name, parameter in own.items() if name not in groups]
    flat += [field for name in reversed(groups) for field in groups[name].values()]
    options = [each.name for each in flat if isinstance(get_args(each.annotation)[1], OptionInfo)]

    @wraps(function)
    def command(**given: Any) -> None:
        as_json = given.get("as_json", False)
        try:
            with ExitStack() as stack:
                for name, fields in groups.items():
                    given[name] = own[name].annotation(**{each: given.pop(each) for each in fields})
                    if isinstance(given[name], AbstractContextManager):
                        stack.enter_context(given[name])
                function(**given)
        except errors.SortlineError as error:
            raise _ending(error, options, as_json=as_json) from error

    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in flat]
    )
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return command


def _ending(error: errors.SortlineError, options: Collection[str], *, as_json: bool) -> typer.Exit:
    terminal.tell(f"Error: {error}{_as_options(str(error), options)}")
    if as_json:
        terminal.print_json({"error": type(error).__name__, "detail": str(error)} | vars(error))
    return typer.Exit(next((code for kind, code in _EXIT_CODES if isinstance(error, kind)), 1))


def _as_options(message: str, options: Collection[str]) -> str:
    """The service's remedies name its fields; this names the options that stand for them.

    >>> _as_options("Set `missing=drop_rows`.", ["label", "missing"])
    ' (On the command line: --missing.)'
    """
    named = dict.fromkeys(quoted or bare for quoted, bare in _FIELD.findall(message))
    flags = [f"--{name.replace('_', '-')}" for name in named if name in options]
    return f" (On the command line: {', '.join(flags)}.)" if flags else ""
