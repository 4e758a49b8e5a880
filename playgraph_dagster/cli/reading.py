"""The options that say how to read a file, for every command that takes one."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from playgraph_dagster.cli.output import printable, say
from playgraph_dagster.ingestion.reading_options import HELP, ReadingOptions


def _option(name: str, kind: object, metavar: str | None, default: object = None) -> Parameter:
    option = typer.Option(
        f"--{name.replace('_', '-')}",
        metavar=metavar,
        help=HELP[name] + " Repeatable." * (name == "only"),
        rich_help_panel="How to read the file",
    )
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


_OPTIONS = (
    _option("encoding", str | None, "NAME"),
    _option("date_order", str | None, "ORDER"),
    _option("columns", str | None, "A,B,..."),
    _option("only", list[str] | None, "COLUMN=VALUE"),
    _option("backslash_escapes", bool, None, default=False),
)


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options, which reach it together as its parameter `reading`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        given = {option.name: arguments.pop(option.name) for option in _OPTIONS}
        command(reading=ReadingOptions.given(**given), **arguments)

    own = [each for each in signature(command).parameters.values() if each.name != "reading"]
    parameters = [*own, *_OPTIONS]
    with_options.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def remark(message: str) -> None:
    say(printable(message), "yellow")
