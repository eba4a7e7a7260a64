"""A function as a command, with groups of options that several commands share."""

import dataclasses
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, get_args

from typer.models import OptionInfo

from sortline.cli.ending import ending
from sortline.errors import SortlineError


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
        except SortlineError as error:
            raise ending(error, options, dataset=given.get("dataset"), as_json=as_json) from error

    command.__signature__ = Signature(  # type: ignore[attr-defined]
        [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in flat]
    )
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return command
