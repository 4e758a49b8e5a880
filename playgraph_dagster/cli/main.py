"""The entry point: gathers the commands and turns an error into an exit status."""

import importlib
import pkgutil
import sys
import traceback
from typing import Any

import typer

from playgraph_dagster import cli
from playgraph_dagster.cli import targets
from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.output import COULD_NOT_RUN, say
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.startup import collect_less_often


def all_commands() -> Any:
    for module in pkgutil.walk_packages(cli.__path__, f"{cli.__name__}."):
        importlib.import_module(module.name)
    targets.guard(command := typer.main.get_command(app))
    return command


def main(arguments: list[str] | None = None) -> None:
    collect_less_often()
    try:
        all_commands()(arguments, prog_name="playgraph")
    except (PlayGraphError, OSError) as error:
        say(f"Error: {error}", style="red")
        sys.exit(COULD_NOT_RUN)
    except Exception:
        # Python would exit with 1, which here promises that the rest was done.
        traceback.print_exc()
        sys.exit(COULD_NOT_RUN)
