"""Jobs of one op, whose form is all that the launchpad shows."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import dagster as dg

from playgraph_dagster.ingestion.fields import FieldError
from playgraph_dagster.settings import HomeSettings, is_path

Value = TypeVar("Value")


def flat(op_name: str, form: type[dg.Config]) -> dg.ConfigMapping:
    return dg.ConfigMapping(
        lambda values: {"ops": {op_name: {"config": values}}}, form.to_fields_dict()
    )


def read(field: str, text: str, parse: Callable[[str], Value]) -> Value | None:
    """None for a field that was left blank."""
    try:
        return parse(text) if text.strip() else None
    except FieldError as error:
        raise dg.Failure(f"`{field}` {error}.", allow_retries=False) from None
    except OverflowError:
        raise dg.Failure(f"`{field}` is out of range.", allow_retries=False) from None


def location(text: str) -> str:
    """A file or an address. Dagster's processes need not work in the user's folder."""
    text, folder = text.strip(), HomeSettings.load().working_folder
    return str(folder / Path(text).expanduser()) if folder and is_path(text) else text
