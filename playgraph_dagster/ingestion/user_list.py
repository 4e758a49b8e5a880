"""A list of users: an id on each line, or records with a `user_id` in any format that we read."""

from pathlib import Path

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.fields import FieldError, parse_incoming_id
from playgraph_dagster.ingestion.listed import refusal, rows_at
from playgraph_dagster.ingestion.names import FieldMatcher

_COLUMN = "user_id"


def read_user_ids_at(location: str) -> list[str]:
    """Each id once, from a file or a folder, here or in S3. There is at least one."""
    ids: dict[str, None] = {}
    for origin, values in rows_at(location, FieldMatcher([_COLUMN]), _COLUMN):
        try:
            if _COLUMN not in values:
                raise FieldError("is missing")
            ids[id := parse_incoming_id(values[_COLUMN])] = None
            if "\n" in id:
                raise FieldError("runs over several lines. Check its quotes")
            if "\0" in id:  # PowerShell's >> appends UTF-16.
                raise FieldError("is not UTF-8 text. Save the file as UTF-8")
        except FieldError as error:
            raise refusal(origin, f"{_COLUMN} {error}") from None
    if not ids:
        raise PlayGraphError(
            f"{location} has 0 ids. Fetch it again or, if it is rightly empty, do not name it."
        )
    return list(ids)


def read_user_ids(path: Path) -> list[str]:
    return read_user_ids_at(str(path))
