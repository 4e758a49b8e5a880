"""How a file is written, and which of its rows are meant: the same at every door that takes one."""

import io
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.fields import FieldError, quote
from playgraph_dagster.ingestion.times import DateOrder
from playgraph_dagster.sources.files.reading import Dialect

HELP = {
    "encoding": "The text's encoding, such as cp1252 or utf-16. The default is UTF-8.",
    "date_order": "How to read a date such as 04/03/2026: day-first or month-first.",
    "columns": "The header of a table that has none, with commas between the names.",
    "only": "Read the rows whose own COLUMN has this VALUE, and ignore the others.",
    "backslash_escapes": "In a table, a backslash escapes a delimiter, as Snowflake writes it.",
}


class ReadingOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    encoding: str | None = None
    date_order: DateOrder | None = None
    columns: str | None = None
    only: tuple[str, ...] = ()
    """Each is `COLUMN=VALUE`."""
    backslash_escapes: bool = False

    @classmethod
    def given(cls, **values: object) -> Self:
        """From flags or a form, where an option that was left out is empty."""
        try:
            return cls.model_validate({name: value for name, value in values.items() if value})
        except ValidationError as error:
            problem = error.errors()[0]
            flag = str(problem["loc"][0]).replace("_", "-")
            cause = problem.get("ctx", {}).get("error") or problem["msg"].removeprefix("Input ")
            raise PlayGraphError(f"--{flag} {cause}.") from None

    @property
    def dialect(self) -> Dialect:
        columns = tuple(self.columns.split(",")) if self.columns else ()
        return Dialect(self.encoding, columns, self.backslash_escapes)

    @field_validator("encoding")
    @classmethod
    def _is_a_codec(cls, name: str | None) -> str | None:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except (LookupError, ValueError):
            raise FieldError(
                f"is not an encoding such as cp1252, utf-16 or shift_jis: {quote(name)}"
            ) from None
        return name

    @field_validator("only", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given

    @field_validator("only")
    @classmethod
    def _are_pairs(cls, pairs: tuple[str, ...]) -> tuple[str, ...]:
        for pair in pairs:
            column, _, value = pair.partition("=")
            if not (column.strip() and value.strip()):
                raise FieldError(f"must be COLUMN=VALUE, not {quote(pair)}")
        return pairs


AS_USUAL = ReadingOptions()
