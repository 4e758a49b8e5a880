"""Jobs of one op, whose form is all that the launchpad shows."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import dagster as dg
from pydantic import Field

from playgraph_dagster.ingestion.fields import FieldError
from playgraph_dagster.ingestion.reading_options import HELP, ReadingOptions
from playgraph_dagster.settings import HomeSettings, is_path

Value = TypeVar("Value")


class ReadsFile(dg.Config):
    """The part of a form that says how to read its file."""

    encoding: str = Field("", description=HELP["encoding"])
    date_order: str = Field("", description=HELP["date_order"])
    columns: str = Field("", description=HELP["columns"])
    only: list[str] = Field([], description=f"{HELP['only']} Each is COLUMN=VALUE.")
    backslash_escapes: bool = Field(False, description=HELP["backslash_escapes"])

    def reading(self) -> ReadingOptions:
        return ReadingOptions.given(**{name: getattr(self, name) for name in HELP})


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
